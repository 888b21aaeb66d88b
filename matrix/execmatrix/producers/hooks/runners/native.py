"""What the tables share of the runners whose hooks mostly hand on a report."""

from execmatrix.contract.classification import (
    EXIT_ZERO_MEANS_PASS,
    INCOMPLETE,
    PASSED,
    UNREADABLE,
    exactly,
)
from execmatrix.formats.base import markers
from execmatrix.producers.hooks.runners.table import WordRow

ASSUMED_PASS = exactly("check-passed", assumptions=(EXIT_ZERO_MEANS_PASS,))
COMMON_ROWS = (
    # From the totals in the check's output.
    WordRow("some-passed", "", PASSED),
    WordRow("some-failed", "", markers.FAILED),
    WordRow("some-skipped", "", markers.SKIPPED),
    WordRow("some-timed-out", "", markers.TIMED_OUT),
    WordRow("some-retried", "", markers.RETRIED),
    WordRow("some-unreached", "", INCOMPLETE),
    WordRow("exited-zero", "", ASSUMED_PASS),
    WordRow("not-built", "", markers.SETUP_BROKE),
    WordRow("aborted", "", markers.BROKE),
    WordRow("exit", "", markers.SETUP_BROKE, text="no test ran: exit code {message}"),
    WordRow("fail-fast", "", INCOMPLETE, text="{message} may have kept tests from running"),
    WordRow("stopped", "", INCOMPLETE, text="only {message} tests ran"),
    WordRow("no-report", "", UNREADABLE, text="its report was not found (exit code {message})"),
)
