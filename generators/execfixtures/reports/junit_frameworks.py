"""JUnit XML from tools that have status words, properties or files of their own."""

from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import Variant
from execfixtures.reports.junit_writing import (
    DECLARATION,
    case,
    dialect,
    element,
    entries,
    verdict,
    whole_file,
)

_BARE = t.PASSED.quoting(None, "testcase")
_LISTED = t.DECLINED.untimed().quoting(None, "testcase", "passed")
_NOT_REACHED = t.exactly("not-reached")
_PLAYWRIGHT_TIMEOUT = "Test timeout of 30000ms exceeded."
_CUCUMBER_TIMEOUT = "function timed out, ensure the promise resolves within 5000 milliseconds"
_CARGO = '<testsuites><testsuite name="test" package="test" id="0">{}</testsuite></testsuites>'
_CARGO_EMPTY = f"\n{DECLARATION}{_CARGO.format('')}"
_DOCTEST_TIMES = '\n<report total_time="1.5" compilation_time="0.5"></report>'


def _properties(**values: str) -> str:
    listed = (element("property", name=name, value=value) for name, value in values.items())
    return f"<properties>{''.join(listed)}</properties>"


def _paired(status: str, tag: str, truth: t.ExpectedRecord, rule: str = r.MARKER) -> Variant:
    return verdict(f"{status}-{tag}".replace("_", "-"), truth, tag, rule=rule,
                   entry={"status": status})  # fmt: skip


def _ginkgo_ending(id: str, truth: t.ExpectedRecord, reason: str = "") -> Variant:
    stated = _properties(SuiteSucceeded="false", SpecialSuiteFailureReason=reason)
    return entries(id, r.BROKEN_RUN, stated + case(), _BARE, truth.of_run(), place="alone")


def _robot(id: str, truth: t.ExpectedRecord, message: str, rule: str = r.MARKER) -> Variant:
    return verdict(id, truth, rule=rule, type="AssertionError", message=message)


def _summary(
    id: str,
    truth: t.ExpectedRecord,
    result: str,
    timeout: str = "false",
    message: str = "",
    **counts: int,
) -> Variant:
    counts = {"completed": 2, "errors": 0, "failures": 0, "skipped": 0} | counts
    body = "".join(element(name, str(count)) for name, count in counts.items())
    body += element("failureMessage", message)
    xml = f'<failsafe-summary result="{result}" timeout="{timeout}">{body}</failsafe-summary>'
    return whole_file(id, r.BROKEN_RUN, xml, truth.of_run())


def _mypy(id: str, truth: t.ExpectedRecord, counters: str) -> Variant:
    entry = case(element("failure", "a.py:1: error: no", message="mypy produced messages"))
    xml = f'<testsuite {counters} name="mypy" skips="0" tests="1">{entry}</testsuite>'
    return whole_file(id, r.MARKER, xml, truth.quoting("failure"))


# fmt: off
DIALECTS = (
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
