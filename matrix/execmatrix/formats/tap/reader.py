"""Telling the kinds of line in a TAP stream apart."""

import re
from collections.abc import Iterator

from execmatrix.contract.meaning import CONTRADICTORY, INCOMPLETE, NO_CHECKS, PASSED
from execmatrix.contract.records import Record
from execmatrix.formats.backlog import records_of
from execmatrix.formats.lines import line_blocks
from execmatrix.formats.signs import BROKE, EXPECTED_FAILURE, FAILED, SKIPPED, TO_DO
from execmatrix.formats.source import Format, Source, Word
from execmatrix.formats.tap.level import GROUP_BROKE
from execmatrix.formats.tap.point import MARKERS
from execmatrix.formats.tap.tree import Tree
from execmatrix.formats.tap.yaml_block import YamlBlock
from execmatrix.support.errors import InputError

MAX_PLAN = 100_000_000

WORDS = (
    Word("`ok`", PASSED, "pass"),
    Word("`not ok`", FAILED, "fail"),
    Word("`ok # SKIP`, in any letter case", SKIPPED, "pass"),
    Word("`not ok # SKIP`", CONTRADICTORY, "skip"),
    Word("`not ok # TODO`, and the failures among its subtests", EXPECTED_FAILURE, "pass"),
    Word("`ok # TODO`", TO_DO, "pass"),
    Word("`not ok` over subtests that show no trouble", GROUP_BROKE, "fail"),
    Word("`Bail out!`", BROKE, "pass"),
    Word("`1..0`, also with `# SKIP`", NO_CHECKS, "pass"),
    Word("no plan, or fewer test lines than planned", INCOMPLETE, "pass"),
    Word("more test lines than planned, wrong numbers, a second plan", CONTRADICTORY, "pass"),
    Word("a stream that ends inside an `ok` line, a block or subtests", INCOMPLETE, "pass"),
    Word("`# fail N`, `# cancelled N` or `# skipped N` that no line shows", CONTRADICTORY, "pass"),
    Word("Test::More: `# Looks like your test exited with`", BROKE, "pass"),
    *(Word(marker.shown, marker.meaning, "fail") for marker in MARKERS),
)

_POINT = re.compile(r"([ \t]*+)(not\s)?ok(?:\s++(\d{1,18}+)(?!\S))?(?:\s++-(?!\S))?(?:\s++(.*))?$")
_PLAN = re.compile(r"1\.\.(\d++)\s*+(?:#\s*+(.*))?$")
_TOTAL = re.compile(r"(tests|fail|cancelled|skipped) ++(\d++)$")
_MAX_NOTES = 200


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._tree = Tree(source)
        self._yaml: YamlBlock | None = None
        # mocha indents a failure's message and stack, which may quote anything.
        self._in_text = False
        self._totals: dict[str, bool] = {}
        self._line = 0

    def read(self) -> Iterator[Record]:
        tree = self._tree
        try:
            for lines, ended in line_blocks(self._source):
                self._lines(lines)
                # A tool that exited 0 has written all that it meant to.
                if not ended and self._source.options.exit_code != 0:
                    self._unended(lines[0].strip())
                yield from records_of(tree.take_entries(), self._source)
        except InputError:
            tree.stopped = True
            tree.end()
            yield from records_of(tree.take_entries(), self._source)
            raise
        point = tree.point
        if self._yaml or (point and point.line == self._line and point.text.endswith(" {")):
            tree.stop(INCOMPLETE, "the stream ends inside a block")
        self._end()
        yield from records_of(tree.take_entries(), self._source)

    def _lines(self, lines: list[str]) -> None:
        is_point, test_line = _POINT.match, self._tree.test_line
        for position, line in enumerate(lines, self._line + 1):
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
            self._comment(text[1:].removeprefix(" "), indent)
        elif text == "---" and point and point.fields is None and indent > point.indent:
            self._yaml = YamlBlock(margin)
            point.fields = self._yaml.fields
        elif (
            indent == 2 and point and not (point.ok or point.indent or point.notes or point.fields)
        ):
            self._in_text = True
            self._note(text)
        elif plan := _PLAN.match(text):
            if len(plan[1]) > len(str(MAX_PLAN)) or int(plan[1]) > MAX_PLAN:
                raise self._source.damaged(f"plans more tests than the limit of {MAX_PLAN:,}", line)
            tree.plan(indent, int(plan[1]), plan[2] or "", line)
        elif text[:9].lower() == "bail out!":
            tree.stop(BROKE, text[9:].strip() or "the run bailed out", text[:9])
        elif text == "}":
            tree.close_brace(indent)
        elif not indent and text[:12].lower() == "tap version " and tree.has_begun:
            self._end()
            tree.stopped = False

    def _comment(self, text: str, indent: int) -> None:
        if text.startswith("Subtest:"):
            self._tree.headings[indent] = text[8:].strip()
        elif not indent and (total := _TOTAL.match(text)) and (self._totals or total[1] == "tests"):
            self._totals[total[1]] = bool(total[2].strip("0"))
        elif not indent and text.startswith("Looks like your test exited with "):
            self._tree.stop(BROKE, text)
        else:
            self._note(text)

    def _note(self, text: str) -> None:
        if (point := self._tree.point) and not point.ok and text:
            point.notes = point.notes or []
            # Past the bound only the last two lines are kept, since bats puts a marker there.
            del point.notes[_MAX_NOTES:-1]
            point.notes.append(text[:1000])

    def _unended(self, line: str) -> None:
        if (point := self._tree.point) and point.line == self._line:
            point.ended = False
        elif any(whole.startswith(line.lower()) for whole in ("ok", "not ok", "bail out!")):
            self._tree.stop(INCOMPLETE, "the last line is cut off")

    def _end(self) -> None:
        tree, totals, self._totals = self._tree, self._totals, {}
        # node:test and mocha, which write totals, give files and hooks the numbers of tests.
        tree.end(numbers_count=not totals)
        if not tree.shows_failure and (totals.get("fail") or totals.get("cancelled")):
            tree.stop(CONTRADICTORY, "the totals show a failure that no test line shows")
        if not tree.shows_skip and totals.get("skipped"):
            tree.stop(CONTRADICTORY, "the totals show a skipped test that no test line shows")


FORMAT = Format("tap", "TAP", "test", lambda source: _Reader(source).read(), WORDS)
