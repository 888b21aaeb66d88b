"""What CTest's words stand for."""

from execmatrix.contract.classification import PASSED
from execmatrix.formats.base import markers
from execmatrix.producers.hooks.runners.native import COMMON_ROWS
from execmatrix.producers.hooks.runners.table import RunnerTable, WordRow

TABLE = RunnerTable(
    (
        WordRow("Passed", "", PASSED),
        WordRow("Failed", "fixture", markers.SETUP_BROKE),
        WordRow("Failed", "", markers.FAILED),
        WordRow("Timeout", "", markers.TIMED_OUT),
        WordRow("Skipped", "", markers.SKIPPED),
        WordRow("Exception", "", markers.TERMINATED, "Subprocess (?:killed|terminated)|Interrupt"),
        WordRow("Exception", "", markers.CRASHED),
        WordRow("NotRun", "", markers.DISABLED, r"\(Disabled\)"),
        WordRow("NotRun", "", markers.NOT_REACHED, "Failed test dependencies"),
        WordRow("NotRun", "", markers.SETUP_BROKE),
        *COMMON_ROWS,
    )
)
