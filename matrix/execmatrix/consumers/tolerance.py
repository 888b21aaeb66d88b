"""Which entry of a policy covers a record, and which entries covered none."""

from collections.abc import Container, Iterable
from datetime import date

from execmatrix.consumers.intake import UNSEEN_CHECKS
from execmatrix.consumers.pattern_index import PatternIndex
from execmatrix.consumers.policy import Toleration
from execmatrix.consumers.pytest_ids import ABOUT_A_MODULE, other_spelling
from execmatrix.contract.records import Record
from execmatrix.contract.vocabulary import Outcome, ReasonCode
from execmatrix.support.secrets import MASK, Masker, mask_urls

# Stands for a mask while texts are compared: a mask that we put into a pattern is no wildcard.
_MASKED = "\ud800"


class _ForSubject:
    """The entries with one outcome, code and subject pattern."""

    __slots__ = ("any_message", "by_message")

    def __init__(self) -> None:
        self.any_message: Toleration | None = None
        self.by_message: PatternIndex[Toleration] | None = None


class Tolerance:
    """`expected` are the names that the baseline expects."""

    def __init__(
        self, entries: Iterable[Toleration], today: date, expected: Container[str] = ()
    ) -> None:
        self._entries = list(entries)
        self._expected = expected
        self._today = today
        self._used: set[int] = set()
        self._indexes: dict[tuple[Outcome, ReasonCode | None], PatternIndex[_ForSubject]] = {}
        self.outcomes = {entry.outcome for entry in self._entries}
        # Of entries that cover the same records, only the first that is in force can be needed.
        distinct: dict[object, Toleration] = {}
        for entry in self._entries:
            key = entry.outcome, entry.code, entry.subject, entry.literal, entry.message
            if key not in distinct or not self._in_force(distinct[key]):
                distinct[key] = entry
        self._index(distinct.values())

    def _index(self, entries: Iterable[Toleration]) -> None:
        masker = Masker()
        groups: dict[object, _ForSubject] = {}
        for entry in entries:
            kind, subject = (entry.outcome, entry.code), entry.subject
            if (group := groups.get((kind, subject, entry.literal))) is None:
                group = groups[kind, subject, entry.literal] = _ForSubject()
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

    def entry_for(self, record: Record) -> tuple[Toleration | None, bool]:
        """The entry that fits and whether it is in force. An expired one is the last resort."""
        fitting = self._fitting(record, record.subject.id)
        if other := other_spelling(record):
            fitting += (e for e in self._fitting(record, other) if not self._is_apart(e, record))
        found, in_force = None, False
        for found in fitting:
            if in_force := self._in_force(found):
                break
        self._used.add(id(found))
        return found, in_force

    def _fitting(self, record: Record, name: str) -> list[Toleration]:
        code, message = record.reason.code, record.reason.message
        found: list[Toleration] = []
        for named in (code,) if code in UNSEEN_CHECKS else (code, None):
            index = self._indexes.get((record.outcome, named))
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
