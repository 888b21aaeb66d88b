"""What Mocha's words stand for."""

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
        WordRow("pass", "", PASSED),
        WordRow("pending", "", markers.SKIPPED),
        WordRow("fail retry", "", markers.TIMED_OUT, markers.MOCHA_TIMEOUT),
        *failure_rows("fail retry"),
        *COMMON_ROWS,
    ),
    relative_name,
)
