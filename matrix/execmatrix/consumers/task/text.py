"""Views of tasks and answers. Only the list depends on the time of reading."""

import shlex
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import asdict

from execmatrix.consumers.task.model import Task, TaskClaim, TaskSnapshot, ValidatorRun
from execmatrix.consumers.task.requests import Validator
from execmatrix.support.text import printable


def describe_answer(answer: TaskSnapshot) -> str:
    lines = [f"{answer.task}: {answer.state}, revision {answer.revision}, {_holder(answer.claim)}"]
    if answer.verb in ("add", "revise"):
        lines.append(_validator(answer))
    if answer.attempt:
        lines.append(_attempt(answer.attempt))
    return "\n".join(map(printable, lines))


def describe_task(task: Task) -> str:
    return "\n".join(map(printable, _details(task)))


def describe_tasks(tasks: Sequence[Task]) -> str:
    now, width = datetime.now(UTC), max((len(task.id) for task in tasks), default=0)
    lines = (
        f"{task.id:{width}}  {task.state}  revision {task.revision}  {_holder(task.claim)}"
        + (", expired" if task.claim and task.claim.has_expired(now) else "")
        for task in tasks
    )
    return "\n".join(map(printable, lines))


def describe_validator(validator: Validator) -> str:
    """The one view that shows the command."""
    limit = validator.timeout and f"{validator.timeout:g} s"
    facts = {"command": shlex.join(validator.command), "folder": validator.folder,
             "time limit": limit, "label": validator.label}  # fmt: skip
    return "\n".join(printable(f"{name}: {value}") for name, value in facts.items() if value)


def task_as_json(task: Task, records: Sequence[object]) -> dict[str, Any]:
    """The task, with each attempt's records inside that attempt."""
    pairs = zip(task.attempts, records, strict=True)
    return asdict(task) | {"attempts": [asdict(a) | {"records": kept} for a, kept in pairs]}


def _details(task: Task) -> Iterator[str]:
    yield f"{task.id}: {task.state}, revision {task.revision}, {_holder(task.claim)}"
    yield _validator(task)
    for change in task.history:
        digests = f"{change.old_digest or 'none'} -> {change.new_digest}"
        yield f"  revised ({change.number}) by {change.actor} in {change.op}: {digests}"
    for claim in task.past_claims:
        ending = "released" if claim.released_at else "expired"
        yield f"claim {claim.op} of {claim.actor}, generation {claim.generation}: {ending}"
    yield from map(_attempt, task.attempts)


def _holder(claim: TaskClaim | None) -> str:
    if claim is None:
        return "not claimed"
    end = claim.expires_at
    mode = f"lease until {end.isoformat(timespec='seconds')}" if end else "soft"
    return f"claimed by {claim.actor} ({claim.op}, generation {claim.generation}, {mode})"


def _validator(task: Task | TaskSnapshot) -> str:
    return (
        f"validator {task.validator_counter}: {task.validator}"
        if task.validator
        else "no validator"
    )


def _attempt(attempt: ValidatorRun) -> str:
    line = f"attempt {attempt.number} by {attempt.actor}: {attempt.outcome} / {attempt.reason}"
    if attempt.refused:
        return f"{line}, not counted ({attempt.refused})"
    return line + (
        ", but not a real one" if attempt.outcome == "pass" and not attempt.completed else ""
    )
