"""Streaming records out of a file, checking every rule on the way."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

import msgspec

from execmatrix.contract.chunks import Chunk, LineCounter, chunks
from execmatrix.contract.codec import ARRAY_DECODER, ENCODER, RECORD_DECODER, keys_are_unique
from execmatrix.contract.invariants import broken_invariants
from execmatrix.contract.records import Record
from execmatrix.contract.rules import records as rules
from execmatrix.contract.values import values
from execmatrix.contract.violation import Fault, Violation, shown
from execmatrix.support.errors import InputError


class Batch(NamedTuple):
    """The valid records of a stretch of a file, less identical duplicates, and its violations.

    `rejected` holds the objects that are JSON but no valid records.
    """

    records: list[Record]
    violations: Sequence[Violation] = ()
    rejected: Sequence[dict[str, Any]] = ()


class SeenIds:
    """Tells an identical duplicate from one id on two different records."""

    def __init__(self) -> None:
        self.offered = 0
        self._fingerprints: dict[str, int] = {}

    def admit(
        self, records: list[Record], encoded: list[bytes] | None = None
    ) -> tuple[list[Record], list[int]]:
        """The records that are no duplicates, and the indexes of those whose id was taken."""
        self.offered += len(records)
        seen, size = self._fingerprints, len(self._fingerprints)
        prints = list(map(hash, encoded or map(ENCODER.encode, records)))
        earlier = list(map(seen.setdefault, [record.result_id for record in records], prints))
        if len(seen) - size == len(records):
            return records, []
        new_ids = set(islice(reversed(seen), len(seen) - size))
        kept, conflicts = [], []
        for index, record in enumerate(records):
            if earlier[index] != prints[index]:
                conflicts.append(index)
            elif record.result_id not in new_ids:
                continue
            new_ids.discard(record.result_id)
            kept.append(record)
        return kept, conflicts


def taken_id(record: Record) -> Fault:
    found = f"{shown(record.result_id)} is already the id of a different record"
    return Fault("resultId", found, rules.UNIQUE_RESULT_ID)


def read_batches(stream: BinaryIO, name: str, seen: SeenIds) -> Iterator[Batch]:
    """Read a seekable stream from its start. Raises InputError only past a limit."""
    counter = LineCounter(stream)
    for chunk in chunks(stream, name):
        first_line = partial(counter.line_at, chunk.offset)
        try:
            yield _if_valid(chunk, name, first_line, seen) or _one_by_one(
                chunk, name, first_line(), seen
            )
        except RecursionError:
            problem = "a value at or after this line is nested too deeply"
            raise InputError(name, problem, first_line()) from None


def _if_valid(
    chunk: Chunk, name: str, first_line: Callable[[], int], seen: SeenIds
) -> Batch | None:
    try:
        records = (ARRAY_DECODER.decode if chunk.is_array else RECORD_DECODER.decode_lines)(
            chunk.data
        )
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
    encoded = list(map(ENCODER.encode, records))
    again = b",".join(encoded) if chunk.is_array else b"\n".join([*encoded, b""])
    if not keys_are_unique(chunk.data, again) or any(broken_invariants(records)):
        return None
    kept, conflicts = seen.admit(records, encoded)
    lines = [line for line, _ in values(chunk, first_line())] if conflicts else []
    return Batch(kept, [taken_id(records[index]).at(name, lines[index]) for index in conflicts])


def _one_by_one(chunk: Chunk, name: str, first_line: int, seen: SeenIds) -> Batch:
    from execmatrix.contract.diagnosis import diagnose  # Valid files do not pay for the import.

    records: list[Record] = []
    violations: list[Violation] = []
    rejected = []
    for line, (_, _, value, faults) in values(chunk, first_line):
        record, more = (None, []) if value is msgspec.UNSET else diagnose(value)
        faults += more
        if record is not None and not faults:
            kept, conflicts = seen.admit([record])
            records += kept
            faults += [taken_id(record)] * len(conflicts)
        elif isinstance(value, dict):
            rejected.append(value)
        violations += (fault.at(name, line) for fault in faults)
    return Batch(records, violations, rejected)
