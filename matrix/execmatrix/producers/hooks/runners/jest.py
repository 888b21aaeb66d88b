"""What Jest's words stand for."""

from execmatrix.contract.classification import PASSED
from execmatrix.formats.base import markers
from execmatrix.producers.hooks.runners.javascript import (
    COMMON_ROWS,
    failure_rows,
    relative_name,
)
from execmatrix.producers.hooks.runners.table import RunnerTable, WordRow

TABLE = RunnerTable(
    (
        WordRow("passed", "", PASSED),
        WordRow("failing", "", markers.EXPECTED_FAILURE),
        WordRow("pending skipped disabled", "", markers.SKIPPED),
        WordRow("todo", "", markers.SKIPPED, text="to do"),
        WordRow("failed", "", markers.TIMED_OUT, r'(?:Error: thrown: ")?Exceeded timeout of \d'),
        WordRow("failed", "file", markers.BROKE, r"A jest worker process |Jest worker "),
        *failure_rows("failed", "hook file"),
        *COMMON_ROWS,
    ),
    relative_name,
)
