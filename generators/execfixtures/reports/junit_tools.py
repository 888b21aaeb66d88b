"""JUnit XML as other tools write it, with their own markers, status words and files."""

from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import Variant
from execfixtures.reports.junit import (
    DECLARATION,
    case,
    dialect,
    element,
    entries,
    verdict,
    whole_file,
)

NODE_LATE_ERROR = (
    'Error: Test "late" at a.test.js:1:84 generated asynchronous activity after the test ended.'
)
NODE_LOW_COVERAGE = "Error: 50.00% line coverage does not meet threshold of 90%."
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

_BARE = t.PASSED.quoting(None, "testcase")
_LISTED = t.DECLINED.untimed().quoting(None, "testcase", "passed")
_NOT_REACHED = t.exactly("not-reached")
_PLAYWRIGHT_TIMEOUT = "Test timeout of 30000ms exceeded."
_CUCUMBER_TIMEOUT = "function timed out, ensure the promise resolves within 5000 milliseconds"
_CARGO = '<testsuites><testsuite name="test" package="test" id="0">{}</testsuite></testsuites>'
_CARGO_EMPTY = f"\n{DECLARATION}{_CARGO.format('')}"
_DOCTEST_TIMES = '\n<report total_time="1.5" compilation_time="0.5"></report>'


def _signalled(expected: t.ExpectedRecord, signal: str) -> t.ExpectedRecord:
    """A signal that a message names may be kept, but is no field of the format."""
    return expected.stating("signal", None, signal)


def _node_file(id: str, expected: t.ExpectedRecord, ending: str, rule: str = r.MARKER) -> Variant:
    text = (
        f"[Error: test failed] {{ failureType: 'testCodeFailure', cause: 'test failed', {ending} }}"
    )
    return verdict(
        id, expected, text=text, rule=rule, type="testCodeFailure", message="test failed"
    )


def _ctest(
    id: str, expected: t.ExpectedRecord, message: str, status: str = "fail", rule: str = r.MARKER
) -> Variant:
    tag = "failure" if status == "fail" else "skipped"
    entry = {"classname": "$name", "status": status}
    return verdict(id, expected, tag, rule=rule, entry=entry, message=message)


def _last(variant: Variant) -> Variant:
    return variant._replace(place="last")


# fmt: off
_RUNNERS = (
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
        entries("late-exception", r.BROKEN_RUN, f"<!-- {NODE_LATE_ERROR} -->",
                t.PROCESS_ERROR.of_run(), place="last"),
        entries("coverage-too-low", r.BROKEN_RUN, f"<!-- {NODE_LOW_COVERAGE} -->",
                t.BELOW_THRESHOLD.of_run(), place="last"),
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




def _properties(**values: str) -> str:
    listed = (element("property", name=name, value=value) for name, value in values.items())
    return f"<properties>{''.join(listed)}</properties>"


def _paired(status: str, tag: str, expected: t.ExpectedRecord, rule: str = r.MARKER) -> Variant:
    return verdict(f"{status}-{tag}".replace("_", "-"), expected, tag, rule=rule,
                   entry={"status": status})  # fmt: skip


def _ginkgo_ending(id: str, expected: t.ExpectedRecord, reason: str = "") -> Variant:
    stated = _properties(SuiteSucceeded="false", SpecialSuiteFailureReason=reason)
    return entries(id, r.BROKEN_RUN, stated + case(), _BARE, expected.of_run(), place="alone")


def _robot(id: str, expected: t.ExpectedRecord, message: str, rule: str = r.MARKER) -> Variant:
    return verdict(id, expected, rule=rule, type="AssertionError", message=message)


def _summary(
    id: str,
    expected: t.ExpectedRecord,
    result: str,
    timeout: str = "false",
    message: str = "",
    **counts: int,
) -> Variant:
    counts = {"completed": 2, "errors": 0, "failures": 0, "skipped": 0} | counts
    body = "".join(element(name, str(count)) for name, count in counts.items())
    body += element("failureMessage", message)
    xml = f'<failsafe-summary result="{result}" timeout="{timeout}">{body}</failsafe-summary>'
    return whole_file(id, r.BROKEN_RUN, xml, expected.of_run())


def _mypy(id: str, expected: t.ExpectedRecord, counters: str) -> Variant:
    entry = case(element("failure", "a.py:1: error: no", message="mypy produced messages"))
    xml = f'<testsuite {counters} name="mypy" skips="0" tests="1">{entry}</testsuite>'
    return whole_file(id, r.MARKER, xml, expected.quoting("failure"))


# fmt: off
_FRAMEWORKS = (
    dialect(
        "ginkgo",
        _paired("timedout", "failure", t.TIMED_OUT),
        _paired("aborted", "failure", t.FAILED),
        _paired("panicked", "error", t.PROCESS_ERROR),
        _paired("interrupted", "error", t.CANCELLED, r.STOPPED),
        _paired("pending", "skipped", t.DECLINED),
        entries("dry-run", r.EVIDENCE,
                _properties(SuiteSucceeded="true", DryRun="true") + case(status="passed"),
                _LISTED, t.NO_CHECKS.of_run(), place="alone"),
        _ginkgo_ending("suite-timeout", t.TIMED_OUT, "Suite Timeout Elapsed"),
        _ginkgo_ending("suite-interrupted", t.CANCELLED, "Interrupted by User"),
        _ginkgo_ending("suite-failed", t.PROCESS_ERROR,
                       "Detected pending specs and --fail-on-pending is set"),
        _ginkgo_ending("suite-failed-unexplained", t.CONTRADICTORY),
        entries("focused", r.BROKEN_RUN,
                _properties(SuiteSucceeded="true", SuiteHasProgrammaticFocus="true") + case(),
                _BARE, t.INCOMPLETE.of_run(), place="alone"),
    ),
    dialect(
        "behave",
        _paired("hook_error", "error", t.SETUP_ERROR),
        _paired("cleanup_error", "error", t.SETUP_ERROR),
        _paired("undefined", "error", t.PROCESS_ERROR),
        _paired("pending", "error", t.PROCESS_ERROR),
        _paired("untested", "skipped", t.one_of("skip", "invocation-error"), r.AMBIGUOUS),
        verdict("hook-error-as-failed", t.SETUP_ERROR, "error", entry={"status": "failed"},
                message="HOOK-ERROR in before_scenario: OSError: no database"),
        root=None,
    ),
    dialect(
        "playwright",
        verdict("timeout", t.TIMED_OUT, "error", type="Error", message=_PLAYWRIGHT_TIMEOUT),
        verdict("hook-timeout", t.TIMED_OUT, "error", type="Error",
                message='"beforeAll" hook timeout of 30000ms exceeded.'),
        verdict("timeout-in-the-text", t.TIMED_OUT, type="FAILURE", message="a.spec.ts:3:1 slow",
                text=f"  a.spec.ts:3:1 slow\n\n    {_PLAYWRIGHT_TIMEOUT}"),
        entries("expected-failure", r.EXPECTED_FAILURE,
                case(_properties(fail=""), classname="stock.spec.ts"),
                t.EXPECTED_FAILURE.quoting(None, "fail")),
    ),
    dialect(
        "cucumber",
        verdict("timeout", t.TIMED_OUT, type="Error", message=_CUCUMBER_TIMEOUT),
        verdict("timeout-in-the-text", t.TIMED_OUT, text=f"Error: {_CUCUMBER_TIMEOUT}"),
        root=None,
    ),
    dialect(
        "robot",
        _robot("timeout", t.TIMED_OUT, "Test timeout 1 minute 30 seconds exceeded."),
        _robot("suite-setup", t.SETUP_ERROR, "Parent suite setup failed:\nno database"),
        _robot("signal", t.CANCELLED, "Execution terminated by signal", r.STOPPED),
        _robot("not-reached", _NOT_REACHED, "Failure occurred and exit-on-failure mode is in use."),
        root=None,
    ),
    dialect(
        "testng",
        verdict("skip", t.DECLINED, "error", type="org.testng.SkipException"),
        verdict("timeout", t.TIMED_OUT, "error",
                type="org.testng.internal.thread.ThreadTimeoutException"),
        root=None,
    ),
    dialect(
        "googletest",
        verdict("suite-setup", t.SETUP_ERROR.named(None), message="no database",
                entry={"name": "", "classname": "", "status": "run"})._replace(place="last"),
        whole_file("listing", r.EVIDENCE,
                   '<testsuites tests="1" name="AllTests"><testsuite name="Stock" tests="1">'
                   '<testcase name="$name" file="stock.cc" line="5"/></testsuite></testsuites>',
                   _LISTED, t.NO_CHECKS.of_run()),
    ),
    dialect(
        "mypy",
        _mypy("findings", t.FAILED, 'errors="0" failures="1"'),
        _mypy("could-not-check", t.PROCESS_ERROR, 'errors="1" failures="0"'),
        root=None,
    ),
    dialect(
        "cargo-test",
        whole_file("program-without-tests", r.NO_ENTRY,
                   _CARGO.format(case()) + _CARGO_EMPTY + _DOCTEST_TIMES, _BARE),
        whole_file("no-program-has-tests", r.BROKEN_RUN, _CARGO.format("") + _CARGO_EMPTY,
                   t.NO_CHECKS.of_run()),
    ),
    dialect(
        "failsafe",
        _summary("fork-died", t.PROCESS_ERROR, "255", message="The forked VM terminated"),
        _summary("fork-timed-out", t.TIMED_OUT, "null", timeout="true"),
        _summary("failure-only-counted", t.INCOMPLETE, "255", failures=1),
        _summary("no-tests", t.NO_CHECKS, "254", completed=0),
        root=None,
    ),
)


DIALECTS = (*_RUNNERS, *_FRAMEWORKS)
