"""What the tables of the JavaScript runners share."""

import os
from functools import cache
from pathlib import PurePath

from execmatrix.contract.classification import INCOMPLETE, exactly
from execmatrix.formats.base import markers
from execmatrix.producers.hooks.events import StartEvent
from execmatrix.producers.hooks.runners.table import ASSERTION_FAILED, WordRow

NOT_REACHED = exactly("not-reached")
COMMON_ROWS = (
    WordRow("unfocused", "", NOT_REACHED, text="a focused test hid this one"),
    WordRow("only", "", INCOMPLETE, text="a focused test hides the others"),
    WordRow("coverage", "", exactly("threshold-exceeded"), text="coverage is too low"),
    WordRow("unhandled", "", markers.BROKE, text="an error outside the tests: {message}"),
    WordRow("exception", "", markers.SETUP_BROKE),
    WordRow("exit", "", markers.SETUP_BROKE, text="exit code {message} before any test"),
    WordRow("exited", "", INCOMPLETE, text="the process exited in the middle of this file"),
    WordRow("stopped", "", INCOMPLETE, text="the run was cut short: {message}"),
)


def failure_rows(words: str, broken_phases: str = "hook") -> tuple[WordRow, ...]:
    """A failure is the test's own, unless it came about in one of these phases."""
    return (
        WordRow(words, broken_phases, markers.SETUP_BROKE, text="{phase} failed: {message}"),
        WordRow(words, "", ASSERTION_FAILED, r"AssertionError\b|(?:Error: )?(?:expect|assert)[.(]"),
        WordRow(words, "", markers.FAILED),
    )


def relative_name(test: str, _: StartEvent) -> str:
    """`FILE::GROUP::TEST`, with the file as seen from here, so that workspaces stay apart."""
    file, separator, titles = test.partition("::")
    return _relative(file, os.getcwd()) + separator + titles  # noqa: PTH109


@cache
def _relative(file: str, folder: str) -> str:
    path = PurePath(file)
    if path.anchor != PurePath(folder).anchor:  # No path, or one on another drive.
        return file
    return PurePath(os.path.relpath(path, folder)).as_posix()
