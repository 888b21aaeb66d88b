"""Finding the patterns that fit a text, without trying each of them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Generic, TypeVar

from execmatrix.support.patterns import matches

Value = TypeVar("Value")


class PatternIndex(Generic[Value]):
    """Whole names are looked up; patterns are found by their longer fixed end."""

    def __init__(self) -> None:
        self._whole: dict[str, list[Value]] = {}
        # By the length of that end, negative for a suffix, and then by its text.
        self._ends: dict[int, dict[str, list[tuple[str | None, Value]]]] = defaultdict(dict)

    def __bool__(self) -> bool:
        return bool(self._whole or self._ends)

    def add(self, pattern: str, value: Value, *, literal: bool = False) -> None:
        if literal or "*" not in pattern:
            self._whole.setdefault(pattern, []).append(value)
            return
        prefix, *_, suffix = pattern.split("*")
        length, end = (-len(suffix), suffix) if len(suffix) > len(prefix) else (len(prefix), prefix)
        # Most patterns are nothing but that end and a star, and need no second look.
        rest = None if pattern in (f"{end}*", f"*{end}") else pattern
        self._ends[length].setdefault(end, []).append((rest, value))

    def fitting(self, text: str) -> Sequence[Value]:
        found: Sequence[Value] = self._whole.get(text, ())
        for length, by_end in self._ends.items():
            for pattern, value in by_end.get(text[length:] if length < 0 else text[:length], ()):
                if pattern is None or matches(pattern, text):
                    found = [*found, value]
        return found
