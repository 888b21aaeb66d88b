"""pytest's words."""

from execmatrix.contract.classification import CONTRADICTORY, INCOMPLETE, PASSED, exactly, one_of
from execmatrix.formats.base import markers
from execmatrix.formats.junit.pytest_names import subject_id
from execmatrix.producers.hooks.runners.table import ASSERTION_FAILED, RunnerTable, WordRow

# pytest-rerunfailures and pytest-retry have their own words for a failure that is tried again.
_FAILED = "failed rerun retried"
_UNREPORTED = one_of("pass", "fail", "timeout", "tool-error")
TABLE = RunnerTable(
    (
        WordRow("passed", "call", PASSED),
        WordRow("passed", "setup", markers.SKIPPED, text="the test's body was not called"),
        WordRow("unreported", "", _UNREPORTED, text="a plugin kept this attempt's result back"),
        WordRow("xfailed", "", markers.EXPECTED_FAILURE),
        WordRow("skipped", "collect", markers.SKIPPED, text="collection skipped: {message}"),
        WordRow("skipped", "", markers.SKIPPED),
        WordRow(_FAILED, "???", markers.CRASHED),
        WordRow(_FAILED, "", markers.TIMED_OUT, markers.PYTEST_TIMEOUT + r"\Z"),
        WordRow(_FAILED, "call subtest", ASSERTION_FAILED, r"assert |AssertionError\b"),
        WordRow(_FAILED, "call subtest", markers.FAILED),
        WordRow(_FAILED, "", markers.SETUP_BROKE, text="{phase} failed: {message}"),
        WordRow("interrupted", "", markers.CANCELLED, text="pytest was interrupted"),
        WordRow("exit", "", INCOMPLETE, text="pytest.exit was called: {message}"),
        WordRow(
            "internal-error", "", markers.BROKE, text="pytest had an internal error: {message}"
        ),
        WordRow("exception", "", markers.SETUP_BROKE, "UsageError", "pytest was used wrongly"),
        WordRow("exception", "", markers.SETUP_BROKE, "ConftestImportFailure|PluginImportFailure"),
        WordRow("exception", "", markers.CANCELLED, "KeyboardInterrupt", "pytest was interrupted"),
        WordRow("exception", "", markers.BROKE, text="pytest ended with {message}"),
        WordRow("stopped", "", markers.TIMED_OUT, "session-timeout: "),
        WordRow("stopped", "collect", markers.SETUP_BROKE, text="pytest stopped: {message}"),
        WordRow("stopped", "", None, r"stopping after \d+ failures"),
        WordRow("stopped", "", INCOMPLETE, text="pytest stopped: {message}"),
        WordRow("cov-fail-under", "", exactly("threshold-exceeded"), text="coverage is too low"),
        WordRow("testsfailed", "", CONTRADICTORY, text="a plugin failed the run outside any test"),
    ),
    lambda test, start: subject_id(test, str(start.options.get("prefix", ""))),
    empty_exits=(5,),
)
