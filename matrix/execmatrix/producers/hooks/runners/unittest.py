"""unittest's words, which are the names of its result's methods."""

from execmatrix.contract.classification import INCOMPLETE, PASSED
from execmatrix.formats.base import markers
from execmatrix.producers.hooks.runners.table import ASSERTION_FAILED, RunnerTable, WordRow

_FAILED = "addFailure addError addSubTest"
_UNCALLED = "its body never ran: a plain TestCase does not run a coroutine or generator"
TABLE = RunnerTable(
    (
        WordRow("addSuccess", "call", PASSED),
        WordRow("addSuccess", "uncalled", markers.SKIPPED, text=_UNCALLED),
        WordRow("addSkip", "", markers.SKIPPED),
        WordRow("addExpectedFailure", "", markers.EXPECTED_FAILURE),
        WordRow("addUnexpectedSuccess", "", markers.FAILED, text="it was expected to fail"),
        WordRow(_FAILED, "call", ASSERTION_FAILED, r"AssertionError\b"),
        WordRow(_FAILED, "call", markers.FAILED),
        WordRow(_FAILED, "", markers.SETUP_BROKE, text="{phase} failed: {message}"),
        WordRow("raised", "", markers.CANCELLED, "KeyboardInterrupt", "the run was interrupted"),
        WordRow("raised", "load", INCOMPLETE, r"SystemExit: 0?\Z", "it exited before its tests"),
        WordRow("raised", "load", markers.SETUP_BROKE, text="no test was started: {message}"),
        WordRow("raised", "", INCOMPLETE, "SystemExit", "it exited between its tests"),
        WordRow("raised", "", markers.BROKE, text="the run ended with {message}"),
    ),
    empty_exits=(5,),
)
