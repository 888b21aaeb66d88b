"""CTRF reports."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import (
    AROUND,
    NOTHING,
    Dialect,
    SampleEntry,
    Variant,
    as_json,
    entries_of,
    variant,
)

_GENERIC_FAILURE = t.one_of("fail", "tool-error", "timeout", "invocation-error")
_STATUSES = ("passed", "failed", "skipped", "pending", "other")


def _write(tool: str, samples: Sequence[SampleEntry], run: Json) -> str:
    tests, hidden = entries_of(samples, {"name": "$name", "duration": "$whole_ms"})
    counts = Counter(test["status"] for test in tests) + Counter(hidden)
    summary = {"tests": len(tests) + sum(hidden.values())} | {s: counts[s] for s in _STATUSES}
    results = {
        "tool": {"name": tool, "version": run["version"]},
        "summary": summary | {"start": 1_704_067_200_000, "stop": 1_714_167_200_000},
        "tests": tests,
        "environment": {"extra": {"host": run["host"]}},
    }
    return as_json({"reportFormat": "CTRF", "specVersion": "0.0.0", "results": results})


def _test(
    id: str, rule: str, status: str, expected: t.ExpectedRecord, raw: str = "", **more: object
) -> Variant:
    says = {"status": status} | ({"rawStatus": raw} if raw else {}) | more
    return variant(id, rule, says, expected.quoting(status, *filter(None, [raw])))


def _dialect(id: str, tool: str, *variants: Variant) -> Dialect:
    fields = {"durationMs": ("$whole_ms",), "tool.id": (tool,), "tool.version": ("$version",)}
    passed = _test("passed", r.OWN_WORD, "passed", t.PASSED)
    write = partial(_write, tool)
    return Dialect("ctrf", id, "test", write, (passed, *variants), fields, always_timed=True)


_UNSUPPORTED = t.exactly("capability-unavailable")
# A status, a rawStatus, and what they mean together.
_REFINED = (
    ("passed", "passed", t.PASSED), ("passed", "skipped", t.CONTRADICTORY),
    ("passed", "timedOut", t.CONTRADICTORY), ("passed", "xfailed", t.EXPECTED_FAILURE),
    ("failed", "TIMED_OUT", t.TIMED_OUT), ("skipped", "passed", t.CONTRADICTORY),
    ("skipped", "interrupted", t.CONTRADICTORY), ("pending", "error", t.CONTRADICTORY),
    ("pending", "skipped", t.DECLINED), ("pending", "unsupported", _UNSUPPORTED),
    ("pending", "xfailed", t.EXPECTED_FAILURE), ("other", "timedOut", t.TIMED_OUT),
    ("other", "interrupted", t.CANCELLED), ("other", "error", t.PROCESS_ERROR),
    ("other", "setup_failed", t.SETUP_ERROR), ("other", "unsupported", _UNSUPPORTED),
)  # fmt: skip
_EARLIER = _GENERIC_FAILURE.in_attempt(1)
_JEST_TIMEOUT = 'Error: thrown: "Exceeded timeout of 5000 ms for a test.\nAdd a timeout value."'
_DEAD_WORKER = "A jest worker process (pid=412) was terminated by another process: signal=SIGSEGV"

# fmt: off
DIALECTS = (
    _dialect(
        "plain", "runner",
        _test("failed", r.AMBIGUOUS, "failed", _GENERIC_FAILURE, message="expected 1, got 2"),
        _test("skipped", r.OWN_WORD, "skipped", t.DECLINED),
        _test("pending", r.AMBIGUOUS, "pending", t.one_of("skip", "invocation-error")),
        _test("other", r.AMBIGUOUS, "other", t.one_of()),
        _test("unknown-status", r.UNKNOWN_WORD, "quarantined", t.UNKNOWN),
        _test("timed-out", r.MARKER, "failed", t.TIMED_OUT, "timedOut"),
        _test("interrupted", r.STOPPED, "failed", t.exactly("cancelled"), "interrupted"),
        _test("raw-error", r.MARKER, "failed", t.PROCESS_ERROR, "error"),
        _test("setup-failed", r.MARKER, "failed", t.SETUP_ERROR, "setup_failed"),
        _test("unsupported", r.MARKER, "skipped", _UNSUPPORTED, "unsupported"),
        _test("xfailed", r.EXPECTED_FAILURE, "skipped", t.EXPECTED_FAILURE, "xfailed"),
        _test("other-but-skipped", r.MARKER, "other", t.DECLINED, "skipped"),
        _test("passed-but-failed", r.CONTRADICTION, "passed", t.CONTRADICTORY, "failed"),
        _test("skipped-but-timed-out", r.CONTRADICTION, "skipped", t.CONTRADICTORY, "timedOut"),
        *(_test(f"{status}-with-{raw.lower().replace('_', '-')}", r.MARKER, status, expected, raw)
          for status, raw, expected in _REFINED),
        _test("built-in-status", r.UNKNOWN_WORD, "constructor", t.UNKNOWN),
        _test("mentions-timeout", r.MARKER, "failed", _GENERIC_FAILURE,
              message="timeout should be 30"),
        _test("own-times", r.STATED, "passed",
              t.PASSED.stating("startedAt", "$start").stating("completedAt", "$end"),
              start="$start_epoch", stop="$end_epoch"),
        variant("listed-retry", r.ATTEMPTS,
            {"status": "passed", "retries": 1, "flaky": True,
             "retryAttempts": [{"attempt": 1, "status": "failed", "duration": 7}]},
            _EARLIER.quoting("failed").stating("durationMs", 7),
            t.PASSED.quoting("passed").in_attempt(2)),
        variant("eleven-retries", r.ATTEMPTS,
            {"status": "passed", "retries": 11, "flaky": True,
             "retryAttempts": [{"attempt": n, "status": "failed", "duration": n}
                               for n in range(1, 12)]},
            *(_GENERIC_FAILURE.in_attempt(n).quoting("failed").stating("durationMs", n)
              for n in range(1, 12)),
            t.PASSED.quoting("passed").in_attempt(12), place="last"),
        _test("fraction-of-a-millisecond", r.STATED, "passed",
              t.PASSED.stating("durationMs", 0.042), duration=0.042),
        variant("last-attempt-listed", r.ATTEMPTS,
            {"status": "passed", "retries": 1, "flaky": True,
             "retryAttempts": [{"attempt": 1, "status": "failed", "duration": 7},
                               {"attempt": 2, "status": "passed", "duration": "$whole_ms"}]},
            _EARLIER.quoting("failed").stating("durationMs", 7),
            t.PASSED.quoting("passed").in_attempt(2)),
        variant("last-failure-listed", r.ATTEMPTS,
            {"status": "failed", "retries": 1,
             "retryAttempts": [{"attempt": 1, "status": "failed", "duration": 7},
                               {"attempt": 2, "status": "failed", "duration": "$whole_ms"}]},
            _EARLIER.quoting("failed").stating("durationMs", 7),
            _GENERIC_FAILURE.quoting("failed").in_attempt(2)),
        variant("failure-only-counted", r.BROKEN_RUN, {AROUND: {"failed": 1}},
            t.CONTRADICTORY.of_run(), place="last"),
        variant("skip-only-counted", r.BROKEN_RUN, {AROUND: {"skipped": 1}},
            t.CONTRADICTORY.of_run(), place="last"),
        variant("test-only-counted", r.BROKEN_RUN, {AROUND: {"passed": 1}},
            t.INCOMPLETE.of_run(), place="last"),
        NOTHING,
    ),
    _dialect(
        "jest", "jest",
        _test("pending", r.MARKER, "pending", t.DECLINED, "pending"),
        _test("timeout", r.MARKER, "failed", t.TIMED_OUT, "failed", message=_JEST_TIMEOUT),
        _test("dead-worker", r.MARKER, "failed", t.one_of("tool-error", "invocation-error"),
              "failed", message=_DEAD_WORKER),
        variant("counted-retry", r.ATTEMPTS, {"status": "passed", "retries": 1, "flaky": True},
            _EARLIER.untimed().quoting(None, "retries", "flaky"),
            t.PASSED.quoting("passed").in_attempt(2)),
    ),
)
