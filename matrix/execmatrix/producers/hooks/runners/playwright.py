"""What Playwright's words stand for."""

from execmatrix.contract.classification import PASSED
from execmatrix.formats.base import markers
from execmatrix.producers.hooks.runners.javascript import (
    COMMON_ROWS,
    NOT_REACHED,
    failure_rows,
    relative_name,
)
from execmatrix.producers.hooks.runners.table import RunnerTable, WordRow

TABLE = RunnerTable(
    (
        WordRow("passed", "expected", PASSED),
        WordRow("passed", "", markers.FAILED, text="it was expected to fail, but passed"),
        WordRow("skipped", "expected", markers.SKIPPED),
        WordRow("skipped", "", NOT_REACHED, text="earlier trouble kept this test from running"),
        WordRow("failed", "expected", markers.EXPECTED_FAILURE),
        WordRow("timedOut", "", markers.TIMED_OUT),
        WordRow("failed", "", markers.TIMED_OUT, r'"\w+" hook timeout of \d'),
        WordRow("failed", "", markers.BROKE, r"(?:\w+: )?worker process exited"),
        *failure_rows("failed"),
        WordRow("interrupted", "", markers.CANCELLED, text="Playwright was interrupted"),
        WordRow("timedout", "", markers.TIMED_OUT, text="the global timeout ran out"),
        WordRow("exception", "", markers.TIMED_OUT, r"Timed out waiting [\d.]+s for the "),
        WordRow("exception", "", None, r"Testing stopped early after \d"),
        *COMMON_ROWS,
    ),
    relative_name,
)
