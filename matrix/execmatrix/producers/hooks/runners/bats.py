"""What the words of bats stand for."""

from execmatrix.contract.classification import INCOMPLETE, PASSED
from execmatrix.formats.base import markers
from execmatrix.producers.hooks.runners.native import COMMON_ROWS
from execmatrix.producers.hooks.runners.table import RunnerTable, WordRow

TABLE = RunnerTable(
    (
        WordRow("ok", "", PASSED),
        WordRow("skip", "", markers.SKIPPED),
        WordRow("timeout", "", markers.TIMED_OUT, text="timeout {message}"),
        WordRow("retried", "", markers.RETRIED, text="this attempt was followed by another"),
        WordRow("failed", "", markers.CANCELLED, rf"(?:.*\n)*?{markers.BATS_INTERRUPT}"),
        WordRow("failed", "file", markers.SETUP_BROKE),
        WordRow("failed", "", markers.SETUP_BROKE, markers.BATS_SETUP),
        WordRow("failed", "", markers.FAILED),
        WordRow("focus", "", INCOMPLETE, text="a focused test hides the others"),
        *COMMON_ROWS,
    )
)
