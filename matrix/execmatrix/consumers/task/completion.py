"""Running a task's validator with no lock held, and then deciding what its result is worth."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from msgspec.structs import replace

from execmatrix.consumers.gate.evaluate import gate
from execmatrix.consumers.gate.verdict import Verdict
from execmatrix.consumers.listing import TROUBLE_FIRST
from execmatrix.consumers.task.model import Refusal, Reply, ValidatorRun
from execmatrix.consumers.task.requests import Validator
from execmatrix.consumers.task.rules import Fence, Operation
from execmatrix.contract.classification import NO_TOOL
from execmatrix.contract.records import Reason, Record
from execmatrix.contract.vocabulary import Outcome, ReasonCode
from execmatrix.producers.run import run
from execmatrix.support.errors import ExecmatrixError

_WITHHELD = "the tool, names and messages are left out, because they can reveal a private command"


def run_validator(validator: Validator, fence: Fence, show_output: bool) -> list[Record]:
    subject = f"task {fence.task}"
    try:
        records = run(
            validator.command,
            subject=subject,
            folder=validator.folder,
            timeout=validator.timeout,
            quiet=not show_output,
        )
    except ExecmatrixError as error:
        cause = f": {error}" if show_output else "; --show-output tells why"
        raise ExecmatrixError(f"the validator of {fence.task} cannot be run{cause}") from None
    return [
        _redacted(record, subject if len(records) == 1 else f"{subject}::{position}", fence)
        for position, record in enumerate(records, 1)
    ]


def _redacted(record: Record, subject: str, fence: Fence) -> Record:
    """The record without any text that the command's name or arguments can end up in."""
    return replace(
        record,
        subject=replace(record.subject, id=subject),
        reason=Reason(record.reason.code, None),
        tool=NO_TOOL,
        input_digests={"validator": fence.validator},
        configuration={},
        limitations=(_WITHHELD,),
        origin=record.origin and replace(record.origin, locator=None, value=None),
    )


def conclude(
    begin_write: Callable[[], AbstractContextManager[Operation]],
    fence: Fence,
    records: Sequence[Record],
    expect: Sequence[str] = (),
) -> Reply:
    """Keep the attempt, and complete the task if the gate is satisfied and the fence holds."""
    verdict = gate(records, expect=expect)
    outcome, reason = _outcome_of(verdict)
    with begin_write() as operation:
        task = operation.ledger.task(fence.task)
        first = refusal = None
        try:
            # The same operation may have been running twice.
            first = operation.first_answer()
            if first is None and operation.fence() != fence:
                raise Refusal("validator-revised", "the validator was revised; complete it again")
        except Refusal as error:
            refusal = error
        counts = first is None and refusal is None
        attempt = ValidatorRun(
            number=len(task.attempts) + 1,
            op=operation.request.op or "",
            actor=operation.request.actor or "",
            at=operation.now,
            validator=fence.validator,
            outcome=outcome,
            reason=reason,
            refused=None if counts else refusal.cause if refusal else "task-done",
            completed=counts and verdict.satisfied,
        )
        task.attempts.append(attempt)
        operation.ledger.keep_records(task.id, attempt.number, records)
        if attempt.completed:
            task.state = "done"
            operation.end_claim(task)
            return Reply(operation.accept(task, attempt))
        if counts:
            operation.renew_if_due(operation.current_claim(task))
        # No receipt is kept, so the same operation id runs the validator again.
        operation.save(task)
    if refusal:
        kept = f"the validator's outcome, {outcome}, is kept but does not count"
        raise Refusal(refusal.cause, f"while the validator ran, {refusal.message} ({kept})")
    return Reply(first, replayed=True) if first else Reply(operation.answer(task, attempt))


def _outcome_of(verdict: Verdict) -> tuple[Outcome, ReasonCode]:
    """One name for a run of many records: that of the worst one which blocks."""
    if verdict.satisfied:
        return "pass", "check-passed"
    worst = min(
        verdict.blockers or verdict.optional,
        key=lambda group: TROUBLE_FIRST.index(group.outcome),
        default=None,
    )
    return (worst.outcome, worst.code) if worst else ("unresolved", "incomplete")
