"""`run --checks`."""

import os
import signal
from pathlib import Path

import pytest

from execmatrix.producers.running import run_checks
from execmatrix.support.errors import ExecmatrixError

THREE = """
[[check]]
id = "done"
command = "true"
[[check]]
id = "busy"
command = ["sh", "-c", "echo $$ > pid; sleep 600"]
[[check]]
id = "later"
command = "true"
required = false
"""


def test_each_check_has_its_own_settings():
    Path("checks.toml").write_text("""
        network = "prohibited"
        capabilities = ["gpu"]
        check = [
          { id = "a", command = "true", needs = ["gpu", "sh"], kind = "proof" },
          { id = "b", command = "sh -c 'exit 4'", fail-exit = 4, required = false },
          { id = "c", command = "sleep 600", timeout = 0.05 },
          { id = "d", command = "true", needs = ["no-such-program"] },
          { id = "e", command = "true", needs-network = true },
          { id = "f", command = "true", inputs = ["absent"] },
          { id = "g", command = "true", enabled = false },
        ]
    """)
    records = run_checks("checks.toml", quiet=True)
    assert {r.subject.id: r.reason.code for r in records} == {
        "a": "check-passed",
        "b": "check-failed",
        "c": "deadline-exceeded",
        "d": "capability-unavailable",
        "e": "network-prohibited",
        "f": "input-missing",
        "g": "disabled",
    }
    assert (records[0].subject.kind, records[1].required) == ("proof", False)


def test_checks_run_side_by_side_with_labelled_output(cli):
    Path("checks.toml").write_text("""
        check = [
          { id = "a", command = ["sh", "-c", "printf hi; echo > meet"], timeout = 100 },
          { id = "b", command = ["sh", "-c", "echo ho; read x < meet"], timeout = 100 },
        ]
    """)
    os.mkfifo("meet")
    result = cli("run", "--checks", "checks.toml", "-o", "out.jsonl")
    assert (result.returncode, sorted(result.stdout.splitlines())) == (0, ["[a] hi", "[b] ho"])


@pytest.mark.parametrize(
    ("number", "reasons"),
    [
        (signal.SIGTERM, ["check-passed", "cancelled", "not-reached"]),
        (signal.SIGKILL, ["check-passed", "incomplete", "incomplete"]),
    ],
)
def test_a_stopped_run_keeps_what_it_had(start, pid_in, saved, wait_until, number, reasons):
    Path("checks.toml").write_text(THREE)
    process = start("run", "--checks", "checks.toml", "--jobs", "1", "-o", "out.jsonl")
    pid_in("pid")
    wait_until(lambda: saved()[0].outcome == "pass")
    process.send_signal(number)
    assert process.wait() != 0
    assert [record.reason.code for record in saved()] == reasons


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", r"no \[\[check\]\]"),
        (THREE + THREE, "2 checks are named 'done'"),
        (THREE + "deadline = 5", r"`check\[2\].deadline` is an unknown key"),
        ('check = [{ command = "true && false" }]', "no shell reads a command"),
        (THREE.replace("command", 'report = "r"\ncommand'), "done and busy would both write r"),
        ("check = [{ command = [] }]", r"check\[0\].command"),
    ],
)
def test_a_faulty_file_is_refused_before_anything_runs(text, complaint):
    Path("checks.toml").write_text(text)
    with pytest.raises(ExecmatrixError, match=complaint):
        run_checks("checks.toml")
