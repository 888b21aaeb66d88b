"""What Gradle's reports cannot say."""

from execmatrix.formats.base import markers
from execmatrix.producers.hooks.runners.table import RunnerTable, WordRow

_REUSED = "these results are an earlier run's: {message}; make the build run its tests again"
TABLE = RunnerTable((WordRow("reused", "", markers.SKIPPED, text=_REUSED),))
