"""The report of Playwright's reporter json."""

from collections.abc import Sequence

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import (
    NOTHING,
    Dialect,
    SampleEntry,
    Variant,
    as_json,
    entries_of,
    miscounts,
    variant,
    whole_run,
    word_counts,
)


def _spec(test: Json) -> Json:
    error = {"error": {"message": f"\x1b[31m{test['error']}\x1b[39m"}} if "error" in test else {}
    results = [
        {"status": status, "duration": test["duration"], "retry": retry, **error}
        for retry, status in enumerate(test["results"])
    ]
    run = {"expectedStatus": test["expected"], "projectName": "firefox", "results": results}
    return {"title": test["name"], "tests": [run | {"status": test["word"]}],
            "file": "stock.spec.ts", "line": 4}  # fmt: skip


def _write(samples: Sequence[SampleEntry], run: Json) -> str:
    usual = {"name": "$name", "duration": "$whole_ms", "expected": "passed"}
    tests, around = entries_of(samples, usual)
    counts = word_counts(tests, around)
    group = {"title": "stock", "specs": list(map(_spec, tests))}
    return as_json({
        "config": {"rootDir": "/build", "forbidOnly": False, "version": run["version"]},
        "suites": [{"title": "stock.spec.ts", "specs": [], "suites": [group]}],
        "errors": [{"message": around["error"]}] if "error" in around else [],
        "stats": {word: counts[word] for word in ("expected", "skipped", "unexpected", "flaky")},
    })  # fmt: skip


def _test(
    id: str, rule: str, status: str, verdict: str, record: t.ExpectedRecord, **more: str
) -> Variant:
    """`status` is that of its one result, and `verdict` that of the test."""
    return variant(id, rule, {"word": verdict, "results": [status], **more}, record.quoting(status))


_FIELDS = {"durationMs": ("$whole_ms",), "tool.id": ("playwright",), "tool.version": ("$version",)}

# fmt: off
DIALECTS = (
    Dialect("playwright", "plain", "test", _write, fields=_FIELDS, always_timed=True, variants=(
        _test("passed", r.OWN_WORD, "passed", "expected", t.PASSED),
        _test("failed", r.OWN_WORD, "failed", "unexpected", t.FAILED, error="expected 1, got 2"),
        _test("skipped", r.OWN_WORD, "skipped", "skipped", t.DECLINED, expected="skipped"),
        _test("timed-out", r.OWN_WORD, "timedOut", "unexpected", t.TIMED_OUT),
        _test("interrupted", r.STOPPED, "interrupted", "skipped", t.CANCELLED),
        _test("did-not-run", r.STOPPED, "skipped", "skipped", t.NOT_REACHED),
        _test("expected-failure", r.EXPECTED_FAILURE, "failed", "expected", t.EXPECTED_FAILURE,
              expected="failed"),
        _test("passed-against-expectation", r.MARKER, "passed", "unexpected", t.FAILED,
              expected="failed"),
        _test("passed-but-unexpected", r.CONTRADICTION, "passed", "unexpected", t.CONTRADICTORY),
        _test("worker-exited", r.MARKER, "failed", "unexpected", t.CRASHED,
              error="Error: worker process exited unexpectedly (code=0, signal=null)"),
        _test("unknown-status", r.UNKNOWN_WORD, "quarantined", "expected", t.UNKNOWN),
        variant("only-listed", r.AMBIGUOUS, {"word": "skipped", "results": []},
                t.NOT_RUN.untimed()),
        variant("retry", r.ATTEMPTS, {"word": "flaky", "results": ["timedOut", "passed"]},
                t.TIMED_OUT.quoting("timedOut").in_attempt(1),
                t.PASSED.quoting("passed").in_attempt(2)),
        whole_run("load-error", t.SETUP_ERROR, error="Error: Cannot find module './db'"),
        whole_run("global-timeout", t.TIMED_OUT,
                  error="Timed out waiting 60s for the test suite to run"),
        *miscounts("unexpected", "expected"),
        NOTHING,
    )),
)
