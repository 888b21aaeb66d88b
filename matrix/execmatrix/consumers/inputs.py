"""The records that a consumer is given: their batches, their damage and their revision."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal, Protocol, runtime_checkable

from execmatrix.contract.io.reader import SeenIds, taken_id
from execmatrix.contract.io.writer import batched
from execmatrix.contract.records import Record
from execmatrix.contract.rules.consumers import DIRTY_TREE, EDITED_TREE
from execmatrix.contract.vocabulary import ReasonCode
from execmatrix.formats.inputs.delivered import FileSource, InputFile
from execmatrix.support.errors import InputError
from execmatrix.support.secrets import mask_urls
from execmatrix.support.text import shorten

BROKEN_RUN: frozenset[ReasonCode] = frozenset({"incomplete", "unreadable-source"})
# A record with one of these reasons stands for checks that nobody saw.
UNSEEN_CHECKS: frozenset[ReasonCode] = BROKEN_RUN | {"no-checks"}
# The subject of `formats.adapt.problem_record`.
_UNREADABLE_INPUT = "unreadable input"


@runtime_checkable
class RecordSource(Protocol):
    """A reader of records in batches.

    Identical duplicates come once. `problems` is complete after the last batch.
    """

    problems: list[InputError]

    def batches(self) -> Iterator[list[Record]]: ...


class _IterableSource:
    """A record source over any iterable of records."""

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


class CheckedSource:
    """A source whose problems include those that only an `unreadable input` record tells of.

    Records in a list or in a stored file have lost their reader's list of problems.
    """

    def __init__(self, source: RecordSource) -> None:
        self.problems: list[InputError] = []
        self._source = source
        self._inputs = source if isinstance(source, FileSource) else None

    @property
    def files(self) -> Sequence[InputFile]:
        return self._inputs.files if self._inputs else ()

    def file_number(self, batch: list[Record]) -> int:
        """The place in `files` of the file that the latest batch came from, or -1."""
        return self._inputs.file_number(batch[0]) if self._inputs else -1

    @property
    def was_read_whole(self) -> bool:
        """Whether the reader itself met no problem."""
        return not self._source.problems

    def __iter__(self) -> Iterator[Record]:
        return chain.from_iterable(self.batches())

    def batches(self) -> Iterator[list[Record]]:
        placeholders = []
        for batch in self._source.batches():
            placeholders += [
                record
                for record in batch
                if record.subject.id == _UNREADABLE_INPUT and record.reason.code in BROKEN_RUN
            ]
            yield batch
        self.problems += self._source.problems or [
            InputError(_UNREADABLE_INPUT, record.reason.message or record.reason.code)
            for record in placeholders
        ]


def as_source(records: Iterable[Record]) -> CheckedSource:
    if isinstance(records, CheckedSource):
        return records
    return CheckedSource(records if isinstance(records, RecordSource) else _IterableSource(records))


def require_whole_run(records: Iterable[Record], purpose: str) -> Iterator[Record]:
    """The records of a run that others will be held against, so it must be there in full."""
    return chain.from_iterable(whole_batches(as_source(records), purpose))


def whole_batches(source: CheckedSource, purpose: str) -> Iterator[list[Record]]:
    """As `require_whole_run`, in batches."""
    broken = None
    for batch in filter(None, source.batches()):
        broken = broken or next((r for r in batch if r.reason.code in BROKEN_RUN), None)
        yield batch
    for problem in source.problems:
        raise InputError(problem.name, f"{problem.problem}; {purpose}", problem.line)
    if broken:
        why = f" ({shorten(mask_urls(said), 200)})" if (said := broken.reason.message) else ""
        raise InputError(broken.subject.id, f"is unresolved / {broken.reason.code}{why}; {purpose}")


def mismatch(record: Record, revision: str) -> Literal["other-revision", "edited-tree"] | None:
    """Why the record is no evidence for the revision, if it is none."""
    if record.subject.revision != revision:
        return "other-revision"
    is_edited = DIRTY_TREE in record.limitations or EDITED_TREE in record.limitations
    return "edited-tree" if is_edited else None
