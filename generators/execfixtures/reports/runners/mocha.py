"""The report of Mocha's reporter json."""

from collections.abc import Sequence

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import (
    NOTHING,
    Dialect,
    SampleEntry,
    as_json,
    entries_of,
    entry,
    variant,
    whole_run,
    word_counts,
)

_LISTS = ("pending", "failures", "passes")


def _test(test: Json) -> Json:
    title = test.get("title", test["name"])
    stated = {key: test[key] for key in ("duration", "speed") if test.get(key) is not None}
    error = {"message": test["error"]} if "error" in test else {}
    return {"title": title, "fullTitle": f"stock {title}", "file": "/build/stock.js",
            "currentRetry": test.get("retry", 0), "err": error, **stated}  # fmt: skip


def _write(samples: Sequence[SampleEntry], run: Json) -> str:
    entries, around = entries_of(samples, {"name": "$name", "duration": "$whole_ms"})
    counts = word_counts(entries, around)
    # A hook is among the failures alone.
    tests = [_test(each) for each in entries if "title" not in each]
    total = len(tests) + around.get("unlisted", 0)
    stats = {"suites": 1, "tests": total, **{word: counts[word] for word in _LISTS}}
    lists = {word: [_test(each) for each in entries if each["word"] == word] for word in _LISTS}
    return as_json({"stats": stats | {"duration": 99_500}, "tests": tests, **lists})


_FIELDS = {"durationMs": ("$whole_ms",)}

# fmt: off
DIALECTS = (
    Dialect("mocha", "plain", "test", _write, fields=_FIELDS, always_timed=True, variants=(
        entry("pass", r.OWN_WORD, "passes", t.PASSED, speed="fast"),
        entry("failure", r.OWN_WORD, "failures", t.FAILED, error="expected 1, got 2"),
        entry("pending", r.OWN_WORD, "pending", t.DECLINED.untimed(), duration=None),
        entry("pass-with-error", r.CONTRADICTION, "passes", t.CONTRADICTORY, error="no"),
        entry("timeout", r.MARKER, "failures", t.TIMED_OUT,
              error='Timeout of 2000ms exceeded. For async tests and hooks, ensure "done()"'),
        entry("hook-broke", r.MARKER, "failures", t.SETUP_ERROR, error="no database",
              title='"before all" hook for "$name"'),
        variant("uncaught-error", r.BROKEN_RUN,
                {"word": "failures", "title": "Uncaught error outside test suite",
                 "duration": None, "error": "boom"},
                t.PROCESS_ERROR.of_run().quoting("failures"), place="last"),
        variant("retry", r.ATTEMPTS, {"word": "passes", "retry": 1},
                t.RETRIED, t.PASSED.quoting("passes").in_attempt(2)),
        variant("dry-run", r.EVIDENCE, {"word": "passes", "duration": None, "speed": "fast"},
                t.DECLINED.untimed().quoting("passes"), t.NO_CHECKS.of_run(), place="alone"),
        whole_run("failure-only-counted", t.CONTRADICTORY, counted={"failures": 1}),
        whole_run("test-only-counted", t.INCOMPLETE, unlisted=1),
        NOTHING,
    )),
)
