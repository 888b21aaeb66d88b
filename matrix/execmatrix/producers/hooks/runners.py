"""What each hooked runner's words stand for. A word that is not listed is never a pass."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from execmatrix.contract.classification import (
    CONTRADICTORY,
    INCOMPLETE,
    PASSED,
    UNKNOWN_WORD,
    Classification,
    exactly,
    one_of,
)
from execmatrix.formats.base import markers
from execmatrix.formats.junit.pytest_names import subject_id
from execmatrix.producers.hooks.events import StartEvent

ASSERTION_FAILED = exactly("assertion-failed")


class WordRow(NamedTuple):
    """The meaning of some words, in some phases and before some messages; empty stands for any.

    Without a meaning the word is the runner's stop after too many failures, which needs no record
    beyond those of the tests that it did not reach.
    """

    words: str
    phases: str
    meaning: Classification | None
    pattern: str = ""
    text: str = "{message}"


class RunnerTable(NamedTuple):
    """All that is known of one runner. Of its rows, the first that fits counts."""

    rows: Sequence[WordRow] = ()
    # The subject's id for a test as the listener names it.
    subject: Callable[[str, StartEvent], str] = lambda test, _: test
    # Exit codes that say no more than that there was nothing to run.
    empty_exits: tuple[int, ...] = ()

    def rows_for(self, word: str, phase: str | None) -> list[WordRow]:
        """Those that may fit, whatever the message. The last one always does."""
        return [
            row
            for row in (*self.rows, *_COMMON)
            if (not row.words or word in row.words.split())
            and (not row.phases or phase in row.phases.split())
        ]


def fitting_row(rows: list[WordRow], message: str) -> WordRow:
    for row in rows:
        if not row.pattern or re.match(row.pattern, message):
            break
    return row


_COMMON = (
    WordRow("listener-error", "", INCOMPLETE, text="our listener broke: {message}"),
    WordRow("", "", UNKNOWN_WORD, text="the runner's word is {word}"),
)

# pytest-rerunfailures and pytest-retry have their own words for a failure that is tried again.
_FAILED = "failed rerun retried"
_UNREPORTED = one_of("pass", "fail", "timeout", "tool-error")
_PYTEST = RunnerTable(
    (
        WordRow("passed", "call", PASSED),
        WordRow("passed", "setup", markers.SKIPPED, text="the test's body was not called"),
        WordRow("unreported", "", _UNREPORTED, text="a plugin kept this attempt's result back"),
        WordRow("xfailed", "", markers.EXPECTED_FAILURE),
        WordRow("skipped", "collect", markers.SKIPPED, text="collection skipped: {message}"),
        WordRow("skipped", "", markers.SKIPPED),
        WordRow(_FAILED, "???", markers.CRASHED),
        WordRow(_FAILED, "", markers.TIMED_OUT, markers.PYTEST_TIMEOUT + r"\Z"),
        WordRow(_FAILED, "call subtest", ASSERTION_FAILED, r"assert |AssertionError\b"),
        WordRow(_FAILED, "call subtest", markers.FAILED),
        WordRow(_FAILED, "", markers.SETUP_BROKE, text="{phase} failed: {message}"),
        WordRow("interrupted", "", markers.CANCELLED, text="pytest was interrupted"),
        WordRow("exit", "", INCOMPLETE, text="pytest.exit was called: {message}"),
        WordRow(
            "internal-error", "", markers.BROKE, text="pytest had an internal error: {message}"
        ),
        WordRow("exception", "", markers.SETUP_BROKE, "UsageError", "pytest was used wrongly"),
        WordRow("exception", "", markers.SETUP_BROKE, "ConftestImportFailure|PluginImportFailure"),
        WordRow("exception", "", markers.CANCELLED, "KeyboardInterrupt", "pytest was interrupted"),
        WordRow("exception", "", markers.BROKE, text="pytest ended with {message}"),
        WordRow("stopped", "", markers.TIMED_OUT, "session-timeout: "),
        WordRow("stopped", "collect", markers.SETUP_BROKE, text="pytest stopped: {message}"),
        WordRow("stopped", "", None, r"stopping after \d+ failures"),
        WordRow("stopped", "", INCOMPLETE, text="pytest stopped: {message}"),
        WordRow("cov-fail-under", "", exactly("threshold-exceeded"), text="coverage is too low"),
        WordRow("testsfailed", "", CONTRADICTORY, text="a plugin failed the run outside any test"),
    ),
    lambda test, start: subject_id(test, str(start.options.get("prefix", ""))),
    empty_exits=(5,),
)

RUNNERS: Mapping[str, RunnerTable] = {"pytest": _PYTEST}
