"""TRX, as the logger of `dotnet test` writes it."""

from collections import Counter
from collections.abc import Sequence
from html import escape

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import (
    AROUND,
    NOTHING,
    TIMED,
    Dialect,
    SampleEntry,
    Variant,
    as_xml,
    entries_of,
    variant,
)

_NAMESPACE = "http://microsoft.com/schemas/VisualStudio/TeamTest/2010"


def _result(test: Json, test_id: int, host: str) -> str:
    content = ""
    if "message" in test:
        content = as_xml("Output", as_xml("ErrorInfo", as_xml("Message", escape(test["message"]))))
    if "rows" in test:
        rows = (_result(test | row | {"rows": []}, test_id, host) for row in test["rows"])
        content += as_xml("InnerResults", "".join(rows))
    seconds = test.get("seconds")
    duration = None if seconds is None else f"00:{seconds // 60:02.0f}:{seconds % 60:010.7f}"
    return as_xml("UnitTestResult", content, testId=test_id, testName=test["name"],
                  computerName=host, duration=duration, outcome=test["outcome"])  # fmt: skip


def _write(samples: Sequence[SampleEntry], run: Json) -> str:
    tests, around = entries_of(samples, {"name": "$name", "seconds": "$seconds"})
    counts = Counter(test["outcome"] for test in tests) + Counter(around.get("counted", {}))
    results = "".join(_result(test, place, run["host"]) for place, test in enumerate(tests))
    method = as_xml("TestMethod", className="Shop.Stock")
    definitions = "".join(as_xml("UnitTest", method, id=place) for place in range(len(tests)))
    # A skip counts in the total alone.
    summary = as_xml("Counters", total=counts.total(), passed=counts["Passed"],
                     failed=counts["Failed"], notExecuted=0)  # fmt: skip
    if "error" in around:
        info = as_xml("RunInfo", as_xml("Text", escape(around["error"])), outcome="Error")
        summary += as_xml("RunInfos", info)
    outcome = "Failed" if counts["Failed"] or around else "Completed"
    body = as_xml("Results", f"\n{results}") + as_xml("TestDefinitions", definitions)
    body += as_xml("ResultSummary", summary, outcome=outcome)
    root = as_xml("TestRun", body, name=f"@{run['host']}", xmlns=_NAMESPACE)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{root}'


def _test(
    id: str, rule: str, outcome: str, expected: t.ExpectedRecord, message: str = ""
) -> Variant:
    says = {"outcome": outcome} | ({"message": message} if message else {})
    return variant(id, rule, says, expected.quoting(outcome))


def _run(id: str, expected: t.ExpectedRecord, **around: object) -> Variant:
    return variant(id, r.BROKEN_RUN, {AROUND: around}, expected.of_run(), place="last")


_ROWS = [{"name": "$name (1)", "outcome": "Passed"}, {"name": "$name (2)", "outcome": "Failed"}]

# fmt: off
DIALECTS = (
    Dialect("trx", "plain", "test", _write, fields=TIMED, variants=(
        _test("passed", r.OWN_WORD, "Passed", t.PASSED),
        _test("failed", r.OWN_WORD, "Failed", t.FAILED, "expected 1, got 2"),
        _test("not-executed", r.OWN_WORD, "NotExecuted", t.DECLINED, "later"),
        _test("timeout", r.OWN_WORD, "Timeout", t.TIMED_OUT),
        _test("error", r.OWN_WORD, "Error", t.PROCESS_ERROR),
        _test("not-runnable", r.OWN_WORD, "NotRunnable", t.SETUP_ERROR),
        _test("aborted", r.AMBIGUOUS, "Aborted",
              t.one_of("invocation-error", "timeout", "tool-error")),
        _test("inconclusive", r.GIVING_UP, "Inconclusive", t.GAVE_UP),
        _test("in-progress", r.BROKEN_RUN, "InProgress", t.INCOMPLETE),
        _test("unknown-outcome", r.UNKNOWN_WORD, "Quarantined", t.UNKNOWN),
        _test("xunit-timeout", r.MARKER, "Failed", t.TIMED_OUT,
              "Test execution timed out after 500 milliseconds"),
        _test("mstest-initialize", r.MARKER, "Failed", t.SETUP_ERROR,
              "Initialization method Shop.Stock.Connect threw exception. System.Exception: no."),
        _test("mentions-timeout", r.MARKER, "Failed", t.FAILED,
              "Expected: Test execution timed out after 500 milliseconds"),
        variant("data-rows", r.NO_ENTRY, {"outcome": "Failed", "rows": _ROWS},
                t.PASSED.named("$name (1)").quoting("Passed"),
                t.FAILED.named("$name (2)").quoting("Failed")),
        variant("failure-said-twice", r.NO_ENTRY,
                {"outcome": "Failed", AROUND: {"error": "[xUnit.net 00:00:00.39]   Stock [FAIL]"}},
                t.FAILED.quoting("Failed"), place="last"),
        _run("host-crashed", t.CRASHED,
             error="The active test run was aborted. Reason: Test host process crashed"),
        _run("session-timeout", t.TIMED_OUT,
             error="Aborting test run: test run timeout of 3000 milliseconds exceeded."),
        _run("failed-without-cause", t.CONTRADICTORY, counted={}),
        _run("failure-only-counted", t.CONTRADICTORY, counted={"Failed": 1}),
        _run("test-only-counted", t.INCOMPLETE, counted={"NotExecuted": 1}),
        NOTHING,
    )),
)
