"""The lookup from a record to the policy entry that tolerates it."""

from collections.abc import Container, Iterable
from datetime import date
from itertools import product
from typing import TypeAlias

from execmatrix.consumers.gate.policy import Toleration
from execmatrix.consumers.inputs import UNSEEN_CHECKS
from execmatrix.consumers.pytest_ids import ABOUT_A_MODULE, other_spelling
from execmatrix.contract.records import Record
from execmatrix.contract.vocabulary import Outcome, ReasonCode
from execmatrix.support.patterns import PatternIndex, index_of
from execmatrix.support.secrets import MASK, Masker, mask_urls

# Stands for a mask while texts are compared: a mask that we put into a pattern is no wildcard.
_MASKED = "\ud800"

# An entry's outcome, code and job pattern.
_Kind: TypeAlias = tuple[Outcome, ReasonCode | None, str | None]


class _SubjectEntries:
    """The entries of one kind and subject pattern."""

    __slots__ = ("any_message", "by_message")

    def __init__(self) -> None:
        self.any_message: Toleration | None = None
        self.by_message: PatternIndex[Toleration] | None = None


class TolerationIndex:
    """A policy's entries, by what they cover. `expected` are the names in the baseline."""

    def __init__(
        self, entries: Iterable[Toleration], today: date, expected: Container[str] = ()
    ) -> None:
        self._entries = list(entries)
        self._expected = expected
        self._today = today
        self._used: set[int] = set()
        self._indexes: dict[_Kind, PatternIndex[_SubjectEntries]] = {}
        self.outcomes = {entry.outcome for entry in self._entries}
        self.job_patterns = {entry.job for entry in self._entries if entry.job}
        self._jobs = index_of(self.job_patterns)
        # Of entries that cover the same records, only the first that is in force can be needed.
        distinct: dict[object, Toleration] = {}
        for entry in self._entries:
            key = entry.outcome, entry.code, entry.subject, entry.literal, entry.message, entry.job
            if key not in distinct or not self._in_force(distinct[key]):
                distinct[key] = entry
        self._index(distinct.values())

    def _index(self, entries: Iterable[Toleration]) -> None:
        masker = Masker()
        groups: dict[object, _SubjectEntries] = {}
        for entry in entries:
            kind, subject = (entry.outcome, entry.code, entry.job), entry.subject
            if (group := groups.get((kind, subject, entry.literal))) is None:
                group = groups[kind, subject, entry.literal] = _SubjectEntries()
                if kind not in self._indexes:
                    self._indexes[kind] = PatternIndex()
                pattern = "*" if subject is None else subject
                self._indexes[kind].add(pattern, group, literal=entry.literal)
            if entry.message is None:
                group.any_message = entry
                continue
            group.by_message = group.by_message or PatternIndex()
            group.by_message.add(entry.message, entry)
            # A pattern may spell out a secret that the record's producer has masked.
            if (masked := masker.mask(entry.message)) != entry.message:
                open_end = "*" if entry.message.endswith("*") else ""
                group.by_message.add(masked.replace(MASK, _MASKED) + open_end, entry)

    def depends_on_job(self, record: Record) -> bool:
        """Whether an entry for some jobs only would cover the record."""
        return bool(self.job_patterns and self._entries_for(record, [*self.job_patterns]))

    def entry_for(self, record: Record, job: str = "") -> tuple[Toleration | None, bool]:
        """The entry that fits and whether it is in force. An expired one is the last resort."""
        found, in_force = None, False
        for found in self._entries_for(record, [None, *(self._jobs.fitting(job) if job else ())]):
            if in_force := self._in_force(found):
                break
        self._used.add(id(found))
        return found, in_force

    def _entries_for(self, record: Record, jobs: list[str | None]) -> list[Toleration]:
        found = self._fitting(record, record.subject.id, jobs)
        if other := other_spelling(record):
            found += (
                e for e in self._fitting(record, other, jobs) if not self._is_apart(e, record)
            )
        return found

    def _fitting(self, record: Record, name: str, jobs: list[str | None]) -> list[Toleration]:
        code, message = record.reason.code, record.reason.message
        found: list[Toleration] = []
        for named, job in product((code,) if code in UNSEEN_CHECKS else (code, None), jobs):
            index = self._indexes.get((record.outcome, named, job))
            for group in () if index is None else index.fitting(name):
                if group.any_message:
                    found.append(group.any_message)
                if message is not None and group.by_message is not None:
                    found += group.by_message.fitting(message)
                    if MASK in (masked := mask_urls(message)):
                        found += group.by_message.fitting(masked.replace(MASK, _MASKED))
        return found

    def _is_apart(self, entry: Toleration, record: Record) -> bool:
        """Whether a baseline's entry in the other spelling is for a module or another check."""
        is_for_module = "::" not in (entry.subject or "") and (entry.reason or "").startswith(
            ABOUT_A_MODULE
        )
        return entry.literal and (is_for_module or record.subject.id in self._expected)

    def _in_force(self, entry: Toleration) -> bool:
        return entry.expires is None or self._today <= entry.expires

    def unneeded(self) -> list[Toleration]:
        """The entries of the policy file that no record has needed so far, fit to be shown."""
        unused = (entry for entry in self._entries if entry.reason and id(entry) not in self._used)
        return [entry.masked() for entry in unused]
