"""Result ids that tell whether a file of our own records is whole.

JSON Lines has no end mark, so the records of one run or one report form a sequence:

    NAME:1  NAME:2  NAME:3/3          the last id also states how many there are
    NAME:1  NAME:2  NAME:3/3+NEXT     and, in the output of `adapt`, which sequence follows

To everyone else these ids stay opaque. Order and files do not matter, so whole files may be joined,
split or sorted. Other ids are never held against anything.

Writers number their records with `as_sequence`, or with `result_id` and `closed`. Whoever reads
files shows every record to a `Completeness`. Records in memory are the caller's to filter.
"""

import os
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator

from msgspec.structs import replace

from execmatrix.contract.classification import EXECMATRIX
from execmatrix.contract.records import Record
from execmatrix.support.errors import InputError
from execmatrix.support.text import plural

NAME_LENGTH = 24
_NAME = f"[0-9a-f]{{{NAME_LENGTH}}}"
_ID = re.compile(rf"({_NAME}):[0-9]+(?:/([0-9]{{1,18}})(?:\+({_NAME}))?)?")
_CAUSES = "it was cut short or filtered, or a record's resultId or producer was changed"


class MissingRecords(InputError):
    """A file of our own records from which some are gone."""


def new_name() -> str:
    return os.urandom(NAME_LENGTH // 2).hex()


def result_id(name: str, position: int) -> str:
    return f"{name}:{position}"


def is_in(name: str, record: Record) -> bool:
    return record.result_id.startswith(f"{name}:")


def closed(last: Record, count: int) -> Record:
    """The last record of a sequence of `count`."""
    return replace(last, result_id=f"{last.result_id}/{count}")


def as_sequence(records: Iterable[Record], name: str | None = None) -> Iterator[Record]:
    """New records with the ids of one closed sequence. Never for records that are passed on."""
    name, last, position = name or new_name(), None, 0
    for position, record in enumerate(records, 1):
        if last:
            yield last
        last = replace(record, result_id=result_id(name, position))
    if last:
        yield closed(last, position)


class Chain:
    """A link between the sequences of several reports, so that a cut between two shows.

    A last record waits for the next sequence, so it also guards what is passed on in between.
    """

    def __init__(self) -> None:
        self._waiting: Record | None = None

    def add(self, name: str, batch: list[Record]) -> list[Record]:
        """What may be written now of a batch from the report whose sequence has this name."""
        if self._waiting and any(is_in(name, record) for record in batch):
            linked = replace(self._waiting, result_id=f"{self._waiting.result_id}+{name}")
            batch, self._waiting = [linked, *batch], None
        if batch and is_in(name, batch[-1]) and "/" in batch[-1].result_id:
            *batch, self._waiting = batch
        return batch

    def end(self) -> list[Record]:
        return [self._waiting] if self._waiting else []


def unlinked(record: Record) -> Record:
    """The record as it is when its report is read alone, so that the two can count once."""
    found = _ID.fullmatch(record.result_id) if "+" in record.result_id else None
    return replace(record, result_id=record.result_id[: found.end(2)]) if found else record


class Completeness:
    """A tracker of the sequences of which only a part was read, across any number of files."""

    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._sizes: dict[str, int] = {}
        self._files: dict[str, str] = {}

    def see(self, records: list[Record], file: str) -> None:
        """Take note of records, none of which has been seen before."""
        # Without its number an id is the same for all records of a sequence but the last.
        stems = {record.result_id.rstrip("0123456789") for record in records}
        name, colon, rest = (stems.pop() if len(stems) == 1 else "").partition(":")
        if colon and not rest and name in self._files:
            self._counts[name] += len(records)
            return
        for record in records:
            if record.producer.id == EXECMATRIX.id and (found := _ID.fullmatch(record.result_id)):
                self._see_id(found, file)

    def _see_id(self, found: re.Match[str], file: str) -> None:
        name, size, following = found.groups()
        self._files.setdefault(name, file)
        if following:
            self._files.setdefault(following, file)
        if size:
            if name in self._sizes:  # It came both with a link and without.
                return
            self._sizes[name] = int(size)
        self._counts[name] += 1

    def problems(self, whole: Container[str] = ()) -> list[MissingRecords]:
        """One for each file that lacks records. The caller adds how to read a filtered file.

        `whole` names the sequences that the caller made itself, and need not have shown.
        """
        found: dict[str, str] = {}
        for name, file in self._files.items():
            if name in whole:
                continue
            count, size = self._counts[name], self._sizes.get(name)
            if size is None:
                found[file] = "lacks the last records that execmatrix wrote"
            elif count < size:
                written = plural(size, "record")
                found.setdefault(file, f"lacks {size - count:,} of {written} that execmatrix wrote")
        return [MissingRecords(file, f"{lack}, so {_CAUSES}") for file, lack in found.items()]
