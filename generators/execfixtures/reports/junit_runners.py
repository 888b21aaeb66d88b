"""JUnit XML as other test runners write it, with their fixed markers."""

from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import Variant
from execfixtures.reports.junit_writing import case, dialect, element, entries, verdict

MOCHA_TIMEOUT = 'Timeout of 2000ms exceeded. For async tests and hooks, ensure "done()" is called.'
VITEST_TIMEOUT = "Test timed out in 5000ms."
_JEST_SUITE = {"classname": "Test suite failed to run"}
_JEST_WORKER = "A jest worker process (pid=412) was terminated by another process: signal="
_AFTER_ALL = "Test execution failure: could be caused by test hooks like 'afterAll'."
_GO_MAIN = {"name": "TestMain", "classname": ""}
_GO_SUITE = (
    '<testsuite name="example.com/stock" $counters timestamp="$stamp">'
    '<properties><property name="go.version" value="go$version linux/amd64"/></properties>'
)
_BATS_LINE = "(in test file stock.bats, line 5)\n"
_RISKY = r"PHPUnit\Framework\RiskyTestError"


def _signalled(truth: t.ExpectedRecord, signal: str) -> t.ExpectedRecord:
    """A signal that a message names may be kept, but is no field of the format."""
    return truth.stating("signal", None, signal)


def _node_file(id: str, truth: t.ExpectedRecord, ending: str, rule: str = r.MARKER) -> Variant:
    text = (
        f"[Error: test failed] {{ failureType: 'testCodeFailure', cause: 'test failed', {ending} }}"
    )
    return verdict(id, truth, text=text, rule=rule, type="testCodeFailure", message="test failed")


def _ctest(
    id: str, truth: t.ExpectedRecord, message: str, status: str = "fail", rule: str = r.MARKER
) -> Variant:
    tag = "failure" if status == "fail" else "skipped"
    entry = {"classname": "$name", "status": status}
    return verdict(id, truth, tag, rule=rule, entry=entry, message=message)


def _last(variant: Variant) -> Variant:
    return variant._replace(place="last")


# fmt: off
DIALECTS = (
    dialect(
        "jest",
        verdict("timeout", t.TIMED_OUT,
                text='Error: thrown: "Exceeded timeout of 5000 ms for a test.'),
        verdict("hook-timeout", t.TIMED_OUT,
                text='Error: thrown: "Exceeded timeout of 5000 ms for a hook.'),
        verdict("import-error", t.SETUP_ERROR, "error", "Cannot find module './rates'",
                entry=_JEST_SUITE),
        verdict("worker-crashed", _signalled(t.CRASHED, "SIGSEGV"), "error",
                _JEST_WORKER + "SIGSEGV", entry=_JEST_SUITE),
        verdict("worker-killed", _signalled(t.TERMINATED, "SIGKILL"), "error",
                _JEST_WORKER + "SIGKILL",
                rule=r.STOPPED, entry=_JEST_SUITE),
        _last(verdict("after-all", t.SETUP_ERROR.named(_AFTER_ALL), text="Error: no",
                      entry={"name": _AFTER_ALL})),
        entries("uncounted-to-do", r.EVIDENCE, case(), t.PASSED.quoting(None, "testcase"),
                t.one_of("pass", "skip").of_run(), place="last", tests=-1),
        root="jest tests",
    ),
    dialect(
        "vitest",
        verdict("timeout", t.TIMED_OUT, message=VITEST_TIMEOUT),
        verdict("hook-timeout", t.TIMED_OUT, message="Hook timed out in 5000ms."),
        verdict("import-error", t.SETUP_ERROR, message="Cannot find module",
                entry={"name": "$name.test.js", "classname": "$name.test.js"}),
        entries("before-all", r.MARKER,
                case("<skipped/>", "$name > query") + case(element("failure", message="not up")),
                t.DECLINED.quoting("skipped").named("$name > query"),
                t.SETUP_ERROR.quoting("failure")),
        root="vitest tests",
    ),
    dialect(
        "mocha",
        verdict("timeout", t.TIMED_OUT, text=MOCHA_TIMEOUT),
        verdict("hook-error", t.SETUP_ERROR, text="not up",
                entry={"name": '"before all" hook for "$name"'}),
        root="Mocha Tests",
    ),
    dialect(
        "node",
        verdict("timeout", t.TIMED_OUT, type="testTimeoutFailure",
                message="test timed out after 100ms"),
        verdict("hook-error", t.SETUP_ERROR, type="hookFailed",
                message="failed running before hook"),
        verdict("never-started", t.exactly("cancelled", "planned"), rule=r.STOPPED,
                entry={"time": "0.000000"},
                type="cancelledByParent"),
        verdict("aborted", t.CANCELLED, rule=r.STOPPED, type="testAborted"),
        _node_file("crash", _signalled(t.CRASHED, "SIGSEGV"), "exitCode: null, signal: 'SIGSEGV'"),
        _node_file("killed", _signalled(t.TERMINATED, "SIGKILL"),
                   "exitCode: null, signal: 'SIGKILL'", r.STOPPED),
        _node_file("import-error", t.PROCESS_ERROR.stating("exitCode", None, 1),
                   "exitCode: 1, signal: null"),
        verdict("to-do", t.TO_DO, "skipped", rule=r.EXPECTED_FAILURE, type="todo"),
        entries("failing-to-do", r.EXPECTED_FAILURE,
                case(element("skipped", type="todo") + element("failure", type="testCodeFailure")),
                t.EXPECTED_FAILURE.quoting("skipped", "failure", "todo")),
    ),
    dialect(
        "gotestsum",
        verdict("timeout", t.TIMED_OUT, text="=== RUN   Test\npanic: test timed out after 1s\n",
                message="Failed"),
        verdict("panic", t.CRASHED, text="=== RUN   Test\npanic: runtime error: index\n",
                message="Failed"),
        verdict("killed", _signalled(t.TERMINATED, "SIGKILL"),
                text="=== RUN   Test\nsignal: killed\n",
                rule=r.STOPPED, message="Failed"),
        verdict("logs-a-panic", t.FAILED, text="=== RUN   Test\n    a_test.go:9: panic: none\n",
                message="Failed"),
        _last(verdict("build-error", t.SETUP_ERROR.named("TestMain"),
                      text="FAIL\texample.com/stock [build failed]\n",
                      entry=_GO_MAIN, message="Failed")),
        _last(verdict("test-main", t.PROCESS_ERROR.named("TestMain"), text="FAIL\n", entry=_GO_MAIN,
                      message="Failed")),
        entries("rerun", r.ATTEMPTS, case(element("failure", message="Failed")) + case(),
                t.FAILED.quoting("failure").in_attempt(1),
                t.PASSED.quoting(None, "testcase").in_attempt(2)),
        suite=_GO_SUITE,
    ),
    dialect(
        "ctest",
        _ctest("failed", t.FAILED, "Failed", rule=r.OWN_WORD),
        _ctest("timeout", t.TIMED_OUT, "Timeout"),
        _ctest("segfault", t.CRASHED, "SEGFAULT"),
        _ctest("aborted", t.CRASHED, "Subprocess aborted"),
        _ctest("killed", t.TERMINATED, "Subprocess killed", rule=r.STOPPED),
        _ctest("bad-command", t.exactly("spawn-failed"), "BAD_COMMAND"),
        _ctest("missing-executable", t.exactly("executable-missing"), "Unable to find executable",
               "notrun"),
        _ctest("missing-file", t.exactly("input-missing"), "Required Files Missing", "notrun"),
        _ctest("fixture-failed", t.exactly("not-reached"), "Fixture dependency failed", "notrun"),
        _ctest("skip-code", t.DECLINED, "SKIP_RETURN_CODE=77", "notrun", r.OWN_WORD),
        _ctest("not-run", t.one_of("skip", "invocation-error"), "Insufficient resources", "notrun",
               r.AMBIGUOUS),
        status="run", root=None,
    ),
    dialect(
        "bats",
        verdict("timeout", t.TIMED_OUT, text=_BATS_LINE + "  `sleep 4' failed due to timeout",
                type="failure"),
        verdict("interrupted", t.CANCELLED, text=_BATS_LINE + "Received SIGINT, aborting ...",
                rule=r.STOPPED, type="failure"),
        verdict("setup-error", t.SETUP_ERROR,
                text="(from function `setup' in test file stock.bats, line 1)", type="failure"),
        entries("test-killed", r.BROKEN_RUN,
                case(element("system-out", "bats warning: Executed 2 instead of expected 3 tests")),
                t.PASSED.quoting(None, "testcase"), t.INCOMPLETE.of_run(), place="last"),
    ),
    dialect(
        "surefire",
        verdict("junit4-timeout", t.TIMED_OUT, "error",
                type="org.junit.runners.model.TestTimedOutException"),
        verdict("junit5-timeout", t.TIMED_OUT, "error",
                type="java.util.concurrent.TimeoutException",
                message="slowCall() timed out after 1 second"),
        verdict("throws-a-timeout", t.PROCESS_ERROR, "error",
                type="java.util.concurrent.TimeoutException",
                message="no reply"),
        verdict("long-trace", t.FAILED, text="at org.junit.Assert.fail(Assert.java:89)\n" * 120,
                rule=r.OWN_WORD),
        verdict("class-setup", t.SETUP_ERROR, "error", entry={"classname": "$name"},
                type="java.io.IOException"),
        root=None,
    ),
    dialect(
        "phpunit",
        verdict("timeout", t.TIMED_OUT, "error", "Stock::test\nExecution aborted after 1 second",
                type=_RISKY),
        verdict("risky", t.PROCESS_ERROR, "error",
                "Stock::test\nThis test did not perform any assertions", type=_RISKY),
    ),
    dialect(
        "cargo-nextest",
        verdict("timeout", t.TIMED_OUT, type="test timeout"),
        verdict("abort", _signalled(t.CRASHED, "SIGABRT"), type="test abort",
                message="process aborted with signal 6 (SIGABRT)"),
        verdict("interrupted", _signalled(t.TERMINATED, "SIGINT"), rule=r.STOPPED,
                type="test abort",
                message="process aborted with signal 2 (SIGINT)"),
        root="nextest-run",
    ),
)
