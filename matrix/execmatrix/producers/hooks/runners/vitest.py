"""What Vitest's words stand for."""

from execmatrix.contract.classification import INCOMPLETE, PASSED
from execmatrix.formats.base import markers
from execmatrix.producers.hooks.runners.javascript import (
    COMMON_ROWS,
    failure_rows,
    relative_name,
)
from execmatrix.producers.hooks.runners.table import RunnerTable, WordRow

TABLE = RunnerTable(
    (
        WordRow("pass", "", PASSED),
        WordRow("fails", "", markers.EXPECTED_FAILURE),
        WordRow("skip", "", markers.SKIPPED),
        WordRow("todo", "", markers.SKIPPED, text="to do"),
        WordRow("fail", "", markers.TIMED_OUT, r"(?:\w+: )?" + markers.VITEST_TIMEOUT),
        WordRow(
            "fail",
            "",
            INCOMPLETE,
            r"(?:\w+: )?process\.exit unexpectedly called|.*Unexpected \.only modifier",
        ),
        *failure_rows("fail", "hook suite"),
        *COMMON_ROWS,
    ),
    relative_name,
)
