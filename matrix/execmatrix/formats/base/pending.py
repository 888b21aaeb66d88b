"""Entries that wait for what comes later in their report."""

from collections import Counter
from collections.abc import Iterator
from operator import itemgetter
from typing import IO, Any, TypeAlias

from execmatrix.contract.classification import Classification
from execmatrix.contract.records import Record
from execmatrix.formats.base.source import Source
from execmatrix.support.limits import MIB

# The arguments of Source.record: name, meaning, word, locator, duration, message and facts.
# A plain tuple is built several times as fast as a named one. The fact `carried` is a whole record.
PendingEntry: TypeAlias = tuple[
    str, Classification, str | None, str | None, float | None, str | None, dict[str, Any] | None
]

_MAX_BYTES_HELD = 32 * MIB
_BYTES_OF_ENTRY = 240
# The widest character, and its copy in UTF-8 while it is written out.
_BYTES_OF_CHARACTER = 8
_BYTES_OF_FACTS = 4000


class PendingEntries:
    """Entries in order. Past a bound they wait on disk, so that memory does not grow."""

    def __init__(self) -> None:
        self.size = 0
        self._held: list[PendingEntry] = []
        self._bytes_held = 0
        self._spill: IO[bytes] | None = None
        self._spills = 0
        self._spilled_names: list[int] = []

    def add(self, entries: list[PendingEntry]) -> None:
        self._held += entries
        self.size += len(entries)
        self._bytes_held += (
            _BYTES_OF_ENTRY * len(entries)
            + sum(map(len, map(itemgetter(0), entries)))
            + _BYTES_OF_CHARACTER * sum(map(len, filter(None, map(itemgetter(5), entries))))
            + _BYTES_OF_FACTS * sum(map(bool, map(itemgetter(6), entries)))
        )
        if self._bytes_held > _MAX_BYTES_HELD:
            import pickle
            import tempfile

            self._spill = self._spill or tempfile.TemporaryFile()  # noqa: SIM115
            pickle.dump(self._held, self._spill)
            self._spills += 1
            self._spilled_names += map(hash, map(itemgetter(0), self._held))
            self._held, self._bytes_held = [], 0

    def repeats(self) -> set[int]:
        """The hashes of the names that occur more than once."""
        names = [*self._spilled_names, *map(hash, map(itemgetter(0), self._held))]
        if len(set(names)) == len(names):
            return set()
        return {name for name, count in Counter(names).items() if count > 1}

    def __iter__(self) -> Iterator[PendingEntry]:
        return self._with_spilled(self._spill) if self._spill else iter(self._held)

    def _with_spilled(self, spill: IO[bytes]) -> Iterator[PendingEntry]:
        import pickle

        spill.seek(0)
        for _ in range(self._spills):
            yield from pickle.load(spill)
        yield from self._held

    def __del__(self) -> None:
        if self._spill:
            self._spill.close()


def entry(
    name: str,
    meaning: Classification,
    word: str | None = None,
    locator: str | None = None,
    duration_ms: float | None = None,
    message: str | None = None,
) -> PendingEntry:
    return name, meaning, word, locator, duration_ms, message, None


def records_of(entries: Iterator[PendingEntry], source: Source) -> Iterator[Record]:
    record = source.record
    for name, meaning, word, locator, duration, message, facts in entries:
        if facts is None:
            yield record(name, meaning, word, locator, duration, message)
        else:
            yield facts.get("carried") or record(
                name, meaning, word, locator, duration, message, **facts
            )


def attempt(number: int) -> dict[str, Any]:
    """The facts that mark one attempt of a retried check."""
    return {"configuration": {"attempt": number}}


def with_attempts(backlog: PendingEntries) -> Iterator[PendingEntry]:
    """Marks the entries of each name that comes again after it first showed trouble."""
    repeats = backlog.repeats()
    attempts: dict[str, int] = {}
    for each in backlog:
        name = each[0]
        if repeats and hash(name) in repeats:
            if name in attempts or each[1].outcome not in ("pass", "skip"):
                number = attempts[name] = attempts.get(name, 0) + 1
                each = (*each[:6], (each[6] or {}) | attempt(number))
            else:
                repeats.discard(hash(name))
        yield each
