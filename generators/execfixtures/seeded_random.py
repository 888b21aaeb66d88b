"""Seeded choices that are the same on every Python version, which `random` does not promise."""

import hashlib
from collections.abc import Sequence
from itertools import count
from typing import TypeVar

Item = TypeVar("Item")


class SeededRandom:
    """A seeded source of choices.

    Every choice goes through `number`, so that Hypothesis can take over and shrink a case.
    """

    def __init__(self, seed: int, name: str) -> None:
        self._seed = seed
        self._key = f"{seed}:{name}"
        self._throws = count()

    def number(self, low: int, high: int) -> int:
        """An integer from low to high, both included. Low is the simplest."""
        return low + int(self._hash(), 16) % (high - low + 1)

    def token(self, length: int = 10) -> str:
        """Up to 64 hexadecimal digits that no other call repeats. Tokens are never shrunk."""
        return self._hash()[:length]

    def shared_token(self) -> str:
        """A token that is the same in every case of one run."""
        return SeededRandom(self._seed, "shared").token()

    def pick(self, options: Sequence[Item]) -> Item:
        """One of the options. The first is the simplest."""
        return options[self.number(0, len(options) - 1)]

    def flip(self) -> bool:
        return self.number(0, 1) == 1

    def shuffled(self, items: Sequence[Item]) -> list[Item]:
        remaining = list(items)
        return [remaining.pop(self.number(0, len(remaining) - 1)) for _ in items]

    def _hash(self) -> str:
        return hashlib.sha256(f"{self._key}:{next(self._throws)}".encode()).hexdigest()
