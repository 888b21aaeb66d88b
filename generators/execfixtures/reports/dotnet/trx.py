"""TRX, as the logger of `dotnet test` writes it."""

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
    as_xml,
    entries_of,
    entry,
    miscounts,
    variant,
    whole_run,
    word_counts,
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
                  computerName=host, duration=duration, outcome=test["word"])  # fmt: skip


def _write(samples: Sequence[SampleEntry], run: Json) -> str:
    tests, around = entries_of(samples, {"name": "$name", "seconds": "$seconds"})
    counts = word_counts(tests, around)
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


_ROWS = [{"name": "$name (1)", "word": "Passed"}, {"name": "$name (2)", "word": "Failed"}]

# fmt: off
DIALECTS = (
    Dialect("trx", "plain", "test", _write, fields=TIMED, variants=(
        entry("passed", r.OWN_WORD, "Passed", t.PASSED),
        entry("failed", r.OWN_WORD, "Failed", t.FAILED, message="expected 1, got 2"),
        entry("not-executed", r.OWN_WORD, "NotExecuted", t.DECLINED, message="later"),
        entry("timeout", r.OWN_WORD, "Timeout", t.TIMED_OUT),
        entry("error", r.OWN_WORD, "Error", t.PROCESS_ERROR),
        entry("not-runnable", r.OWN_WORD, "NotRunnable", t.SETUP_ERROR),
        entry("aborted", r.AMBIGUOUS, "Aborted",
              t.one_of("invocation-error", "timeout", "tool-error")),
        entry("inconclusive", r.GIVING_UP, "Inconclusive", t.GAVE_UP),
        entry("in-progress", r.BROKEN_RUN, "InProgress", t.INCOMPLETE),
        entry("unknown-outcome", r.UNKNOWN_WORD, "Quarantined", t.UNKNOWN),
        entry("xunit-timeout", r.MARKER, "Failed", t.TIMED_OUT,
              message="Test execution timed out after 500 milliseconds"),
        entry("mstest-initialize", r.MARKER, "Failed", t.SETUP_ERROR,
              message="Initialization method Shop.Stock.Connect threw exception."),
        entry("mentions-timeout", r.MARKER, "Failed", t.FAILED,
              message="Expected: Test execution timed out after 500 milliseconds"),
        variant("data-rows", r.NO_ENTRY, {"word": "Failed", "rows": _ROWS},
                t.PASSED.named("$name (1)").quoting("Passed"),
                t.FAILED.named("$name (2)").quoting("Failed")),
        variant("failure-said-twice", r.NO_ENTRY,
                {"word": "Failed", AROUND: {"error": "[xUnit.net 00:00:00.39]   Stock [FAIL]"}},
                t.FAILED.quoting("Failed"), place="last"),
        whole_run("host-crashed", t.CRASHED,
                  error="The active test run was aborted. Reason: Test host process crashed"),
        whole_run("session-timeout", t.TIMED_OUT,
                  error="Aborting test run: test run timeout of 3000 milliseconds exceeded."),
        whole_run("failed-without-cause", t.CONTRADICTORY, counted={}),
        *miscounts("Failed", "NotExecuted"),
        NOTHING,
    )),
)
