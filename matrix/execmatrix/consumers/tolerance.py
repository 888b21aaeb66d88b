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
        self.outcomes = {entry.outcome for entry in self._entries} - {"pass"}
        for entry in self._entries:
            if entry.message is not None and entry.subject in (None, "*"):
                self._by_message.add(entry.message, entry)
            else:
                subject = "*" if entry.subject is None else entry.subject
                self._by_subject.add(subject, entry, literal=entry.literal)

    def is_expired(self, entry: Toleration) -> bool:
        return entry.expires is not None and entry.expires < self._today

    def entry_for(self, record: Record) -> Toleration | None:
        """An entry that is in force if there is one, else one that has expired."""
        outcome, code, message = record.outcome, record.reason.code, record.reason.message
        if outcome not in self.outcomes:
            return None
        candidates = self._by_subject.fitting(record.subject.id)
        if message is not None and self._by_message:
            candidates = [*candidates, *self._by_message.fitting(message)]
        expired = None
        for entry in candidates:
            if (
                entry.outcome == outcome
                and (entry.code == code or (entry.code is None and code not in UNSEEN_CHECKS))
                and (
                    entry.message is None
                    or (message is not None and matches(entry.message, message))
                )
            ):
                if not self.is_expired(entry):
                    self._used.add(id(entry))
                    return entry
                expired = entry
        if expired:
            self._used.add(id(expired))
        return expired

    def unneeded(self) -> list[Toleration]:
        """The entries of the policy file that no record has needed so far."""
        return [entry for entry in self._entries if entry.reason and id(entry) not in self._used]
