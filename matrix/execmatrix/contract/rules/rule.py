"""A rule of the contract."""

from typing import NamedTuple


class Rule(NamedTuple):
    """A rule of the contract.

    The id is permanent, the sentence says what must hold, and the hint how to get there.
    """

    id: str
    sentence: str
    hint: str
