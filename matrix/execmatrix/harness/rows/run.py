"""Running a row of commands in a worker, and turning its answers into results."""

import sys
from collections.abc import Sequence

import msgspec

from execfixtures.case import Case
from execmatrix.harness.judges.case import unjudged
from execmatrix.harness.participants.config import Participant
from execmatrix.harness.participants.error import ParticipantError, read_answer
from execmatrix.harness.participants.session import Session
from execmatrix.harness.results import CaseResult, Finding
from execmatrix.harness.rows.row import Row, RowCase
from execmatrix.harness.rows.worker import CaseAnswer, RunCase, RunHop
from execmatrix.harness.runner import MAX_HANGS, CaseRunner
from execmatrix.protocol.messages import Json

# A case may be a dozen commands, each a process.
_PATIENCE_FACTOR = 4


def row_worker(patience: float) -> Participant:
    command = (sys.executable, "-P", "-m", "execmatrix.harness.rows.worker")
    return Participant("worker", "consumer", command, None, patience * _PATIENCE_FACTOR)


def run_row(
    runner: CaseRunner, row: Row, worker: Participant
) -> tuple[list[CaseResult], list[Json]]:
    """The results, and the records that crossed the row."""
    results: list[CaseResult] = []
    records: list[Json] = []
    with runner.session(worker) as session:
        for case in row.cases:
            if runner.has_stopped:
                break
            if lacking := case.lacking:
                problem = f"{', '.join(lacking)} is not installed"
                result = unjudged(case, "capability-unavailable", problem)
            elif sum(result.outcome == "timeout" for result in results) >= MAX_HANGS:
                result = unjudged(case, "not-reached", "the run ended first")
            else:
                result, crossed = _ask(session, case, RunCase(case.id, runner.seed))
                records += crossed
            results.append(result)
            runner.note(row.name, result)
    return results, records


def run_hop(row: Row, case: Case, session: Session) -> CaseResult:
    scenario = case.scenario(0)
    return _ask(session, case, RunHop(row.name, scenario.request, scenario.expected))[0]


def _ask(
    session: Session, case: Case | RowCase, request: RunCase | RunHop
) -> tuple[CaseResult, list[Json]]:
    try:
        answer = read_answer(session.ask(msgspec.to_builtins(request)), CaseAnswer)
    except ParticipantError as error:
        result = unjudged(case, error.reason, error.message)
        result.stderr = session.stderr
        return result, []
    result = result_of(case, answer.findings)
    result.files = {"commands": answer.log} if answer.log else {}
    return result, answer.records


def result_of(case: Case | RowCase, findings: Sequence[Finding]) -> CaseResult:
    if not findings:
        return unjudged(case, "check-passed")
    result = unjudged(case, "assertion-failed", str(findings[0]))
    result.findings = list(findings)
    return result
