import os
import signal
import sys
import time
from pathlib import Path

import pytest

from execmatrix.harness.participants.error import ParticipantError
from execmatrix.harness.participants.session import Session

PRELUDE = """
import json, os, signal, subprocess, sys, time
def say(text): os.write(1, text.encode() + b"\\n")
def child(**options):
    started = subprocess.Popen(["sleep", "60"], **options)
    print(started.pid, file=sys.stderr, flush=True)
input()
who = {"id": "fake", "version": "1"}
say(json.dumps(dict(protocol=1, role="producer", implementation=who, formats=[], capabilities=[])))
request = input()
"""


@pytest.fixture
def session_with():
    sessions = []

    def make(behaviour, patience=20, through=()):
        command = [*through, sys.executable, "-I", "-S", "-c", PRELUDE + behaviour]
        sessions.append(Session(command, "producer", patience))
        return sessions[-1]

    yield make
    for session in sessions:
        session.stop(grace=0)


def ends_soon(pid):
    for _ in range(500):
        try:
            if Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z"):
                return True
        except OSError:
            return True
        time.sleep(0.01)
    return False


@pytest.mark.parametrize(
    ("behaviour", "reason", "words"),
    [
        ("sys.exit(3)", "process-error", "exited with 3 before"),
        ("os.write(1, b'{')", "process-error", "in the middle of its answer"),
        ("os.close(1); time.sleep(60)", "process-error", "closed its output"),
        ("os.kill(os.getpid(), signal.SIGSEGV)", "crashed", "Segmentation"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "terminated", "Killed"),
        ("say('starting\\n{}')", "malformed-output", "logs belong on standard error"),
        ("os.write(1, b'\\xff\\n')", "malformed-output", "not UTF-8"),
        ("while True: os.write(1, b'x' * 65536)", "malformed-output", "exceeds 16 MiB"),
    ],
)
def test_a_breakdown_has_its_true_reason(session_with, behaviour, reason, words):
    with pytest.raises(ParticipantError, match=words) as raised:
        session_with(behaviour).ask({})
    assert raised.value.reason == reason


@pytest.mark.parametrize(
    "behaviour", ["time.sleep(60)", "while True: os.write(2, b'x' * 65536)", "while True: say('')"]
)
def test_waiting_is_bounded_whatever_else_is_written(session_with, behaviour):
    session = session_with(behaviour)
    session.start()
    session.patience = 0.2
    with pytest.raises(ParticipantError) as raised:
        session.ask({})
    assert raised.value.outcome == "timeout"
    assert len(session.stderr) <= 4000


@pytest.mark.parametrize("options", ["", "start_new_session=True"])
def test_an_exit_is_seen_although_a_child_holds_the_pipes(session_with, options):
    session = session_with(f"child({options}); sys.exit(4)")
    with pytest.raises(ParticipantError, match="exited with 4"):
        session.ask({})
    assert ends_soon(int(session.stderr))


def test_closed_standard_error_causes_no_spinning(session_with):
    session = session_with("os.close(2); time.sleep(0.5); say('{}')")
    session.start()
    before = time.thread_time()
    assert session.ask({}).response == "{}"
    assert time.thread_time() - before < 0.1


def test_a_flood_of_standard_error_keeps_its_end_and_blocks_nothing(session_with):
    flood = "sys.stderr.write('x' * 3_000_000 + '{}'); sys.stderr.flush()"
    session = session_with(f"{flood}; say('1'); sys.stdin.read(); {flood.format('last words')}")
    assert session.ask({}).response == "1"
    assert session.stop(grace=20) == 0
    assert session.stderr.endswith("last words")


def test_a_request_larger_than_a_pipe_arrives_whole(session_with):
    session = session_with("say(''); say(str(len(json.loads(request)['text'])))")
    assert session.ask({"text": "x" * 1_000_000}).response == "1000000"


def test_a_late_second_line_is_not_taken_for_the_next_answer(session_with, tmp_path):
    go, done = tmp_path / "go", tmp_path / "done"
    os.mkfifo(go)
    os.mkfifo(done)
    session = session_with(f"say('1'); open('{go}'); say('2'); open('{done}', 'w'); input()")
    assert session.ask({}).response == "1"
    go.write_text("")
    done.read_text()
    with pytest.raises(ParticipantError, match="'2' came unasked"):
        session.ask({})


def test_the_next_request_restarts_a_broken_participant(session_with):
    session = session_with("say('1') if 'again' in request else sys.exit(1)")
    with pytest.raises(ParticipantError):
        session.ask({})
    assert session.ask({"again": True}).response == "1"


def test_the_answer_to_a_cancellation_outlives_the_shell(session_with):
    behaviour = (
        "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM]); os.write(2, b'ready');"
        "got = signal.sigwait([signal.SIGTERM]); time.sleep(1.2); say(str(int(got)))"
    )
    session = session_with(behaviour, through=["sh", "-c", '"$@"; :', "sh"])
    session.send({})
    while "ready" not in session.stderr:
        session.poll(0.01)
    session.terminate_group()
    assert session.receive().response == str(int(signal.SIGTERM))


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (["/no/such/program"], "executable-missing"),
        ([os.devnull], "spawn-denied"),
        (["cat"], "malformed-output"),
        (["true"], "process-error"),
    ],
)
def test_a_failed_first_exchange(command, reason):
    with pytest.raises(ParticipantError) as raised:
        Session(command, "producer", 20).start()
    assert raised.value.reason == reason


def test_another_role_is_refused(session_with):
    session = session_with("")
    session.role = "adapter"
    with pytest.raises(ParticipantError, match="hello names the role producer"):
        session.start()
