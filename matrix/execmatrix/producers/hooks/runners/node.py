"""What node:test's words stand for."""

from execmatrix.contract.classification import EXIT_ZERO_MEANS_PASS, PASSED, exactly
from execmatrix.formats.base import markers
from execmatrix.producers.hooks.runners.javascript import (
    COMMON_ROWS,
    failure_rows,
)
from execmatrix.producers.hooks.runners.table import RunnerTable, WordRow

_SCRIPT_PASSED = exactly("check-passed", assumptions=(EXIT_ZERO_MEANS_PASS,))
_FAILED = (
    "testCodeFailure uncaughtException unhandledRejection expectedFailure "
    "multipleCallbackInvocations callbackAndPromisePresent"
)

# The ids name no file, like those from Node's TAP, which stored baselines hold.
TABLE = RunnerTable(
    (
        WordRow("pass", "", PASSED),
        WordRow("script", "filtered", markers.SKIPPED, text="a script has no test to select"),
        WordRow("script", "", _SCRIPT_PASSED),
        WordRow("skip", "", markers.SKIPPED),
        WordRow("todo", "", markers.TO_DO),
        WordRow("expectFailure", "", markers.EXPECTED_FAILURE),
        WordRow("", "todo", markers.EXPECTED_FAILURE),
        WordRow("testTimeoutFailure", "", markers.TIMED_OUT),
        WordRow("hookFailed", "", markers.SETUP_BROKE, text="hook failed: {message}"),
        WordRow("cancelledByParent testAborted parentAlreadyFinished", "", markers.CANCELLED),
        WordRow("signal", "", markers.CRASHED, markers.CRASH_SIGNAL),
        WordRow("signal", "", markers.TERMINATED),
        WordRow("started", "", markers.BROKE, text="the process died in the middle of this file"),
        WordRow(_FAILED, "file", markers.BROKE),
        *failure_rows(_FAILED, "suite"),
        *COMMON_ROWS,
    )
)
