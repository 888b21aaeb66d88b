"""What cargo-nextest's report cannot say."""

from execmatrix.contract.classification import NO_CHECKS
from execmatrix.formats.base import markers
from execmatrix.producers.hooks.runners.native import COMMON_ROWS
from execmatrix.producers.hooks.runners.table import RunnerTable, WordRow

TABLE = RunnerTable(
    (
        WordRow("ignored", "", markers.SKIPPED),
        WordRow("unlisted", "", markers.SKIPPED, text="tests were skipped, and cannot be listed"),
        WordRow("exit", "", NO_CHECKS, "4$", "no test was found"),
        *COMMON_ROWS,
    ),
    empty_exits=(4,),
)
