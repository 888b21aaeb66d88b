"""The report of RSpec's formatter json."""

from collections.abc import Sequence

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import (
    AROUND,
    NOTHING,
    TIMED,
    Dialect,
    SampleEntry,
    as_json,
    entries_of,
    entry,
    miscounts,
    variant,
    whole_run,
    word_counts,
)


def _example(test: Json) -> Json:
    error = {"class": "RuntimeError", "message": test.get("error")}
    return {
        "full_description": f"Stock {test['name']}",
        "status": test["word"],
        "file_path": "./spec/stock_spec.rb",
        "line_number": 4,
        "run_time": test.get("seconds"),
    } | ({"exception": error} if "error" in test else {})


def _write(samples: Sequence[SampleEntry], run: Json) -> str:
    tests, around = entries_of(samples, {"name": "$name", "seconds": "$seconds"})
    counts = word_counts(tests, around)
    summary = {
        "duration": 99.5,
        "example_count": counts.total(),
        "failure_count": counts["failed"],
        "pending_count": counts["pending"],
        "errors_outside_of_examples_count": around.get("errors", 0),
    }
    head = {"version": run["version"], "messages": around.get("messages", [])}
    return as_json(head | {"examples": list(map(_example, tests)), "summary": summary})


_FIELDS = {**TIMED, "tool.id": ("rspec",), "tool.version": ("$version",)}
_FOCUS = "Run options: include {:focus=>true}"

# fmt: off
DIALECTS = (
    Dialect("rspec", "plain", "test", _write, fields=_FIELDS, variants=(
        entry("passed", r.OWN_WORD, "passed", t.PASSED),
        entry("failed", r.OWN_WORD, "failed", t.FAILED, error="expected 1, got 2"),
        entry("pending", r.OWN_WORD, "pending", t.DECLINED),
        entry("passed-with-exception", r.CONTRADICTION, "passed", t.CONTRADICTORY, error="no"),
        entry("unknown-status", r.UNKNOWN_WORD, "quarantined", t.UNKNOWN),
        variant("exits", r.BROKEN_RUN, {"word": ""}, t.INCOMPLETE, place="last"),
        variant("nothing-focused", r.NO_ENTRY,
                {"word": "passed",
                 AROUND: {"messages": [_FOCUS, "\nAll examples were filtered out; ignoring"]}},
                t.PASSED.quoting("passed"), place="last"),
        whole_run("focused", t.INCOMPLETE, messages=[_FOCUS]),
        whole_run("error-outside-examples", t.SETUP_ERROR, errors=1,
                  messages=["\nAn error occurred in an `after(:context)` hook."]),
        *miscounts("failed", "passed"),
        NOTHING,
    )),
)
