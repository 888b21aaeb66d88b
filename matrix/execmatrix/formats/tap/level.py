"""One level of a TAP stream: its plan against its test lines, and its subtests' results."""

from collections.abc import Iterator
from itertools import chain, islice

from execmatrix.contract.meaning import (
    CONTRADICTORY,
    INCOMPLETE,
    NO_CHECKS,
    PASSED,
    Meaning,
    one_of,
)
from execmatrix.formats.backlog import Backlog, Entry
from execmatrix.formats.signs import BROKE, EXPECTED_FAILURE, FAILED, SKIPPED
from execmatrix.formats.tap.point import Point, read_point

GROUP_BROKE = one_of("fail", "timeout", "tool-error")
# The types by which node:test says that a parent failed by itself.
_OWN_FAILURES = ("testCodeFailure", "expectedFailure")
_STEP = 2000


class Level:
    """`opener` is the parent's line where that comes first, before a brace.

    The kernel's subtests are `loose`: they need no plan, and a script may print several streams.
    """

    def __init__(self, indent: int, opener: Point | None = None, loose: bool = False) -> None:
        self.indent = indent
        self.opener = opener
        self.loose = loose
        self.entries: list[Entry] = []
        self._earlier: Backlog | None = None
        self.restart()

    def restart(self) -> None:
        self.count = 0
        # Each plan, with the count of test lines before it and its comment.
        self.plans: list[tuple[int, int, str]] = []
        self.planned_in_all = 0
        self.bail_out: str | None = None
        self._turns: set[int] = set()
        self._numbers: set[int] = set()

    def note_number(self, number: int) -> None:
        """For a test line whose number is not its turn."""
        self._turns.add(self.count)
        self._numbers.add(number)

    def forget_numbers(self) -> None:
        self._turns = self._numbers = set()

    def extend(self, entries: Iterator[Entry]) -> None:
        while step := list(islice(entries, _STEP)):
            self.entries += step
            if len(self.entries) > _STEP:
                self.set_aside()

    def set_aside(self) -> None:
        """Subtests wait for their parent's name, however many they are."""
        self._earlier = self._earlier or Backlog()
        self._earlier.add(self.entries)
        self.entries = []

    def take_entries(self) -> Iterator[Entry]:
        entries = chain(self._earlier or (), self.entries)
        self._earlier, self.entries = None, []
        return entries

    def plan_problem(self) -> tuple[Meaning, str] | None:
        if self.bail_out:
            return BROKE, self.bail_out
        if self.loose and self.count >= max(self.planned_in_all, 1):
            return None
        if not self.plans:
            return INCOMPLETE, "there is no plan, so the run may have ended early"
        planned, before, comment = self.plans[0]
        if self.loose:
            planned = self.planned_in_all
        elif len(self.plans) > 1:
            return CONTRADICTORY, "there is more than one plan"
        if self.count != planned:
            meaning = INCOMPLETE if self.count < planned else CONTRADICTORY
            return meaning, f"the plan is {planned}, but the number of test lines is {self.count}"
        if before not in (0, planned):
            return CONTRADICTORY, "the plan stands between test lines"
        if self._turns != self._numbers:
            return CONTRADICTORY, "the test numbers repeat, or are outside the plan"
        return None if planned else (NO_CHECKS, comment or "the plan is 1..0")

    def under(
        self, name: str, parent: Point | None, problem: tuple[Meaning, str] | None
    ) -> Iterator[Entry]:
        """The subtests by their full names, then what only their plan or their parent shows."""
        said = read_point(parent) if parent else None
        own = said[1] if said else PASSED
        explained, shows_skip = problem is not None, False
        for child, meaning, word, locator, duration, message, facts in self.take_entries():
            shows_skip |= meaning.outcome == "skip"
            if meaning.outcome not in ("pass", "skip") and meaning.required:
                explained = True
                meaning = EXPECTED_FAILURE if own is EXPECTED_FAILURE else meaning
            yield f"{name}::{child}", meaning, word, locator, duration, message, facts
        if problem:
            yield name, problem[0], None, None, None, problem[1], None
        if parent is None or said is None or own is PASSED or (own is SKIPPED and shows_skip):
            return
        if own is FAILED and (parent.fields or {}).get("failureType") not in _OWN_FAILURES:
            if explained:
                return
            own = GROUP_BROKE
        yield name, own, said[2], f"line {parent.line}", said[3], said[4], None
