"""Robot Framework's statuses, and the fixed texts with which its messages begin."""

from execmatrix.contract.classification import NO_CHECKS, PASSED, exactly
from execmatrix.formats.base import markers
from execmatrix.producers.hooks.runners.table import RunnerTable, WordRow

_UNREACHED = r"(Failure|Error) occurred and exit-on-|Test execution stopped due to a fatal error"
_SKIPPED_ON_FAILURE = "Test failed but |Failed test skipped using "
TABLE = RunnerTable(
    (
        WordRow("PASS", "", PASSED),
        WordRow("SKIP", "", markers.EXPECTED_FAILURE, _SKIPPED_ON_FAILURE),
        WordRow("SKIP", "", markers.SKIPPED),
        WordRow("FAIL", "teardown", markers.SETUP_BROKE),
        WordRow("FAIL", "", markers.TIMED_OUT, r"(Test|Keyword) timeout .{1,80} exceeded\."),
        WordRow("FAIL", "", markers.SETUP_BROKE, r"(Setup|Teardown|Parent suite setup) failed:"),
        WordRow("FAIL", "", markers.SETUP_BROKE, "No keyword with name "),
        WordRow("FAIL", "", exactly("not-reached"), _UNREACHED),
        WordRow("FAIL", "", markers.CANCELLED, "Execution terminated by signal"),
        WordRow("FAIL", "", markers.FAILED),
        WordRow("ERROR", "", markers.SETUP_BROKE),
        WordRow("raised", "", NO_CHECKS, "DataError: Suite .* contains no ", "no test was found"),
        WordRow("raised", "", markers.SETUP_BROKE, "DataError"),
        WordRow("raised", "", markers.CANCELLED, "KeyboardInterrupt|SystemExit"),
        WordRow("raised", "", markers.BROKE),
    ),
    empty_exits=(252,),
)
