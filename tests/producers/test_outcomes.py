"""The producer's table, on real processes."""

import hashlib
import os
import signal
import subprocess
from pathlib import Path

import pytest

from execmatrix import gate
from execmatrix.contract.records import ENCODER
from execmatrix.contract.rules.consumers import DIRTY_TREE, EDITED_TREE
from execmatrix.producers.provenance import version_in
from execmatrix.producers.run import run_checks
from execmatrix.support.errors import ExecmatrixError


def digest(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


@pytest.mark.parametrize(
    ("script", "options", "reason", "ending"),
    [
        ("exit 0", {}, "check-passed", 0),
        ("exit 1", {}, "ambiguous-value", 1),
        ("exit 127", {}, "ambiguous-value", 127),
        ("exit 1", {"fail_exit": [1]}, "check-failed", 1),
        ("exit 0", {"fail_exit": [0]}, "check-failed", 0),
        ("exit 3", {"pass_exit": [3]}, "check-passed", 3),
        ("exit 2", {"error_exit": [2]}, "process-error", 2),
        ("exit 77", {"skip_exit": [77]}, "declined", 77),
        ("ulimit -c 0; kill -SEGV $$", {}, "crashed", "SIGSEGV"),
        ("ulimit -c 0; kill -ABRT $$", {"report": "r.xml"}, "crashed", "SIGABRT"),
        ("kill -KILL $$", {}, "terminated", "SIGKILL"),
        ("kill -40 $$", {}, "terminated", "SIGRTMIN+6"),
        ("exec sleep 600", {"timeout": 0.05}, "deadline-exceeded", "SIGTERM"),
    ],
)
def test_how_a_process_ends_decides(run, script, options, reason, ending):
    (record,) = run(script, **options)
    assert (record.reason.code, record.signal or record.exit_code) == (reason, ending)
    assert record.assumptions == (("exit-zero-means-pass",) if not options and not ending else ())


@pytest.mark.parametrize(("trap", "ending"), [("exit 0", 0), ("", "SIGKILL")])
def test_a_deadline_is_a_timeout_however_the_tool_takes_it(run, trap, ending):
    (record,) = run(f"trap '{trap}' TERM; sleep 600 & wait", timeout=1.5)
    assert (record.outcome, record.signal or record.exit_code) == ("timeout", ending)
    assert record.duration_ms >= record.resource_limits.timeout_ms == 1500


@pytest.mark.parametrize(
    ("content", "mode", "reason"),
    [
        (None, 0, "executable-missing"),
        (b"#!/bin/sh\n", 0o644, "spawn-denied"),
        (b"\x7fELF broken", 0o755, "spawn-failed"),
        (b"#!/no/such/interpreter\n", 0o755, "spawn-failed"),
    ],
)
def test_a_failed_launch_has_no_process_facts(run, content, mode, reason):
    if content:
        Path("tool").write_bytes(content)
        Path("tool").chmod(mode)
    (record,) = run(["./tool"], timeout=5)
    assert (record.reason.code, record.stage, record.exit_code) == (reason, "attempted", None)
    assert record.resource_limits.timeout_ms is None


def test_a_missing_folder_is_not_a_missing_program(run):
    assert run(["true"], folder="nowhere")[0].reason.code == "spawn-failed"


def test_obstacles_count_in_order_and_nothing_is_launched(run):
    options = {"enabled": False, "needs": ["no-such-program"], "inputs": ["absent"]}
    for key, reason in zip(
        list(options), ["disabled", "capability-unavailable", "input-missing"], strict=True
    ):
        (record,) = run("touch launched", **options)
        assert (record.reason.code, record.stage) == (reason, "planned")
        del options[key]
    assert not Path("launched").exists()


def test_digests_are_of_inputs_before_the_launch_and_of_standard_output(run):
    Path("src").mkdir()
    Path("src/a").write_text("old")
    script = "printf out; echo noise >&2; echo new > src/a"
    (first,), (second,) = (run(script, inputs=["src/a", "src"]) for _ in range(2))
    assert first.input_digests["src/a"] == digest(b"old")
    assert first.input_digests["src"] != second.input_digests["src"]
    assert first.output_digest == digest(b"out")
    assert first.result_id != second.result_id


@pytest.mark.parametrize(
    "command",
    [
        ["sh", "-c", "echo $TOKEN; exit 3", "s3cret"],
        ["curl-x -H s3cret https://example.invalid/s3cret"],
        ["TOKEN=s3cret", "make"],
        ["true", "s3cret\0"],
        ["\udcff", "s3cret"],
        ["", "s3cret"],
    ],
)
def test_arguments_and_environment_stay_out(run, command, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret")
    assert b"s3cret" not in ENCODER.encode(run(command))


@pytest.mark.parametrize(
    ("line", "version"),
    [
        ("Z3 version 4.8.12 - 64 bit", "4.8.12"),
        ("go version go1.26.3 linux/amd64", "1.26.3"),
        ("v20.20.2", "20.20.2"),
        ("tool 1.2.3-rc.1+b7.", "1.2.3-rc.1+b7"),
        ("py3.11-tool version 2.0", "2.0"),
        ("usage: tool [-h]", None),
        ("\0\ufffd 1.2", None),
    ],
)
def test_the_version_is_the_one_printed(line, version):
    assert version_in([line]) == version


@pytest.mark.parametrize("probe", [["no-such-probe"], ["sh", "-c", "echo 1.2; exit 1"], ["echo"]])
def test_a_bad_version_probe_only_adds_a_limitation(run, probe):
    (record,) = run(["true"], version_command=probe)
    assert (record.outcome, record.tool.version, len(record.limitations)) == ("pass", None, 1)


def test_the_revision_is_head_and_changes_to_it_are_a_limitation(run):
    assert run(["true"])[0].subject.revision is None
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    subprocess.run([*git, "init", "-q"], check=True)
    assert run(["true"])[0].subject.revision is None
    Path("a").write_text("1")
    subprocess.run([*git, "add", "a"], check=True)
    subprocess.run([*git, "commit", "-qm", "a", "--no-gpg-sign"], check=True)
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    (clean,) = run(["true"], output="untracked.jsonl")
    (editing,), (dirty,) = run("echo 2 > a"), run(["true"])
    assert not gate([editing], revision=head)
    assert (clean.subject.revision, clean.limitations) == (head, ())
    assert dirty.subject.revision == head
    assert "differed" in dirty.limitations[0]
    (stated,) = run(["true"], revision="v1")
    assert (stated.subject.revision, stated.limitations) == ("v1", (DIRTY_TREE,))


@pytest.fixture
def checkout():
    Path("a").write_text("1")
    Path("out.jsonl").touch()
    git = "git -c user.name=t -c user.email=t@example.invalid"
    script = f"git init -q && git add . && {git} commit -qm a --no-gpg-sign"
    subprocess.run(["sh", "-c", script], check=True)


def test_an_edit_by_an_earlier_check_counts_but_the_runs_own_output_does_not(checkout):
    Path("c.toml").write_text('check = [{ command = "cp c.toml a" }, { command = "true" }]')
    records = run_checks("c.toml", output="out.jsonl", quiet=True)
    assert [record.limitations for record in records] == [(EDITED_TREE,), (DIRTY_TREE,)]


def test_a_checkout_that_another_user_owns_is_said_to_be(run, checkout, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    (record,) = run(["true"])
    assert (record.outcome, record.subject.revision) == ("pass", None)
    assert "another user owns it" in record.limitations[0]


def test_an_ignored_sigchld_does_not_turn_every_exit_into_zero(run):
    earlier = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        assert run("exit 3")[0].exit_code == 3
    finally:
        signal.signal(signal.SIGCHLD, earlier)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"pass_exit": [1], "fail_exit": [1]}, "declared as pass and as fail"),
        ({"timeout": float("nan")}, "timeout"),
        ({"revision": "unknown"}, "placeholder"),
        ({"profile": "pytset"}, "pytest"),
        ({"format": "xml"}, "junit"),
        ({"threshold_ms": 5}, "name a profile or a report"),
    ],
)
def test_options_that_make_no_sense_are_refused(run, options, complaint):
    with pytest.raises(ExecmatrixError, match=complaint):
        run("touch launched", **options)
    assert not Path("launched").exists()
