"""What cucumber-js's words stand for."""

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
        WordRow("PASSED", "", PASSED),
        WordRow("SKIPPED", "fail-fast", NOT_REACHED, text="the run ended before this scenario"),
        WordRow("SKIPPED", "", markers.SKIPPED),
        WordRow("PENDING", "lenient", markers.SKIPPED, text="a step is pending"),
        WordRow("PENDING", "", markers.FAILED, text="a step is pending"),
        WordRow("UNDEFINED", "", markers.SETUP_BROKE, text="a step has no definition"),
        WordRow("AMBIGUOUS", "", markers.SETUP_BROKE, text="a step has several definitions"),
        WordRow("FAILED", "", markers.TIMED_OUT, r"(?:Error: )?function timed out, ensure "),
        *failure_rows("FAILED"),
        *COMMON_ROWS,
    ),
    relative_name,
)
