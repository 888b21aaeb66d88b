"""What PHPUnit's report cannot say."""

from execmatrix.formats.base import markers
from execmatrix.producers.hooks.runners.native import COMMON_ROWS
from execmatrix.producers.hooks.runners.table import RunnerTable, WordRow

TABLE = RunnerTable((WordRow("fatal", "", markers.BROKE), *COMMON_ROWS))
