"""What the tables share of the runners whose hooks mostly hand on a report."""

from execmatrix.contract.classification import INCOMPLETE, UNREADABLE
from execmatrix.formats.base import markers
from execmatrix.producers.hooks.runners.table import WordRow

COMMON_ROWS = (
    WordRow("exit", "", markers.SETUP_BROKE, text="no test ran: exit code {message}"),
    WordRow("fail-fast", "", INCOMPLETE, text="{message} may have kept tests from running"),
    WordRow("stopped", "", INCOMPLETE, text="only {message} tests ran"),
    WordRow("no-report", "", UNREADABLE, text="its report was not found (exit code {message})"),
)
