"""Entries that wait for what comes later in their report."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple, replace

from execmatrix.contract.classification import Classification
from execmatrix.contract.records import Record
from execmatrix.formats.base.markers import RETRIED
from execmatrix.formats.base.source import Source
from execmatrix.support.limits import MIB
from execmatrix.support.spool import Spool

# A count alone must not be able to stand for millions of records.
MAX_COUNTED_ATTEMPTS = 100
ONLY_COUNTED = "the test was run again after this attempt, which the report only counts"
_MAX_BYTES_HELD = 32 * MIB
_BATCH = 1000
_BYTES_OF_ENTRY = 240
# The widest character, and its copy in UTF-8 while it is written out.
_BYTES_OF_CHARACTER = 8
_BYTES_OF_FACTS = 4000


class PendingEntry(Struct, gc=False):
    """The arguments of `Source.record`, or else the whole record that the entry `carried`."""

    name: str
    meaning: Classification
    word: str | None = None
    locator: str | None = None
    duration_ms: float | None = None
    message: str | None = None
    facts: dict[str, Any] | None = None
    carried: Record | None = None


class PendingEntries:
    """Entries in order. Past a bound they wait on disk, so that memory does not grow."""

    def __init__(self) -> None:
        self._held: list[PendingEntry] = []
        self._bytes_held = 0
        # Made when first needed, since a report may have a PendingEntries for every test.
        self._spool: Spool[list[PendingEntry]] | None = None
        self._spilled_names: list[int] = []

    def add(self, entries: list[PendingEntry]) -> None:
        size = self._bytes_held + _BYTES_OF_ENTRY * len(entries)
        for entry in entries:
            size += len(entry.name)
            if entry.message:
                size += _BYTES_OF_CHARACTER * len(entry.message)
            if entry.facts or entry.carried:
                size += _BYTES_OF_FACTS
        self._held += entries
        self._bytes_held = size
        if size > _MAX_BYTES_HELD:
            self._spool = self._spool or Spool(0, _dump, _load)
            for start in range(0, len(self._held), _BATCH):
                self._spool.append(self._held[start : start + _BATCH], size)
            self._spilled_names += (hash(entry.name) for entry in self._held)
            self._held, self._bytes_held = [], 0

    def repeats(self) -> set[int]:
        """The hashes of the names that occur more than once."""
        names = self._spilled_names + [hash(entry.name) for entry in self._held]
        if len(set(names)) == len(names):
            return set()
        return {name for name, count in Counter(names).items() if count > 1}

    def __len__(self) -> int:
        return len(self._spilled_names) + len(self._held)

    def __iter__(self) -> Iterator[PendingEntry]:
        if self._spool:
            return chain(chain.from_iterable(self._spool), self._held)
        return iter(self._held)


def _dump(entries: list[PendingEntry]) -> bytes:
    import pickle  # Slow to import, and only large reports need it.

    return pickle.dumps(list(map(astuple, entries)))


def _load(data: bytes) -> list[PendingEntry]:
    import pickle

    return [PendingEntry(*fields) for fields in pickle.loads(data)]


def records_of(entries: Iterable[PendingEntry], source: Source) -> Iterator[Record]:
    record = source.record
    for e in entries:
        if e.carried:
            yield e.carried
        elif e.facts:
            yield record(e.name, e.meaning, e.word, e.locator, e.duration_ms, e.message, **e.facts)
        else:
            yield record(e.name, e.meaning, e.word, e.locator, e.duration_ms, e.message)


def attempt(number: int) -> dict[str, Any]:
    """The facts that mark one attempt of a retried check."""
    return {"configuration": {"attempt": number}}


def counted_attempts(source: Source, name: str, locator: str | None, count: int) -> list[Record]:
    """The records of a check's earlier attempts, of which its report has only the number."""
    return [
        source.record(name, RETRIED, None, locator, None, ONLY_COUNTED, **attempt(number))
        for number in range(1, min(count, MAX_COUNTED_ATTEMPTS) + 1)
    ]


def as_attempt(entry: PendingEntry, number: int) -> PendingEntry:
    return replace(entry, facts=(entry.facts or {}) | attempt(number))


def with_attempts(pending: PendingEntries) -> Iterator[PendingEntry]:
    """Marks the entries of each name that comes again after it first showed trouble."""
    repeats = pending.repeats()
    attempts: dict[str, int] = {}
    for entry in pending:
        name = entry.name
        if repeats and hash(name) in repeats:
            if name in attempts or entry.meaning.outcome not in ("pass", "skip"):
                attempts[name] = attempts.get(name, 0) + 1
                entry = as_attempt(entry, attempts[name])
            else:
                repeats.discard(hash(name))
        yield entry
