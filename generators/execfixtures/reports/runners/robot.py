"""Robot Framework's output.xml."""

from collections import Counter
from collections.abc import Sequence
from html import escape

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import (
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


def _step(tag: str, word: str, content: str = "", **attributes: str) -> str:
    return as_xml(tag, content + as_xml("status", status=word, elapsed=0.5), **attributes)


def _test(test: Json) -> str:
    word = test["word"]
    steps = test.get("steps") or _step("kw", word, name="Should Be Equal")
    message = escape(test.get("message", ""))
    status = as_xml("status", message, status=word, elapsed=test.get("seconds")) if word else ""
    return as_xml("test", steps + status, name=test["name"], line=4)


def _write(samples: Sequence[SampleEntry], run: Json) -> str:
    tests, around = entries_of(samples, {"name": "$name", "seconds": "$seconds"})
    counts, content = word_counts(tests, around), "".join(map(_test, tests))
    if "teardown" in around:  # The tests stay as they were written, but are counted as failed.
        content += _step("kw", "FAIL", name="Disconnect", type="TEARDOWN")
        counts = Counter(FAIL=counts.total())
    totals = {word.lower(): counts[word] for word in ("PASS", "FAIL", "SKIP")}
    error = as_xml("msg", escape(around["error"]), level="ERROR") if "error" in around else ""
    body = _step("suite", "FAIL" if counts["FAIL"] else "PASS", f"\n{content}", name="Stock")
    body += as_xml("statistics", as_xml("total", as_xml("stat", "All Tests", **totals)))
    generator = f"Robot {run['version']} (Python 3.12.1 on linux)"
    return as_xml("robot", body + as_xml("errors", error), generator=generator, schemaversion=5)


_FIELDS = {**TIMED, "tool.id": ("robot",), "tool.version": ("$version",)}
_NOT_RUN = _step("kw", "NOT RUN", name="Fail")
_NOT_TAKEN = _step("if", "PASS", _step("branch", "NOT RUN", _NOT_RUN))
_MERGED = '*HTML* <span class="old-status">Old status:</span> <span class="fail">FAIL</span>'

# fmt: off
DIALECTS = (
    Dialect("robot", "plain", "test", _write, fields=_FIELDS, variants=(
        entry("pass", r.OWN_WORD, "PASS", t.PASSED),
        entry("fail", r.OWN_WORD, "FAIL", t.FAILED, message="expected 1, got 2"),
        entry("skip", r.OWN_WORD, "SKIP", t.DECLINED, message="later"),
        entry("branch-not-taken", r.OWN_WORD, "PASS", t.PASSED, steps=_NOT_TAKEN),
        entry("not-run", r.AMBIGUOUS, "NOT RUN", t.NOT_RUN),
        entry("timeout", r.MARKER, "FAIL", t.TIMED_OUT, message="Test timeout 1 second exceeded."),
        entry("setup-broke", r.MARKER, "FAIL", t.SETUP_ERROR, message="Setup failed:\nno database"),
        entry("signal", r.STOPPED, "FAIL", t.CANCELLED, message="Execution terminated by signal"),
        entry("exit-on-failure", r.STOPPED, "FAIL", t.NOT_REACHED,
              message="Failure occurred and exit-on-failure mode is in use."),
        entry("skip-on-failure", r.EXPECTED_FAILURE, "SKIP", t.EXPECTED_FAILURE,
              message="Failed test skipped using 'robot:skip-on-failure' tag."),
        entry("unknown-status", r.UNKNOWN_WORD, "QUARANTINED", t.UNKNOWN),
        variant("no-status", r.EVIDENCE, {"word": "", "steps": _step("kw", "PASS")},
                t.INCOMPLETE.untimed()),
        variant("merged-rerun", r.ATTEMPTS, {"word": "PASS", "message": _MERGED},
                t.RETRIED, t.PASSED.quoting("PASS").in_attempt(2)),
        variant("dry-run", r.EVIDENCE, {"word": "PASS", "steps": _step("kw", "PASS", _NOT_RUN)},
                t.DECLINED.quoting("PASS"), t.NO_CHECKS.of_run(), place="alone"),
        whole_run("suite-teardown-broke", t.SETUP_ERROR.quoting(None, "FAIL"), teardown=True),
        whole_run("import-error", t.SETUP_ERROR,
                  error="Error in file 'stock.robot' on line 2: Importing library 'Db' failed"),
        *miscounts("FAIL", "PASS"),
        NOTHING,
    )),
)
