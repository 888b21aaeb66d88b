"""The JSON of Jest and of Vitest."""

from collections.abc import Sequence
from functools import partial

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
    as_json,
    entries_of,
    entry,
    miscounts,
    variant,
    whole_run,
    word_counts,
)


def _assertion(test: Json) -> Json:
    stated = {key: value for key, value in test.items() if key not in ("word", "name")}
    usual = {"ancestorTitles": [], "fullName": test["name"], "title": test["name"]}
    return usual | {"status": test["word"], "failureMessages": []} | stated


def _write(is_jest: bool, samples: Sequence[SampleEntry], run: Json) -> str:
    tests, around = entries_of(samples, {"name": "$name", "duration": "$ms"})
    counts, failed = word_counts(tests, around), any(test["word"] == "failed" for test in tests)
    failed |= "died" in around
    files = [{"assertionResults": list(map(_assertion, tests)), "message": "",
              "name": "/build/stock.test.js",
              "status": "failed" if failed else "passed"}]  # fmt: skip
    if "broken" in around:
        heading = "  ● Test suite failed to run\n\n    " * is_jest
        files.append({"assertionResults": [], "message": heading + around["broken"],
                      "name": "/build/db.test.js", "status": "failed"})  # fmt: skip
    failed_suites = failed + ("broken" in around) + around.get("failed_groups", 0)
    totals = {
        "numFailedTestSuites": failed_suites,
        "numFailedTests": counts["failed"],
        "numPassedTests": counts["passed"],
        "numPendingTests": counts["pending"] + counts["skipped"],
        "numTodoTests": counts["todo"],
        "numTotalTestSuites": len(files) + around.get("files_left", 0),
        "numTotalTests": counts.total(),
        "success": not (failed_suites or around),
    }
    if is_jest:
        totals["numRuntimeErrorTestSuites"] = int("broken" in around)
        totals["wasInterrupted"] = "interrupted" in around
    return as_json(totals | {"testResults": files})


def _failed(id: str, rule: str, expected: t.ExpectedRecord, message: str) -> Variant:
    return entry(id, rule, "failed", expected, failureMessages=[message])


def _broken_file(id: str, expected: t.ExpectedRecord, message: str) -> Variant:
    return whole_run(id, expected.quoting(None, "failed"), broken=message)


_WORKER = "A jest worker process (pid=412) was terminated by another process: signal="
_PASSED = entry("passed", r.OWN_WORD, "passed", t.PASSED)
_FAILED = _failed("failed", r.OWN_WORD, t.FAILED, "Error: expected 1, got 2")
_SECOND = t.PASSED.quoting("passed").in_attempt(2)

# fmt: off
DIALECTS = (
    Dialect("jest", "jest", "test", partial(_write, True), fields=TIMED, variants=(
        _PASSED,
        _FAILED,
        entry("pending", r.OWN_WORD, "pending", t.DECLINED),
        entry("todo", r.OWN_WORD, "todo", t.DECLINED),
        entry("failing", r.EXPECTED_FAILURE, "passed", t.EXPECTED_FAILURE, failing=True),
        entry("unknown-status", r.UNKNOWN_WORD, "quarantined", t.UNKNOWN),
        entry("passed-with-failure", r.CONTRADICTION, "passed", t.CONTRADICTORY,
              failureMessages=["Error: no"]),
        _failed("timeout", r.MARKER, t.TIMED_OUT,
                'Error: thrown: "Exceeded timeout of 5000 ms for a test.\nAdd a timeout value."'),
        _failed("hook-broke", r.MARKER, t.SETUP_ERROR,
                "Error: no database\n    at _callCircusHook (jest-circus/build/run.js:281:40)"),
        _failed("mentions-timeout", r.MARKER, t.FAILED, "Error: Exceeded timeout of 5 ms"),
        variant("retry", r.ATTEMPTS, {"word": "passed", "invocations": 2}, t.RETRIED, _SECOND),
        _broken_file("load-error", t.SETUP_ERROR, "Cannot find module './db'"),
        _broken_file("worker-crashed", t.CRASHED, f"{_WORKER}SIGSEGV, exitCode=null."),
        _broken_file("worker-killed", t.TERMINATED, f"{_WORKER}SIGKILL, exitCode=null."),
        whole_run("interrupted", t.CANCELLED, interrupted=True),
        whole_run("bail", t.INCOMPLETE, files_left=1),
        whole_run("coverage-too-low", t.CONTRADICTORY, counted={}),
        *miscounts("failed", "passed"),
        NOTHING,
    )),
    Dialect("jest", "vitest", "test", partial(_write, False), fields=TIMED, variants=(
        _PASSED,
        _FAILED,
        entry("skipped", r.OWN_WORD, "skipped", t.DECLINED),
        entry("still-running", r.BROKEN_RUN, "pending", t.INCOMPLETE),
        _failed("timeout", r.MARKER, t.TIMED_OUT,
                "Error: Test timed out in 5000ms.\nIf this is a long-running test, pass a timeout"),
        variant("retry", r.ATTEMPTS, {"word": "passed", "failureMessages": ["AssertionError: no"]},
                t.FAILED.untimed().in_attempt(1), _SECOND),
        _broken_file("load-error", t.SETUP_ERROR, "Failed to load url ./db"),
        variant("worker-died", r.BROKEN_RUN, {"word": "pending", AROUND: {"died": True}},
                t.INCOMPLETE.quoting("pending"), t.PROCESS_ERROR.of_run().quoting("failed"),
                place="last"),
        whole_run("group-only-counted", t.CONTRADICTORY, failed_groups=1),
    )),
)
