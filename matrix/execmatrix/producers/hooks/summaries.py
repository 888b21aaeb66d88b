"""The summary lines of runners that no hook got into, as in a container or under `python -I`.

They name no test, so they are never a pass. They only keep a bad run from ending green.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from execmatrix.producers.hooks.events import Event

# Output without any of these is not looked at.
_SIGNS = (
    b" in ", b"FAILED", b" fail", b"skipped", b" pass", b" pending", b"not found",
    b"No such file", b"No module named", b"No test",
)  # fmt: skip
_COLOUR = re.compile(rb"\x1b\[[0-9;]*m")
_MIN_LINE, _MAX_LINE = 10, 200
_SKIPPED = "summary-skipped"
_SKIP_COUNT = r"\d+(?= skipped| pending)|(?<=skipped=)\d+"
_MAX_SKIPS = 10_000
# An option of the start mark: beside its skips, the summary counts tests that passed.
UNNAMED_PASSES = "unnamed-passes"
_COUNTS = r"(?:\d++ [a-z]++(?: (?!in )[a-z]++)?(?:, )?)*"
_PYTEST = r"(?:=+ )?(?P<said>%s) in [\d.]+s(?: \([\d:]+\))?(?: =+)?"
_PROGRAM = r"(?P<runner>pytest|jest|vitest|mocha|playwright|cucumber-js)"
# The runner, the word for its table, and a whole line. The first row that fits counts.
_ROWS = (
    ("pytest", "summary-failed", _PYTEST % rf"\d+ failed(?:, {_COUNTS})?"),
    ("pytest", "summary-error", _PYTEST % rf"{_COUNTS}\d+ errors?"),
    ("pytest", "empty", _PYTEST % r"no tests ran|\d+ deselected(?:, \d+ warnings?)?"),
    ("pytest", _SKIPPED, _PYTEST % rf"{_COUNTS}\d+ skipped(?:, {_COUNTS})?"),
    ("pytest", "ran", _PYTEST % _COUNTS),
    ("unittest", "summary-error", r"(?P<said>FAILED \((?:skips=\d+, )?errors=\d+.*\))"),
    ("unittest", "summary-failed", r"(?P<said>FAILED \([a-z ]+=\d+.*\))"),
    ("unittest", _SKIPPED, r"(?P<said>OK \(skipped=\d+.*\))"),
    ("unittest", "empty", r"(?P<said>Ran 0 tests) in [\d.]+s"),
    ("unittest", "ran", r"(?P<said>Ran \d+ tests?) in [\d.]+s"),
    ("jest", "summary-failed", r"(?P<said>Tests: +\d+ failed, .*total)"),
    ("jest", "summary-error", r"(?P<said>Test Suites: +\d+ failed, .*total)"),
    ("jest", _SKIPPED, r"(?P<said>Tests: +\d+ skipped, .*total)"),
    ("jest", "empty", r"(?P<said>No tests found), exiting with code \d"),
    ("jest", "ran", r"(?P<said>Tests: +\d+ passed, \d+ total)"),
    ("vitest", "summary-failed", r" +(?P<said>Tests +\d+ failed .*\(\d+\))"),
    ("vitest", "summary-error", r" +(?P<said>Test Files +\d+ failed .*\(\d+\))"),
    ("vitest", _SKIPPED, r" +(?P<said>Tests +(?:\d+ passed \| )?\d+ skipped .*\(\d+\))"),
    ("vitest", "empty", r"(?P<said>No test files found), exiting with code \d"),
    ("vitest", "ran", r" +(?P<said>Tests +\d+ passed .*\(\d+\))"),
    ("mocha", "summary-error", r"  (?P<said>\d+ failing)"),
    ("mocha", _SKIPPED, r"  (?P<said>\d+ pending)"),
    ("mocha", "empty", r"  (?P<said>0 passing) \(\d+m?s?\)"),
    ("mocha", "ran", r"  (?P<said>\d+ passing) \(\d+m?s?\)"),
    ("", "missing", rf"\S*python[\d.]*(?:\.exe)?: (?P<said>No module named {_PROGRAM})"),
    ("", "missing", rf"\S+: (?:(?:line )?\d+: )?(?P<said>{_PROGRAM}: (?:command )?not found)"),
    ("", "missing", rf"make\S*: (?P<said>{_PROGRAM}: No such file or directory)"),
)


class Summaries:
    """Those in the output of one launch."""

    def __init__(self) -> None:
        # By runner and word, the first line's own words.
        self._said: dict[str, dict[str, str]] = {}
        self._skips = Counter[str]()
        self._any_row: re.Pattern[bytes] | None = None

    def listen(self, text: bytes) -> None:
        """Only lines that the text holds with the line breaks at both ends count."""
        if not any(sign in text for sign in _SIGNS):
            return
        if not self._any_row:
            rows = re.sub(r"\?P<\w+>", "?:", "|".join(pattern for *_, pattern in _ROWS))
            self._any_row = re.compile(
                rf"\n(?=.{{{_MIN_LINE},{_MAX_LINE}}}\n)({rows})\r?(?=\n)".encode()
            )
        for line in self._any_row.findall(_COLOUR.sub(b"", text)):
            for runner, word, pattern in _ROWS:
                if found := re.fullmatch(pattern, line.decode(errors="replace")):
                    words = self._said.setdefault(runner or found["runner"], {})
                    words.setdefault(word, found["said"])
                    if word == _SKIPPED:
                        self._skips[runner] += _number(_SKIP_COUNT, found["said"])
                    break

    def runs(self) -> "Iterator[list[Event]]":
        """The events of each runner that showed trouble."""
        # Any program may call something pending, so Mocha's line counts only beside its first.
        if not self._said.get("mocha", {}).keys() & {"ran", "empty"}:
            self._said.get("mocha", {}).pop(_SKIPPED, None)
        ran = {runner for runner, words in self._said.items() if words.keys() & {"ran", _SKIPPED}}
        for runner, words in self._said.items():
            from execmatrix.producers.hooks import events  # Slow to import.

            telling = ["summary-failed", "summary-error"]
            # A script may try several ways to start Python's runners, or several targets.
            telling += [] if ran & {"pytest", "unittest"} else ["missing"]
            telling += [] if ran else ["empty"]
            said = words.get(_SKIPPED, "")
            skips = _number(_SKIP_COUNT, said)
            if word := next((word for word in telling if word in words), None):
                errors = [events.ErrorEvent(word, message=words[word])] if word != "empty" else []
                yield [events.StartEvent(runner), *errors, events.EndEvent()]
            elif skips:
                options: dict[str, str | bool] = {UNNAMED_PASSES: _has_passes(words, skips)}
                start = events.StartEvent(runner, options=options)
                # One for each, so that a baseline notices one more.
                skip = events.ResultEvent("", _SKIPPED, message=said)
                yield [start, *[skip] * min(self._skips[runner], _MAX_SKIPS), events.EndEvent()]


def _has_passes(words: dict[str, str], skips: int) -> bool:
    said = " ".join(words.values())
    return _number(r"[1-9]\d*(?= pass)", said) > 0 or _number(r"(?<=Ran )\d+", said) > skips > 0


def _number(pattern: str, text: str) -> int:
    return int(found[0]) if (found := re.search(pattern, text)) else 0
