"""The reader of TAP, which tells the kinds of line in a stream apart."""

import re
from collections.abc import Iterator
from typing import Literal

from execmatrix.contract.classification import CONTRADICTORY, INCOMPLETE, NO_CHECKS, PASSED
from execmatrix.contract.records import Record
from execmatrix.formats.base.lines import line_blocks
from execmatrix.formats.base.markers import (
    BELOW_THRESHOLD,
    BROKE,
    EXPECTED_FAILURE,
    FAILED,
    SKIPPED,
    TO_DO,
    node_run_problem,
)
from execmatrix.formats.base.pending import records_of
from execmatrix.formats.base.source import MAX_RAW_MESSAGE_LENGTH, Format, Source, StatusRow
from execmatrix.formats.base.stray_text import StrayLines
from execmatrix.formats.tap.point import KERNEL_DIRECTIVES, MARKERS, YamlBlock
from execmatrix.formats.tap.tree import GROUP_BROKE, Tree
from execmatrix.formats.tap.writer import WRITER
from execmatrix.support.errors import InputError

MAX_PLAN = 100_000_000

_NAIVE: tuple[Literal["pass", "fail"], ...] = ("pass", "fail")
WORDS = (
    StatusRow("`ok`", PASSED, "pass"),
    StatusRow("`not ok`", FAILED, "fail"),
    StatusRow("`ok # SKIP`, in any letter case", SKIPPED, "pass"),
    StatusRow("`not ok # SKIP`", CONTRADICTORY, "skip"),
    StatusRow("`not ok # TODO`, and the failures among its subtests", EXPECTED_FAILURE, "pass"),
    StatusRow("`ok # TODO`", TO_DO, "pass"),
    StatusRow("`ok # EXPECTED FAILURE` (node), `ok # XFAIL`", EXPECTED_FAILURE, "pass"),
    *(
        StatusRow(f"KTAP, kselftest: `{word} # {directive}`", meaning, naive)
        for directive, meanings in KERNEL_DIRECTIVES.items()
        for word, meaning, naive in zip(("ok", "not ok"), meanings, _NAIVE, strict=True)
    ),
    StatusRow("`not ok` over subtests that show no trouble", GROUP_BROKE, "fail"),
    StatusRow("`Bail out!`", BROKE, "pass"),
    StatusRow("`1..0`, also with `# SKIP`", NO_CHECKS, "pass"),
    StatusRow("no plan, or fewer test lines than planned", INCOMPLETE, "pass"),
    StatusRow("more test lines than planned, wrong numbers, a second plan", CONTRADICTORY, "pass"),
    StatusRow("a stream that ends inside an `ok` line, a block or subtests", INCOMPLETE, "pass"),
    StatusRow(
        "`# fail N`, `# cancelled N` or `# skipped N` that no line shows", CONTRADICTORY, "pass"
    ),
    StatusRow("Test::More: `# Looks like your test exited with`", BROKE, "pass"),
    StatusRow("node:test: `generated asynchronous activity after the test ended`", BROKE, "pass"),
    StatusRow("node:test: `coverage does not meet threshold`", BELOW_THRESHOLD, "pass"),
    *(StatusRow(marker.shown, marker.meaning, "fail") for marker in MARKERS),
)

_POINT = re.compile(r"([ \t]*+)(not\s)?ok(?:\s++(\d{1,18}+)(?!\S))?(?:\s++-(?!\S))?(?:\s++(.*))?$")
_PLAN = re.compile(r"1\.\.(\d++)\s*+(?:#\s*+(.*))?$")
_TOTAL = re.compile(r"(tests|fail|cancelled|skipped) ++(\d++)$")
_VERSION = r"(?i)(K?)TAP version "
# The kernel's console puts the time, and perhaps the thread, before each line.
_STAMP = r"(?:<\d>)?\[ *+\d++\.\d++\](?:\[ *+[TC]\d++\])? ?"
# What is left of one of these at the end of a stream is the start of more results.
_STARTS = ("ok", "not ok", "bail out!", "tap version", "ktap version", "1..")
_MAX_NOTES = 200


class _TapReader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._tree = Tree(source)
        self._yaml: YamlBlock | None = None
        # mocha indents a failure's message and stack, which may quote anything.
        self._in_text = False
        self._totals: dict[str, bool] = {}
        self._totals_precede_plan = False
        self._stray = StrayLines(source)
        self._last_stray = 0
        self._has_version = self._is_stamped = False
        # kselftest puts `# ` before each line of the program that it is running.
        self._in_selftest = False
        self._line = 0

    def read(self) -> Iterator[Record]:
        tree = self._tree
        try:
            for lines, ended in line_blocks(self._source):
                self._lines(lines)
                # A tool that exited 0 has written all that it meant to.
                if not ended and self._source.options.exit_code != 0:
                    self._unended(lines[0])
                yield from records_of(tree.take_entries(), self._source)
        except InputError:
            tree.stopped = True
            tree.end()
            yield from records_of(tree.take_entries(), self._source)
            raise
        if self._yaml or tree.awaits_subtests:
            tree.stop(INCOMPLETE, "the stream ends inside a block")
        self._end()
        yield from records_of(tree.take_entries(), self._source)
        self._stray.check()

    def _lines(self, lines: list[str]) -> None:
        is_point, test_line = _POINT.match, self._tree.test_line
        for position, line in enumerate(lines, self._line + 1):
            if self._is_stamped or (line[:1] in "[<" and self._begins_console(line)):
                line = re.sub(f"^{_STAMP}", "", line)
            if self._yaml:
                is_inside = line.startswith(self._yaml.margin)
                if is_inside or not self._leaves_block(line):
                    if is_inside and self._yaml.ends_with(line):
                        self._yaml = None
                    continue
                self._yaml = None
            if self._in_text:
                if not line or line[0] == " ":
                    self._note(line.strip())
                    continue
                self._in_text = False
            if found := is_point(line):
                margin, is_not, number, text = found.groups("")
                indent = len(margin.expandtabs(4)) if margin else 0
                if number or not indent % 4:
                    test_line(indent, not is_not, number, text.rstrip(), position)
                    continue
            if text := line.strip():
                self._other(line[: line.index(text[0])], text, position)
        self._line += len(lines)

    def _begins_console(self, line: str) -> bool:
        self._is_stamped = bool(re.match(rf"{_STAMP}\s*+(?:K?TAP version \d|# Subtest: )", line))
        return self._is_stamped

    def _leaves_block(self, line: str) -> bool:
        """Whether a line left of a block's margin shows that the block's `...` is missing."""
        point = self._tree.point
        if point is None or point.ok:
            return bool(line.strip())
        # Vitest lets a failure's message run on at the first column.
        found = _POINT.match(line)
        return bool(found and (len(found[1]), found[3]) == (point.indent, str(point.number + 1)))

    def _other(self, margin: str, text: str, line: int) -> None:
        tree, point, indent = self._tree, self._tree.point, len(margin.expandtabs(4))
        if text[0] == "#":
            if not (self._in_selftest and self._nested(text, line)):
                self._comment(text[1:].removeprefix(" "), indent)
        elif text == "---" and point and point.fields is None and indent > point.indent:
            self._yaml = YamlBlock(margin)
            point.fields = self._yaml.fields
        elif indent == 2 and self._awaits_message():
            self._in_text = True
            self._note(text)
        elif plan := _PLAN.match(text):
            self._plan(indent, plan, line)
        elif text[:9].lower() == "bail out!":
            tree.stop(BROKE, text[9:].strip() or "the run bailed out", text[:9])
        elif text == "}":
            tree.close_brace(indent)
        elif version := re.match(_VERSION, text):
            if not indent and tree.has_begun:
                self._end()
                tree.stopped = tree.kernel = self._in_selftest = False
            tree.kernel |= bool(version[1])
            self._has_version = True
        else:
            if text == "{" and point and point.indent == indent:
                tree.brace_is_open = True
            among_tests = tree.awaits_tests or (self._has_version and not tree.has_begun)
            self._stray.add(margin + text, line, among_tests=among_tests)
            self._last_stray = line

    def _awaits_message(self) -> bool:
        """Whether the last line was a bare `not ok`, after which mocha writes its message."""
        point = self._tree.point
        if point is None or point.line < self._last_stray:
            return False
        return not (point.ok or point.indent or point.notes or point.fields)

    def _plan(self, indent: int, plan: re.Match[str], line: int) -> None:
        if len(plan[1]) > len(str(MAX_PLAN)) or int(plan[1]) > MAX_PLAN:
            raise self._source.damaged(f"plans more tests than the limit of {MAX_PLAN:,}", line)
        self._totals_precede_plan = bool(self._totals)
        self._tree.plan(indent, int(plan[1]), plan[2] or "", line)

    def _nested(self, comment: str, line: int) -> bool:
        """Takes a comment that is a line of a kselftest program's own TAP."""
        start = len(comment) - len(re.sub("^(?:# )++", "", comment))
        text, indent = comment[start:], 2 * start
        if (found := _POINT.match(text)) and found[3]:
            indent += len(found[1].expandtabs(4))
            self._tree.test_line(indent, not found[2], found[3], found[4] or "", line)
        elif plan := _PLAN.match(text.lstrip()):
            self._plan(indent + len(text) - len(text.lstrip()), plan, line)
        elif text.startswith("Bail out!"):
            self._tree.bail_out_of_subtests(indent, text, line)
        else:
            return False
        return True

    def _comment(self, text: str, indent: int) -> None:
        if text.startswith("Subtest:"):
            self._tree.headings[indent] = text[8:].strip()
        elif not indent and re.fullmatch(r"selftests: \S++ \S++", text):
            self._in_selftest = self._tree.kernel = True
        elif not indent and (total := _TOTAL.match(text)) and (self._totals or total[1] == "tests"):
            self._totals[total[1]] = bool(total[2].strip("0"))
        elif not indent and text.startswith("Looks like your test exited with "):
            self._tree.stop(BROKE, text)
        elif not indent and (problem := node_run_problem(text)):
            self._tree.add_to_run(problem, text[:MAX_RAW_MESSAGE_LENGTH])
        else:
            self._note(text)

    def _note(self, text: str) -> None:
        if (point := self._tree.point) and not point.ok and text:
            point.notes = point.notes or []
            # Past the bound only the last two lines are kept, since bats puts a marker there.
            del point.notes[_MAX_NOTES:-1]
            point.notes.append(text[: 1000 if point.notes else MAX_RAW_MESSAGE_LENGTH])

    def _unended(self, line: str) -> None:
        point, text = self._tree.point, line.strip().lower()
        if point and point.line == self._line:
            point.ended = False
        elif text and any(whole.startswith(text) for whole in _STARTS):
            self._tree.stop(INCOMPLETE, "the last line is cut off")
        elif point and point.fields is None and line[0] in " \t":
            starts_yaml, starts_subtests = "--".startswith(text), point.text.endswith("{")
            if starts_yaml or starts_subtests:
                self._tree.stop(INCOMPLETE, "the stream ends inside a block")

    def _end(self) -> None:
        tree, totals, self._totals = self._tree, self._totals, {}
        # node:test gives files the numbers of tests, and so does mocha to a hook that failed.
        misnumbers = "cancelled" in totals or (self._totals_precede_plan and totals.get("fail"))
        tree.end(numbers_count=not misnumbers)
        if not tree.shows_failure and (totals.get("fail") or totals.get("cancelled")):
            tree.stop(CONTRADICTORY, "the totals show a failure that no test line shows")
        if not tree.shows_skip and totals.get("skipped"):
            tree.stop(CONTRADICTORY, "the totals show a skipped test that no test line shows")


FORMAT = Format(
    "tap", "TAP", "test", lambda source: _TapReader(source).read(), WORDS, writer=WRITER
)
