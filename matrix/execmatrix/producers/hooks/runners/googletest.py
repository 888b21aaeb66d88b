"""What GoogleTest's words stand for."""

from execmatrix.contract.classification import PASSED
from execmatrix.formats.base import markers
from execmatrix.producers.hooks.runners.table import RunnerTable, WordRow

TABLE = RunnerTable(
    (
        WordRow("OK", "", PASSED),
        WordRow("FAILED", "", markers.FAILED),
        WordRow("SKIPPED", "", markers.SKIPPED),
        WordRow("DISABLED", "", markers.DISABLED),
        WordRow("fixture", "", markers.SETUP_BROKE, "0 tests", "it failed outside its tests"),
        WordRow("fixture", "", markers.SETUP_BROKE, text="{message} failed"),
    )
)
