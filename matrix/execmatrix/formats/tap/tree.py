"""The tree of a TAP stream's tests, built line by line, and the entries that come of it."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from execmatrix.contract.classification import (
    CONTRADICTORY,
    INCOMPLETE,
    NO_CHECKS,
    PASSED,
    Classification,
    one_of,
)
from execmatrix.formats.base.carry import CARRIER
from execmatrix.formats.base.markers import BROKE, EXPECTED_FAILURE, FAILED, MAX_GROUP_NAME, SKIPPED
from execmatrix.formats.base.pending import PendingEntries, PendingEntry
from execmatrix.formats.base.source import Source
from execmatrix.formats.tap.point import TestPoint, read_point
from execmatrix.formats.tap.writer import record_in
from execmatrix.support.limits import MAX_NESTING
from execmatrix.support.text import shorten

GROUP_BROKE = one_of("fail", "timeout", "tool-error")
# The types by which node:test says that a parent failed by itself.
_OWN_FAILURES = ("testCodeFailure", "expectedFailure")
_STEP = 2000
_RUN = "tap run"
_SCRIPT = r"\.[cm]?[jt]sx?$"


class Level:
    """The tests at one indent.

    `opener` is the parent's line where that comes first, before a brace.
    The kernel's subtests are `loose`: they need no plan, and a script may print several streams.
    """

    def __init__(self, indent: int, opener: TestPoint | None = None, loose: bool = False) -> None:
        self.indent = indent
        self.opener = opener
        self.loose = loose
        self.entries: list[PendingEntry] = []
        self._earlier: PendingEntries | None = None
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

    def extend(self, entries: Iterator[PendingEntry]) -> None:
        while step := list(islice(entries, _STEP)):
            self.entries += step
            if len(self.entries) > _STEP:
                self.set_aside()

    def set_aside(self) -> None:
        """Subtests wait for their parent's name, however many they are."""
        self._earlier = self._earlier or PendingEntries()
        self._earlier.add(self.entries)
        self.entries = []

    def take_entries(self) -> Iterator[PendingEntry]:
        entries = chain(self._earlier or (), self.entries)
        self._earlier, self.entries = None, []
        return entries

    def plan_problem(self) -> tuple[Classification, str] | None:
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
        self, name: str, parent: TestPoint | None, problem: tuple[Classification, str] | None
    ) -> Iterator[PendingEntry]:
        """The subtests by their full names, then what only their plan or their parent shows."""
        said = read_point(parent) if parent else None
        own = said[1] if said else PASSED
        explained, shows_skip = problem is not None, False
        for child in self.take_entries():
            meaning = child.meaning
            shows_skip |= meaning.outcome == "skip"
            if meaning.outcome not in ("pass", "skip") and meaning.required:
                explained = True
                child.meaning = EXPECTED_FAILURE if own is EXPECTED_FAILURE else meaning
            child.name = f"{name}::{child.name}"
            yield child
        if problem:
            yield PendingEntry(name, problem[0], message=problem[1])
        if parent is None or said is None or own is PASSED or (own is SKIPPED and shows_skip):
            return
        if own is FAILED and (parent.fields or {}).get("failureType") not in _OWN_FAILURES:
            if explained:
                return
            own = GROUP_BROKE
        yield PendingEntry(name, own, said[2], f"line {parent.line}", said[3], said[4])


class Tree:
    """The tests read so far. `point` is the last test line, which diagnostics may still follow."""

    def __init__(self, source: Source) -> None:
        self.point: TestPoint | None = None
        # The name in the last `# Subtest:` comment at each indent.
        self.headings: dict[int, str] = {}
        self.shows_failure = self.shows_skip = False
        # A record explains why the stream ends, so unmet plans need none.
        self.stopped = False
        self.kernel = False
        # A brace on a line of its own follows the last test line.
        self.brace_is_open = False
        self._has_braces = False
        self._source = source
        self._levels = [Level(0)]
        self._subtests: Level | None = None

    def take_entries(self) -> Iterator[PendingEntry]:
        for level in self._levels[1:]:
            level.set_aside()
        return self._levels[0].take_entries()

    def test_line(self, indent: int, ok: bool, number: str, text: str, line: int) -> None:
        level, subtests = self._levels[-1], None
        if indent == level.indent:
            self._settle()
        else:
            subtests, level = self._move_to(indent, line)
        level.count += 1
        if number and int(number) != level.count:
            level.note_number(int(number))
        self.point = TestPoint(indent, ok, level.count, text, line, None, None, True, self.kernel)
        self._subtests = subtests

    def plan(self, indent: int, planned: int, comment: str, line: int) -> None:
        level = self._leave_for(indent, line)
        level.plans[1:] = [(planned, level.count, comment)]
        level.planned_in_all += planned

    def bail_out_of_subtests(self, indent: int, message: str, line: int) -> None:
        """One of kselftest's programs gave up, and the run goes on."""
        self._leave_for(indent, line).bail_out = message

    def close_brace(self, indent: int) -> None:
        self.brace_is_open = False
        if self.point and self.point.indent == indent and self.point.text.endswith("{"):
            self._settle()
        closed = not any(each.opener and each.opener.indent == indent for each in self._levels)
        while not closed:
            self._settle()
            level = self._levels.pop()
            closed = level.opener is not None and level.opener.indent == indent
            self._adopt(level, level.opener, closed)

    def stop(self, meaning: Classification, message: str, word: str | None = None) -> None:
        self._settle()
        if not self.stopped:
            self.stopped = True
            self.add_to_run(meaning, message, word)

    def add_to_run(self, meaning: Classification, message: str, word: str | None = None) -> None:
        self._settle()
        self._levels[0].entries.append(PendingEntry(_RUN, meaning, word, message=message))

    def end(self, numbers_count: bool = True) -> None:
        """Ends one stream. Another may follow in the same file."""
        top = self._leave_for(0, 0)
        if not numbers_count:
            top.forget_numbers()
        if problem := top.plan_problem():
            self.stop(*problem)
        top.restart()

    @property
    def has_begun(self) -> bool:
        return bool(self._levels[0].count or self._levels[0].plans or self._levels[1:])

    @property
    def awaits_tests(self) -> bool:
        top = self._levels[0]
        return self.has_begun and not (top.plans and top.count >= top.plans[-1][0])

    @property
    def awaits_subtests(self) -> bool:
        """Whether the last test line has opened a block, rather than ending its name in a brace."""
        point = self.point
        if point is None or self.brace_is_open:
            return self.brace_is_open
        if not point.text.endswith("{"):
            return False
        if self._has_braces or " # " in point.text:
            return True
        # Plain test lines before it show that the tool writes no blocks, and so does exit 0.
        return point.number == 1 and self._source.options.exit_code != 0

    def _leave_for(self, indent: int, line: int) -> Level:
        orphans, level = self._move_to(indent, line)
        if orphans:
            self._adopt(orphans, None)
        return level

    def _move_to(self, indent: int, line: int) -> tuple[Level | None, Level]:
        """The subtests that end at a line with this indent, and that line's own level."""
        point, opener = self.point, None
        opens = point and (self.brace_is_open or point.text.endswith("{"))
        if point and opens and point.indent < indent and not self._subtests:
            opener, self.point, self._has_braces = point, None, True
            if not self.brace_is_open:
                point.text = point.text.removesuffix("{").rstrip()
            self.brace_is_open = False
        self._settle()
        ended = None
        while self._levels[-1].indent > indent:
            if ended:
                self._adopt(ended, None)
            ended = self._levels.pop()
            if ended.opener:
                self._adopt(ended, ended.opener, closed=False)
                ended = None
        if self._levels[-1].indent < indent:
            if len(self._levels) > MAX_NESTING:
                raise self._source.damaged(
                    f"is nested deeper than the limit of {MAX_NESTING}", line
                )
            self._levels.append(Level(indent, opener, self.kernel))
        return ended, self._levels[-1]

    def _settle(self) -> None:
        """Nothing more belongs to the last test line."""
        point, self.point = self.point, None
        if point is None:
            return
        self.brace_is_open = False
        if self._subtests:
            subtests, self._subtests = self._subtests, None
            self._adopt(subtests, point)
            return
        name, meaning, word, duration, message = read_point(point)
        locator, carried = f"line {point.line}", None
        if meaning is not PASSED:
            self.shows_failure |= not point.ok
            self.shows_skip |= meaning is SKIPPED
        if fields := point.fields:
            if CARRIER in fields:
                carried = record_in(point, name, self._source, locator)
            elif meaning is PASSED and fields.get("type") == "suite":
                return  # An empty group of node:test.
            elif self._drop_plan_of_file(point, name) and meaning is PASSED:
                return
        name = name or f"test {point.number}"
        entry = PendingEntry(name, meaning, word, locator, duration, message, None, carried)
        self._levels[-1].entries.append(entry)

    def _drop_plan_of_file(self, point: TestPoint, name: str) -> bool:
        """For a file in which no test ran, node:test writes `1..0` and then a line of its own."""
        plans = self._levels[-1].plans
        if not plans or plans[-1] != (0, point.number - 1, "") or not re.search(_SCRIPT, name):
            return False
        plans.pop()
        return True

    def _adopt(self, subtests: Level, parent: TestPoint | None, closed: bool = True) -> None:
        level = self._levels[-1]
        name, meaning = "", None
        if parent:
            name, meaning, *_ = read_point(parent)
            self.shows_failure |= not parent.ok
            self.shows_skip |= meaning is SKIPPED
        heading = self.headings.pop(subtests.indent - 4, "") or self.headings.get(subtests.indent)
        name = name or heading or f"test {level.count + (parent is None)}"
        name = shorten(name, MAX_GROUP_NAME)
        problem = subtests.plan_problem()
        if (parent is None and not (subtests.loose and subtests.indent > 4)) or not closed:
            problem = INCOMPLETE, "these subtests have no end"
        if self.stopped or (problem and problem[0] is NO_CHECKS and meaning is not PASSED):
            problem = None
        level.extend(subtests.under(name, parent, problem))
