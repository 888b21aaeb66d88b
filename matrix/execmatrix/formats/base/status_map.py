"""A format's table of words, in the form in which its reader looks them up."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Literal, NamedTuple

from execmatrix.contract.classification import UNKNOWN_WORD, Classification
from execmatrix.formats.base.source import StatusRow


class Status(NamedTuple):
    """A word, what a careless reader makes of it, and its meaning alone and with a qualifier."""

    word: str
    naive: Literal["pass", "fail", "skip"]
    alone: Classification | None
    beside: Mapping[str, Classification] = {}


class StatusMap:
    """A status table. `words` is its published form, with rows such as `word (qualifier)`."""

    def __init__(self, *statuses: Status) -> None:
        self._statuses = {status.word: status for status in statuses}
        self.words = [
            StatusRow(
                f"{status.word} ({qualifier})" if qualifier else status.word, meaning, status.naive
            )
            for status in statuses
            for qualifier, meaning in [("", status.alone), *status.beside.items()]
            if meaning
        ]

    def meaning(self, word: str, *qualifiers: str | None) -> Classification:
        """The word's meaning with the first qualifier that refines it. No other word passes."""
        status = self._statuses.get(word)
        if status is None:
            return UNKNOWN_WORD
        for qualifier in qualifiers:
            if qualifier and qualifier in status.beside:
                return status.beside[qualifier]
        return status.alone or UNKNOWN_WORD


class Markers:
    """A tool's fixed messages, each as a label, a pattern for its start, and a meaning.

    `beside` goes into a Status, and `find` gives the qualifier for `StatusMap.meaning`.
    """

    def __init__(self, *rows: tuple[str, str, Classification]) -> None:
        self.rows = rows
        self.beside = {label: meaning for label, _, meaning in rows}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(f"({pattern})" for _, pattern, _ in self.rows))

    def find(self, message: str | None) -> str | None:
        """The label of the first row that fits. Patterns have no capturing groups."""
        found = self._pattern.match(message) if message else None
        return self.rows[found.lastindex - 1][0] if found and found.lastindex else None
