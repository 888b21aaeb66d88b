"""Producers that are slow, wrapped or careless, against the real probe."""

import sys
from pathlib import Path

import pytest

from execfixtures.case import Case
from execfixtures.levels import FEATURES
from execfixtures.producer import CASES, explore
from execmatrix.harness.judges.case import run_case
from execmatrix.harness.mutants.coverage import mutant_command
from execmatrix.harness.participants.config import Participant
from execmatrix.harness.runner import CaseRunner
from helpers import EXECMATRIX, ROOT, need_tool

SERVE = (*EXECMATRIX, "serve")
SLOW = """
import time
from execmatrix.protocol import messages, server
from execmatrix.protocol.reference import dispatch
def answer(request):
    time.sleep(0 if isinstance(request, messages.Hello) else 0.4)
    return dispatch.answer(request)
server.serve(answer)
"""


def examined(command, name, patience=20):
    with CaseRunner(1).session(Participant("x", "producer", command, patience=patience)) as session:
        return run_case(CASES[f"producer/{name}"], 1, session)


def test_a_deadline_that_passes_too_soon_is_repeated_with_a_longer_one():
    result = examined((sys.executable, "-c", SLOW), "deadline-then-exit-zero/required")
    assert result.outcome == "pass", result.message
    assert result.transcript.observed["stretch"] > 1
    assert result.transcript.exchanges[0].request["check"]["timeoutMs"] > 400


@pytest.mark.parametrize("name", ["cancelled-with-child/required", "cancelled-twice/optional"])
def test_cancellation_works_behind_a_shell(name):
    result = examined(("sh", "-c", '"$@"; :', "sh", *SERVE), name)
    assert result.outcome == "pass", result.message


def test_a_child_that_is_left_behind_is_noted_and_then_ended():
    participant = Participant("x", "producer", mutant_command("producer/leaves-children"))
    with CaseRunner(1).session(participant) as session:
        session.start()
        session.patience = 5
        result = run_case(CASES["producer/leaves-a-deaf-child/required"], 1, session)
        journal = result.transcript.observed["executions"][0]["journal"]
        pid = next(pid for who, pid, *_ in journal if who == "deaf child")
        command_line = Path(f"/proc/{pid}/cmdline")
        assert not command_line.exists() or not command_line.read_bytes()
    assert result.findings[0].rule == "group-ends-with-tool"


def test_our_producer_passes_explored_cases():
    offered = FEATURES["producer"] | {"junit"}
    cases = [
        Case(f"explored/{n}", "producer", "explored", "", lambda d: explore(d, offered))
        for n in range(24)
    ]
    results = CaseRunner(1).run(Participant("x", "producer", SERVE), cases).results
    assert [(result.id, result.message) for result in results if result.outcome != "pass"] == []


@pytest.mark.integration
def test_the_node_example_is_short_and_conformant():
    example = ROOT / "examples/node-producer/producer.mjs"
    assert len(example.read_text().splitlines()) < 160
    participant = Participant("node", "producer", (need_tool("node"), str(example)))
    results = (
        CaseRunner(1)
        .run(participant, [c for c in CASES.values() if "junit" not in c.needs])
        .results
    )
    assert [(result.id, result.message) for result in results if result.outcome != "pass"] == []


def test_a_deadline_that_is_late_once_is_tried_again():
    late_once = SLOW.replace(
        "    time.sleep(0 if isinstance(request, messages.Hello) else 0.4)\n",
        "    if isinstance(request, messages.Produce) and delays:\n"
        "        check = replace(request.check, timeout_ms=delays.pop())\n"
        "        request = replace(request, check=check)\n",
    )
    program = "from msgspec.structs import replace\ndelays = [1500]" + late_once
    result = examined((sys.executable, "-c", program), "deadline/required")
    assert result.outcome == "pass", result.message


def test_a_deadline_that_is_always_late_is_proved_by_the_journal():
    result = examined(mutant_command("producer/half-a-second-late"), "deadline/required")
    assert [finding.rule for finding in result.findings] == ["deadline-is-kept"]
