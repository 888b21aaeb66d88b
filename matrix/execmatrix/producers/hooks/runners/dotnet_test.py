"""What the reports of `dotnet test` cannot say."""

from execmatrix.formats.base import markers
from execmatrix.producers.hooks.runners.native import COMMON_ROWS
from execmatrix.producers.hooks.runners.table import RunnerTable, WordRow

TABLE = RunnerTable(
    (
        WordRow("build", "", markers.SETUP_BROKE),
        WordRow("hang", "", markers.TIMED_OUT),
        *COMMON_ROWS,
    )
)
