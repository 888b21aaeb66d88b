"""The form of a table of a runner's words. A word that is not listed is never a pass."""

import re
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

from execmatrix.contract.classification import (
    INCOMPLETE,
    UNKNOWN_WORD,
    Classification,
    exactly,
    one_of,
)
from execmatrix.formats.base.markers import FAILED, SKIPPED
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
    # Its results are whole jobs, as tox's are, and no tests.
    runs_jobs: bool = False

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


_UNHOOKED = "no hook got into this runner, which printed: {message}"
_COMMON = (
    WordRow("summary-failed", "", FAILED, text=_UNHOOKED),
    WordRow("summary-error", "", one_of("fail", "tool-error"), text=_UNHOOKED),
    WordRow("summary-skipped", "", SKIPPED, text=_UNHOOKED),
    WordRow("missing", "", exactly("executable-missing")),
    WordRow("listener-error", "", INCOMPLETE, text="our listener broke: {message}"),
    WordRow("", "", UNKNOWN_WORD, text="the runner's word is {word}"),
)


def table_of(runner: str) -> RunnerTable:
    """`TABLE` of the module named after the runner, as `go_test` is after "go test"."""
    module = f"{__package__}.{re.sub('[^a-z0-9]+', '_', runner.lower())}"
    table = getattr(import_module(module), "TABLE", None) if find_spec(module) else None
    return table or RunnerTable()
