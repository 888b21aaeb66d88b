"""The records that claims name, gathered once for all claims that share a pattern."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from msgspec import Struct

from execmatrix.consumers.inputs import mismatch
from execmatrix.consumers.pytest_ids import other_spelling
from execmatrix.contract.records import Record
from execmatrix.contract.vocabulary import Kind, Outcome, ReasonCode
from execmatrix.support.patterns import index_of


class CitedResult(Struct, frozen=True, gc=False, rename="camel"):
    """A record that a claim names. `objection` says why it is no evidence."""

    result_id: str
    subject: str
    kind: Kind
    outcome: Outcome
    code: ReasonCode
    objection: str | None


class ResultGroup(Struct):
    """Records that every claim judges group, and the first of them with their places in the run."""

    count: int
    first: list[tuple[int, CitedResult]]


# By kind and assumptions. Those are None for records that are no evidence for any claim.
Tally: TypeAlias = dict[tuple[Kind, tuple[str, ...] | None], ResultGroup]


class ClaimEvidence:
    """An index of the records that claims name.

    Each record is tallied once, under the set of patterns that fit it.
    """

    def __init__(self, patterns: Iterable[str], revision: str | None, limit: int | None) -> None:
        self._index = index_of(patterns)
        self._revision = revision
        self._limit = limit
        self._count = 0
        self._tallies: dict[frozenset[str], Tally] = {}
        self._sets_with: dict[str, list[frozenset[str]]] = defaultdict(list)
        # A name in the other spelling, by the id that it was taken for.
        self._taken_for: dict[str, str] = {}
        self._ids: set[str] = set()
        # What a pattern adds to those before it, by the tally of the last of those.
        self._added: dict[tuple[int, str], Tally] = {}

    def __bool__(self) -> bool:
        return bool(self._index)

    def add(self, record: Record) -> bool:
        """Whether some pattern fits the record."""
        subject = record.subject
        found = self._index.fitting(subject.id)
        if found and found[0] == subject.id:
            self._ids.add(subject.id)
        if other := other_spelling(record):
            self._taken_for[other] = subject.id
            found = [*found, *self._index.fitting(other)]
        if not found:
            return False
        patterns = frozenset(found)
        if (tally := self._tallies.get(patterns)) is None:
            tally = self._tallies[patterns] = {}
            for pattern in patterns:
                self._sets_with[pattern].append(patterns)
        objection = self._objection(record)
        key = subject.kind, None if objection else record.assumptions
        group = tally.get(key) or tally.setdefault(key, ResultGroup(0, []))
        group.count += 1
        self._count += 1
        if self._limit is None or group.count <= self._limit:
            facts = record.result_id, subject.id, subject.kind, record.outcome, record.reason.code
            group.first.append((self._count, CitedResult(*facts, objection)))
        return True

    def _objection(self, record: Record) -> str | None:
        if record.outcome != "pass":
            return "not a pass"
        if record.artifact_status != "real":
            return record.artifact_status
        stale = None if self._revision is None else mismatch(record, self._revision)
        if stale == "edited-tree":
            return "tracked files were edited, so it is not for this revision"
        if stale:
            stated = record.subject.revision
            return f"for revision {stated}" if stated else "no revision"
        return None

    def unmatched(self, patterns: Sequence[str]) -> list[str]:
        """Two names of one claim are two checks, even if one test could be spelled either way."""
        named = dict.fromkeys(patterns)
        return [
            name
            for name in named
            if name not in self._sets_with
            or (name not in self._ids and self._taken_for.get(name) in named)
        ]

    def tally(self, patterns: Sequence[str]) -> Tally:
        """All records that fit one of the patterns. Call it only after the last record.

        The widest patterns come first, so that claims which share them share that work.
        """
        present = {pattern for pattern in patterns if pattern in self._sets_with}
        tallies: list[Tally] = []
        before = set[str]()
        for pattern in sorted(present, key=lambda each: (-len(self._sets_with[each]), each)):
            if (step := (id(tallies[-1]) if tallies else 0, pattern)) not in self._added:
                new = filter(before.isdisjoint, self._sets_with[pattern])
                self._added[step] = self._sum(self._tallies[each] for each in new)
            tallies.append(self._added[step])
            before.add(pattern)
        return self._sum(tallies)

    def _sum(self, tallies: Iterable[Tally]) -> Tally:
        total: Tally = defaultdict(lambda: ResultGroup(0, []))
        for tally in tallies:
            for key, group in tally.items():
                total[key].count += group.count
                total[key].first += group.first
        for group in total.values():
            group.first = sorted(group.first)[: self._limit]
        return total
