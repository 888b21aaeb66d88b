"""Patterns in which only `*` is special, because test ids hold brackets, and an index of them.

Patterns are paths in a tree: first their fixed start, then their fixed end, then the parts between
stars. A text walks only the branches that it fits, and finds those by looking up its own slices.
"""

from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar


def matches(pattern: str, text: str) -> bool:
    """Whether the whole text fits the pattern. It never backtracks."""
    if "*" not in pattern:
        return pattern == text
    first, *middle, last = pattern.split("*")
    position, end = len(first), len(text) - len(last)
    if position > end or not text.startswith(first) or not text.endswith(last):
        return False
    for part in middle:
        position = text.find(part, position, end)
        if position < 0:
            return False
        position += len(part)
    return True


Value = TypeVar("Value")

# Up to this many parts, searching for each beats looking at every place of the text.
_FEW_PARTS = 48


class _Node(Generic[Value]):
    """The patterns that are alike up to here. `values` belong to those with no further part."""

    __slots__ = ("_head_length", "_lengths", "parts", "values")

    def __init__(self) -> None:
        self.values: list[Value] = []
        self.parts: dict[str, _Node[Value]] = {}
        # The lengths of the parts by their first characters, worked out when first needed.
        self._lengths: dict[str, set[int]] = {}
        self._head_length = 0

    def child(self, part: str) -> "_Node[Value]":
        self._lengths.clear()
        return self.parts.get(part) or self.parts.setdefault(part, _Node())

    def collect(self, text: str, start: int, end: int, found: list[Value]) -> None:
        """Add the values below this node. The first place of a part leaves most for the next."""
        waiting = [(self, start)]
        while waiting:
            node, start = waiting.pop()
            for part, place in node._places(text, start, end):
                child = node.parts[part]
                found += child.values
                if child.parts:
                    waiting.append((child, place + len(part)))

    def _places(self, text: str, start: int, end: int) -> Iterable[tuple[str, int]]:
        parts = self.parts
        if len(parts) <= _FEW_PARTS:
            return [(part, at) for part in parts if (at := text.find(part, start, end)) >= 0]
        if not self._lengths:
            self._head_length = min(map(len, parts))
            for part in parts:
                self._lengths.setdefault(part[: self._head_length], set()).add(len(part))
        head, lengths = self._head_length, self._lengths
        places: dict[str, int] = {}
        for at in [at for at in range(start, end - head + 1) if text[at : at + head] in lengths]:
            for length in lengths[text[at : at + head]]:
                if at + length <= end and (part := text[at : at + length]) in parts:
                    places.setdefault(part, at)
        return places.items()


class PatternIndex(Generic[Value]):
    """Give it each pattern once: every value of a pattern that fits is listed."""

    def __init__(self) -> None:
        self._whole: dict[str, list[Value]] = {}
        # By the start's length, the start, the end's length and the end.
        self._ends: dict[int, dict[str, dict[int, dict[str, _Node[Value]]]]] = {}

    def __bool__(self) -> bool:
        return bool(self._whole or self._ends)

    def add(self, pattern: str, value: Value, *, literal: bool = False) -> None:
        if literal or "*" not in pattern:
            self._whole.setdefault(pattern, []).append(value)
            return
        first, *middle, last = pattern.split("*")
        by_start = self._ends.setdefault(len(first), {}).setdefault(first, {})
        node = by_start.setdefault(len(last), {}).setdefault(last, _Node())
        for part in filter(None, middle):
            node = node.child(part)
        node.values.append(value)

    def fitting(self, text: str) -> Sequence[Value]:
        """The values of a whole name come first."""
        if not self._ends:
            return self._whole.get(text, ())
        found = list(self._whole.get(text, ()))
        for start, by_start in self._ends.items():
            if by_length := by_start.get(text[:start]):
                for length, by_end in by_length.items():
                    end = len(text) - length
                    if start <= end and (node := by_end.get(text[end:])):
                        found += node.values
                        if node.parts:
                            node.collect(text, start, end, found)
        return found


def index_of(patterns: Iterable[str]) -> PatternIndex[str]:
    """An index whose values are the patterns themselves."""
    index = PatternIndex[str]()
    for pattern in dict.fromkeys(patterns):
        index.add(pattern, pattern)
    return index
