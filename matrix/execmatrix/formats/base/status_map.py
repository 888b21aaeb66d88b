"""A format's table of words, in the form in which its reader looks them up."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from execmatrix.contract.classification import UNKNOWN_WORD, Classification
from execmatrix.formats.base.source import StatusRow


class Status(NamedTuple):
    """A word, what a careless reader makes of it, and what it means alone and beside a sign."""

    word: str
    naive: Literal["pass", "fail", "skip"]
    alone: Classification | None
    beside: Mapping[str, Classification] = {}


class StatusMap:
    """`words` is the published table; a row with a sign is written `word (sign)`."""

    def __init__(self, *terms: Status) -> None:
        self._terms = {term.word: term for term in terms}
        self.words = [
            StatusRow(f"{term.word} ({sign})" if sign else term.word, meaning, term.naive)
            for term in terms
            for sign, meaning in [("", term.alone), *term.beside.items()]
            if meaning
        ]

    def meaning(self, word: str, *signs: str | None) -> Classification:
        """What the word means beside the first sign that refines it. No other word is a pass."""
        term = self._terms.get(word)
        if term is None:
            return UNKNOWN_WORD
        for sign in signs:
            if sign and sign in term.beside:
                return term.beside[sign]
        return term.alone or UNKNOWN_WORD
