"""`run --checks`."""

import os
import signal
from pathlib import Path

import pytest

from execmatrix.producers.run import run_checks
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


def test_checks_run_in_the_files_order_unless_one_must_wait():
    Path("checks.toml").write_text("""
        check = [
          { id = "a", command = ["sh", "-c", "sleep 0.2; printf a >> log"] },
          { id = "b", command = ["sh", "-c", "printf b >> log"], after = ["c"] },
          { id = "c", command = ["sh", "-c", "printf c >> log"] },
          { id = "d", command = ["sh", "-c", "printf d >> log"] },
        ]
    """)
    records = run_checks("checks.toml", quiet=True)
    assert (Path("log").read_text(), [r.subject.id for r in records]) == ("acbd", list("abcd"))


@pytest.mark.parametrize("jobs", [None, 3])
@pytest.mark.parametrize(
    ("script", "settings", "reason"),
    [
        ("sleep 0.1", "", "check-passed"),
        ("[ -e made ]", "attempts = 2", "check-passed"),
        ("echo 1..2; echo ok; echo 'ok # SKIP'", "format = 'tap'", "check-passed"),
        ("false", "", "not-reached"),
        ("false", "required = false", "not-reached"),
        ("true", "enabled = false", "not-reached"),
        ("echo 1..2; echo ok; echo not ok", "format = 'tap'\nrequired = false", "not-reached"),
        ("echo 1..1; echo ok; false", "format = 'tap'", "not-reached"),
        ("echo 1..0", "format = 'tap'", "not-reached"),
    ],
)
def test_a_check_is_reached_only_if_those_before_it_passed(script, settings, reason, jobs):
    Path("checks.toml").write_text(f"""
        [[check]]
        id = "build"
        command = ["sh", "-c", "{script}; code=$?; touch made; exit $code"]
        {settings}
        [[check]]
        id = "test"
        command = "mv made tested"
        after = ["build"]
        [[check]]
        id = "ship"
        command = "cat tested"
        after = ["test"]
    """)
    records = run_checks("checks.toml", quiet=True, jobs=jobs)
    assert [record.reason.code for record in records[-2:]] == [reason] * 2
    assert Path("tested").exists() == (reason == "check-passed")


def test_checks_run_side_by_side_with_labelled_output(cli):
    Path("checks.toml").write_text("""
        check = [
          { id = "a", command = ["sh", "-c", "printf hi; echo > meet"], timeout = 100 },
          { id = "b", command = ["sh", "-c", "echo ho; read x < meet"], timeout = 100 },
        ]
    """)
    os.mkfifo("meet")
    result = cli("run", "--checks", "checks.toml", "--jobs", 2, "-o", "out.jsonl")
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
    process = start("run", "--checks", "checks.toml", "-o", "out.jsonl")
    pid_in("pid")
    wait_until(lambda: saved()[0].outcome == "pass")
    process.send_signal(number)
    assert process.wait() != 0
    assert saved()[-1].result_id.endswith(":3/3")
    assert [record.reason.code for record in saved()] == reasons


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", r"no \[\[check\]\]"),
        (THREE + THREE, "2 checks are named 'done'"),
        (THREE + "deadline = 5", r"`check\[2\].deadline` is an unknown key"),
        ('check = [{ command = "true && false" }]', "no shell reads a command"),
        (THREE.replace("command", 'report = "r"\ncommand'), "done and busy would both write r"),
        (THREE + 'after = ["dnoe"]', "later is to run after 'dnoe', but no check has that id"),
        (THREE + 'after = ["later"]', "wait for each other: later after later"),
        (
            THREE.replace('"done"', '"done"\nafter = ["later"]') + 'after = ["done"]',
            "wait for each other: done after later after done",
        ),
        ("check = [{ command = [] }]", r"check\[0\].command"),
    ],
)
def test_a_faulty_file_is_refused_before_anything_runs(text, complaint):
    Path("checks.toml").write_text(text)
    with pytest.raises(ExecmatrixError, match=complaint):
        run_checks("checks.toml")
