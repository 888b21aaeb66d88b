"""Streaming records out of a file, checking every rule on the way."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

import msgspec

from execmatrix.contract.io.chunks import Chunk, LineCounter
from execmatrix.contract.io.fast_path import check_nesting, checked_chunks, decode
from execmatrix.contract.records import ENCODER, Record
from execmatrix.contract.rules import records as rules
from execmatrix.contract.violation import FieldFault, Violation, shown
from execmatrix.support.errors import InputError
from execmatrix.support.limits import MAX_NESTING

_MAX_STRAYS = 1000


class Batch(NamedTuple):
    """The valid records of a stretch of a file, less identical duplicates, and its violations.

    `rejected` holds the objects that are JSON but no valid records.
    """

    records: list[Record]
    violations: Sequence[Violation] = ()
    rejected: Sequence[dict[str, Any]] = ()


class SeenIds:
    """The ids read so far, to tell an identical duplicate from one id on two different records."""

    def __init__(self) -> None:
        self.offered = 0
        self._fingerprints: dict[str, int] = {}

    @property
    def different(self) -> int:
        return len(self._fingerprints)

    def admit(self, records: list[Record]) -> tuple[list[Record], list[int]]:
        """The records that are no duplicates, and the indexes of those whose id was taken."""
        fingerprints = list(map(hash, map(ENCODER.encode, records)))
        kept, conflicts = self.sift([record.result_id for record in records], fingerprints)
        return _picked(records, kept), conflicts

    def sift(self, ids: list[str], fingerprints: list[int]) -> tuple[Sequence[int], list[int]]:
        """As `admit`, by index."""
        self.offered += len(ids)
        seen, size = self._fingerprints, len(self._fingerprints)
        earlier = list(map(seen.setdefault, ids, fingerprints))
        if len(seen) - size == len(ids):
            return range(len(ids)), []
        new_ids = set(islice(reversed(seen), len(seen) - size))
        kept, conflicts = [], []
        for index, result_id in enumerate(ids):
            if earlier[index] != fingerprints[index]:
                conflicts.append(index)
            elif result_id not in new_ids:
                continue
            new_ids.discard(result_id)
            kept.append(index)
        return kept, conflicts


def _picked(records: list[Record], indexes: Sequence[int]) -> list[Record]:
    return records if len(indexes) == len(records) else [records[index] for index in indexes]


def taken_id(record: Record) -> FieldFault:
    found = f"{shown(record.result_id)} is already the id of a different record"
    return FieldFault("resultId", found, rules.UNIQUE_RESULT_ID)


def read_batches(
    stream: BinaryIO, name: str, seen: SeenIds, *, only_violations: bool = False
) -> Iterator[Batch]:
    """Read a seekable stream from where it stands. Raises InputError only past a limit."""
    counter = LineCounter(stream)
    for chunk, valid in checked_chunks(stream, name, only_violations=only_violations):
        if valid is None:
            yield from _one_by_one(chunk, name, counter.line_at(chunk.offset), seen)
            continue
        kept, conflicts = seen.sift(valid.ids, valid.fingerprints)
        if conflicts or not only_violations:
            records = valid.decoded or decode(chunk)
            lines = _lines(chunk, counter.line_at(chunk.offset)) if conflicts else []
            violations = [taken_id(records[index]).at(name, lines[index]) for index in conflicts]
            yield Batch(_picked(records, kept), violations)


def _lines(chunk: Chunk, first_line: int) -> list[int]:
    from execmatrix.contract.io.slow_path import values  # Valid files do not pay for these imports.

    return [line for line, _ in values(chunk, first_line)]


def _one_by_one(chunk: Chunk, name: str, first_line: int, seen: SeenIds) -> Iterator[Batch]:
    from execmatrix.contract.io.slow_path import diagnose, values

    line, strays = first_line, 0
    try:
        for line, (_, _, value, faults) in values(chunk, first_line):
            record, more = (None, []) if value is msgspec.UNSET else diagnose(value)
            faults += more
            if record is not None and not faults:
                check_nesting([record.configuration], 2)
                kept, conflicts = seen.admit([record])
                yield Batch(kept, [taken_id(record).at(name, line) for _ in conflicts])
            else:
                check_nesting([[value]], 0)
                rejected = [value] if isinstance(value, dict) else []
                yield Batch([], [fault.at(name, line) for fault in faults], rejected)
            strays = 0 if isinstance(value, dict) and "schemaVersion" in value else strays + 1
            if strays == _MAX_STRAYS:
                problem = f"is no file of records: {strays:,} entries in a row are something else"
                raise InputError(name, problem, line)
    except RecursionError:
        problem = f"this record or the next is nested deeper than the limit of {MAX_NESTING}"
        raise InputError(name, problem, line) from None
