"""The tests that every generated report tells of."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple
from uuid import UUID

FAILURE = "expected 42, but got 41"
REASON = "needs a database"
TRACE = "    at Cart.total (cart:17)\n    at CartTest.run (cart_test:5)\n"
TIME = "2030-01-01T12:00:00.123456"


class Entry(NamedTuple):
    """One test. Forty share a group."""

    number: int
    word: str

    @property
    def group(self) -> str:
        return f"Module{self.number // 40}"

    @property
    def name(self) -> str:
        return f"adds_item_{self.number}"

    @property
    def seconds(self) -> float:
        return self.number % 997 / 1000

    @property
    def line(self) -> int:
        return self.number % 40 * 5 + 3

    def uuid(self, purpose: int) -> str:
        return str(UUID(int=purpose << 96 | self.number))

    def choose(self, passed: str, failed: str, skipped: str) -> str:
        return {"pass": passed, "fail": failed, "skip": skipped}[self.word]


def entries(count: int) -> Iterator[Entry]:
    """Mostly passes, with one failure and one skip in fifty."""
    return (Entry(n, {7: "fail", 31: "skip"}.get(n % 50, "pass")) for n in range(count))


def groups(count: int) -> Iterator[tuple[str, list[Entry]]]:
    return ((name, list(tests)) for name, tests in groupby(entries(count), lambda e: e.group))


def totals(count: int) -> tuple[int, int, int]:
    """Passes, failures and skips."""
    words = Counter(entry.word for entry in entries(count))
    return words["pass"], words["fail"], words["skip"]


def with_commas(items: Iterable[str]) -> Iterator[str]:
    return ("," + item if place else item for place, item in enumerate(items))
