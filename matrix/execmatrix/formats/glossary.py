"""A format's table of words, in the form in which its reader looks them up."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from execmatrix.contract.meaning import UNKNOWN_WORD, Meaning
from execmatrix.formats.source import Word


class Term(NamedTuple):
    """A word, what a careless reader makes of it, and what it means alone and beside a sign."""

    word: str
    naive: Literal["pass", "fail", "skip"]
    alone: Meaning | None
    beside: Mapping[str, Meaning] = {}


class Glossary:
    """`words` is the published table; a row with a sign is written `word (sign)`."""

    def __init__(self, *terms: Term) -> None:
        self._terms = {term.word: term for term in terms}
        self.words = [
            Word(f"{term.word} ({sign})" if sign else term.word, meaning, term.naive)
            for term in terms
            for sign, meaning in [("", term.alone), *term.beside.items()]
            if meaning
        ]

    def meaning(self, word: str, *signs: str | None) -> Meaning:
        """What the word means beside the first sign that refines it. No other word is a pass."""
        term = self._terms.get(word)
        if term is None:
            return UNKNOWN_WORD
        for sign in signs:
            if sign and sign in term.beside:
                return term.beside[sign]
        return term.alone or UNKNOWN_WORD
