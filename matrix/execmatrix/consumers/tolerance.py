"""Which entry of a policy covers a record, and which entries covered none."""

from collections.abc import Iterable
from datetime import date

from execmatrix.consumers.intake import UNSEEN_CHECKS
from execmatrix.consumers.pattern_index import PatternIndex
from execmatrix.consumers.policy import Toleration
from execmatrix.contract.records import Record
from execmatrix.support.patterns import matches


class Tolerance:
    def __init__(self, entries: Iterable[Toleration], today: date) -> None:
        self._entries = list(entries)
        self._today = today
        self._used: set[int] = set()
        self._by_subject = PatternIndex[Toleration]()
        self._by_message = PatternIndex[Toleration]()
        self.outcomes = {entry.outcome for entry in self._entries}
        for entry in self._entries:
            if entry.message is not None and entry.subject in (None, "*"):
                self._by_message.add(entry.message, entry)
            else:
                subject = "*" if entry.subject is None else entry.subject
                self._by_subject.add(subject, entry, literal=entry.literal)
        self._has_messages = bool(self._by_message)

    def entry_for(self, record: Record) -> tuple[Toleration | None, bool]:
        """The entry that fits and whether it is in force. An expired one is the last resort."""
        outcome, code, message = record.outcome, record.reason.code, record.reason.message
        candidates = [
            entry
            for entry in self._by_subject.fitting(record.subject.id)
            if entry.message is None or (message is not None and matches(entry.message, message))
        ]
        if message is not None and self._has_messages:
            candidates += self._by_message.fitting(message)
        found, in_force = None, False
        for entry in candidates:
            if entry.outcome == outcome and (
                entry.code == code or (entry.code is None and code not in UNSEEN_CHECKS)
            ):
                found, in_force = entry, entry.expires is None or self._today <= entry.expires
                if in_force:
                    break
        self._used.add(id(found))
        return found, in_force

    def unneeded(self) -> list[Toleration]:
        """The entries of the policy file that no record has needed so far."""
        return [entry for entry in self._entries if entry.reason and id(entry) not in self._used]
