"""The records that a consumer is given, a batch at a time."""

from collections.abc import Iterable, Iterator
from typing import Protocol, runtime_checkable

from execmatrix.contract.reading import SeenIds, taken_id
from execmatrix.contract.records import Record
from execmatrix.contract.vocabulary import ReasonCode
from execmatrix.contract.writing import batched
from execmatrix.support.errors import InputError

BROKEN_RUN: frozenset[ReasonCode] = frozenset({"incomplete", "unreadable-source"})
# A record with one of these reasons stands for checks that nobody saw.
UNSEEN_CHECKS: frozenset[ReasonCode] = BROKEN_RUN | {"no-checks"}


@runtime_checkable
class Intake(Protocol):
    """Identical duplicates come once. `problems` is complete after the last batch."""

    problems: list[InputError]

    def batches(self) -> Iterator[list[Record]]: ...


class _Given:
    def __init__(self, records: Iterable[Record]) -> None:
        self.problems: list[InputError] = []
        self._records = records

    def batches(self) -> Iterator[list[Record]]:
        seen = SeenIds()
        for batch in batched(self._records):
            kept, conflicts = seen.admit(batch)
            for index in conflicts:
                fault = taken_id(batch[index])
                self.problems.append(InputError("records", f"{fault.field} {fault.found}"))
            yield kept


def take_in(records: Iterable[Record]) -> Intake:
    return records if isinstance(records, Intake) else _Given(records)


def require_whole_run(records: Iterable[Record], purpose: str) -> Iterator[Record]:
    """The records of a run that others will be held against, so it must be there in full."""
    intake = take_in(records)
    broken = None
    for batch in intake.batches():
        for record in batch:
            if record.reason.code in BROKEN_RUN:
                broken = broken or record
            yield record
    for problem in intake.problems:
        raise InputError(problem.name, f"{problem.problem}; {purpose}", problem.line)
    if broken:
        raise InputError(broken.subject.id, f"is unresolved / {broken.reason.code}; {purpose}")
