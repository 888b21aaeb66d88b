"""Children, signals, readers and disks that misbehave."""

import json
import os
import resource
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from execmatrix.producers.process import streams
from execmatrix.producers.process.signals import StopEvent
from helpers import make_record, save_records

HANG = ("--", "sh", "-c", "sleep 600 & echo $! > pid; wait")
# It leaves the session, loses its parent and forgets its environment.
STRAY = "setsid env -i /bin/sh -c 'echo $$ > pid; exec sleep 600'"
AWAIT_PID = "until [ -s pid ]; do sleep 0.01; done"


@pytest.fixture
def daemon(pid_in):
    """The id of the process that wrote `pid`, which is ended after the test."""
    yield lambda: pid_in("pid")
    with suppress(ProcessLookupError):
        os.kill(pid_in("pid"), signal.SIGKILL)


@pytest.mark.parametrize("start", ["", "trap '' TERM;"])
def test_no_member_of_its_group_outlives_the_tool(run, start, pid_in, is_gone):
    (record,) = run(f"{start} sleep 600 & echo $! > pid")
    assert is_gone(pid_in("pid"))
    assert (record.outcome, bool(record.output_digest), record.limitations) == ("pass", True, ())


@pytest.mark.parametrize("ending", [f"{AWAIT_PID}; exit 1", "exit 0"])
def test_a_daemon_survives_a_check_that_ended_by_itself(run, ending, daemon, is_gone):
    (record,) = run(f"{STRAY} >&- 2>&- & {ending}")
    assert not is_gone(daemon())
    assert (bool(record.output_digest), record.limitations) == (True, ())


def test_a_daemon_may_go_on_writing_to_the_output_that_it_holds(cli, saved, daemon, wait_until):
    script = "echo $$ > pid; until [ -e go ]; do sleep 0.01; done; seq 99999 && seq 9 >&2 && >done"
    cli("run", "-o", "out.jsonl", "--", "sh", "-c", f"setsid sh -c '{script}' & {AWAIT_PID}")
    (record,) = saved()
    assert (record.outcome, record.output_digest) == ("pass", None)
    assert "still open" in record.limitations[0]
    Path("go").touch()
    wait_until(Path("done").exists)


def test_a_timeout_ends_daemons_but_no_other_child_of_the_caller(run, start, daemon, is_gone):
    bystander = start("600", program=["sleep"])
    assert run(f"({STRAY.replace('env -i', '')} &); sleep 600", timeout=1.5)[0].outcome == "timeout"
    assert is_gone(daemon())
    assert bystander.poll() is None


def test_the_command_ends_even_a_daemon_that_cleared_its_environment(cli, daemon, is_gone):
    assert "timeout" in cli("run", "--timeout", 1.5, "sh", "-c", f"({STRAY} &); sleep 600").stderr
    assert is_gone(daemon())


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_timeout_spares_the_daemon_of_another_check(cli, jobs, daemon, is_gone):
    Path("checks.toml").write_text(f"""
        [[check]]
        id = "database"
        command = ["sh", "-c", "{STRAY} >&- 2>&- & {AWAIT_PID}"]
        [[check]]
        command = ["sleep", "600"]
        timeout = 0.5
    """)
    assert "timeout" in cli("run", "--checks", "checks.toml", "--jobs", jobs).stderr
    assert not is_gone(daemon())


def test_a_timeout_spares_a_child_that_the_command_inherited(start, daemon, is_gone):
    script = 'sleep 600 & echo $! > pid; exec "$0" -m execmatrix run --timeout 0.1 sleep 600'
    assert start(script, sys.executable, program=["sh", "-c"]).wait() == 1
    assert not is_gone(daemon())


def test_a_cancelled_run_ends_the_daemons_of_its_earlier_checks(start, daemon, pid_in, is_gone):
    Path("checks.toml").write_text(f"""
        [[check]]
        id = "database"
        command = ["sh", "-c", "{STRAY} >&- 2>&- & {AWAIT_PID}"]
        [[check]]
        command = ["sh", "-c", "echo $$ > busy; sleep 600"]
    """)
    process = start("run", "--checks", "checks.toml")
    pid_in("busy")
    assert not is_gone(daemon())
    process.terminate()
    process.wait()
    assert is_gone(daemon())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_being_told_to_stop_is_cancelled(start, number, pid_in, is_gone, saved):
    process = start("run", "-o", "out.jsonl", "--timeout", "500", *HANG)
    child = pid_in("pid")
    os.killpg(process.pid, number)
    assert process.wait() == 1
    assert [(r.reason.code, r.stage) for r in saved()] == [("cancelled", "launched")]
    assert is_gone(child)


def test_a_killed_run_leaves_nothing_green_and_no_child(start, pid_in, is_gone, saved, wait_until):
    save_records("out.jsonl", make_record())
    process = start("run", "-o", "out.jsonl", *HANG)
    child = pid_in("pid")
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    assert [(r.reason.code, r.required) for r in saved()] == [("incomplete", True)]
    wait_until(lambda: is_gone(child))


def test_serve_answers_after_two_signals_and_exits(start, pid_in, tmp_path):
    script = "trap 'echo $$ > told' TERM; echo $$ > pid; while :; do sleep 0.01; done"
    check = dict.fromkeys(["versionCommand", "versionTimeoutMs", "timeoutMs", "report"]) | {
        "subject": {"id": "s", "kind": "test", "revision": None},
        "command": ["sh", "-c", script],
        "folder": str(tmp_path),
        **{key: [] for key in ("inputs", "exitCodes", "needs")},
        "enabled": True,
        "needsNetwork": False,
        "required": True,
        "artifactStatus": "real",
    }
    environment = {"capabilities": [], "network": "allowed"}
    process = start("serve", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    request = {"type": "produce", "check": check, "environment": environment}
    os.write(process.stdin.fileno(), json.dumps(request).encode() + b"\n")
    for name in ("pid", "told"):
        pid_in(name)
        process.terminate()
    (record,) = json.loads(process.stdout.read())["records"]
    assert (record["reason"]["code"], record["signal"]) == ("cancelled", "SIGKILL")


def test_output_is_streamed_and_input_is_passed_on(start, saved):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    process = start("run", "-o", "out.jsonl", "--", "cat", **pipes)
    process.stdin.write(b"early\n")
    assert process.stdout.readline() == b"early\n"
    assert saved()[0].reason.code == "incomplete"
    process.stdin.close()
    assert (process.wait(), saved()[0].outcome) == (0, "pass")


def test_without_a_file_only_records_go_to_standard_output(cli):
    result = cli("run", "--allow", "fail", "--fail-exit", 1, "sh", "-c", "echo said; exit 1")
    assert json.loads(result.stdout)["status"] == "fail"
    assert result.stderr.startswith("said\nGate blocked")
    assert result.returncode == 1


def test_a_slow_reader_changes_nothing_and_gets_everything(start, saved, wait_until):
    flood = ("--", "seq", "2000000")
    process = start("run", "-o", "out.jsonl", "--timeout", "100", *flood, stdout=subprocess.PIPE)
    wait_until(lambda: Path("out.jsonl").exists() and saved()[0].outcome == "pass")
    assert process.stdout.read() == subprocess.check_output(flood[1:])
    assert process.wait() == 0


def test_a_reader_who_never_reads_does_not_hold_up_a_timeout(start, saved):
    tool = ("--", "sh", "-c", "seq 100000; sleep 600")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    assert start("run", "-o", "out.jsonl", "--timeout", "0.5", *tool, **pipes).wait(100) == 1
    assert saved()[0].outcome == "timeout"


def test_a_closed_reader_changes_nothing(start, saved):
    gone, pipe = os.pipe()
    os.close(gone)
    process = start("run", "-o", "out.jsonl", "--", "seq", "100000", stdout=pipe, stderr=pipe)
    assert (process.wait(), saved()[0].outcome) == (0, "pass")
    assert start("run", "--", "true", stdout=pipe).wait() == 2
    os.close(pipe)


def test_closed_standard_streams_change_nothing(start, saved):
    script = '"$0" -m execmatrix run -o out.jsonl -- sh -c "cat; echo a >&2; sleep 0.2" <&- 2>&-'
    assert start(script, sys.executable, program=["sh", "-c"]).wait() == 0
    assert saved()[0].outcome == "pass"


def test_a_backlog_past_the_limits_is_left_out_and_said_to_be(monkeypatch):
    monkeypatch.setattr(streams, "_IN_MEMORY_BYTES", 100_000)
    monkeypatch.setattr(streams, "_ON_DISK_BYTES", 100_000)
    reader, writer = os.pipe()
    monkeypatch.setattr(streams, "STDERR", writer)
    output = streams.Relay()
    for _ in range(100):
        output.send(writer, b"x" * 10_000)
    taken = b""
    while not taken.endswith(b"]\n"):
        taken += os.read(reader, 1 << 16)
    output.drain(10, StopEvent())
    assert 180_000 <= taken.count(b"xx") * 2 < 400_000
    assert b"left out" in taken


def test_two_runs_with_one_file_leave_the_whole_file_of_one(start, run, pid_in, saved):
    script = "echo $$ > pid; until [ -e go ]; do sleep 0.01; done"
    slow = start("run", "-o", "out.jsonl", "--subject", "slow", "--", "sh", "-c", script)
    pid_in("pid")
    assert run(["true"], subject="quick", output="out.jsonl") == saved()
    Path("go").touch()
    slow.wait()
    assert [(r.subject.id, r.outcome) for r in saved()] == [("slow", "pass")]


def test_a_full_disk_leaves_no_earlier_pass(cli):
    save_records("out.jsonl", make_record())
    result = cli(
        *("run", "-o", "out.jsonl", "--", "touch", "launched"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        env={"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (result.returncode, Path("out.jsonl").read_bytes()) == (2, b"")
    assert "cannot be written" in result.stderr
    assert not Path("launched").exists()


def test_the_verdict_starts_a_line_of_its_own(cli):
    assert cli("run", "--", "printf", "50%%").stderr.startswith("50%\nGate satisfied")
