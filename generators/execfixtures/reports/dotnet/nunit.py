"""NUnit's XML, as its console writes it in version 3 and in version 2."""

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


def _cause(test: Json) -> str:
    tags = [tag for tag in ("failure", "reason") if tag in test]
    return "".join(as_xml(tag, as_xml("message", escape(test[tag]))) for tag in tags)


def _write(samples: Sequence[SampleEntry], run: Json) -> str:
    tests, around = entries_of(samples, {"name": "$name", "seconds": "$seconds"})
    counts = word_counts(tests, around)
    result = "Failed" if counts["Failed"] or around else "Passed"
    cases = "".join(
        as_xml("test-case", _cause(test), name=test["name"], fullname=f"Shop.{test['name']}",
               result=test["word"] or None, label=test.get("label"), site=test.get("site"),
               duration=test.get("seconds"))
        for test in tests
    )  # fmt: skip
    passed_on = {"failure": "One or more child tests had errors", "site": "Child"}
    own = around if "failure" in around else passed_on if counts["Failed"] else {}
    environment = as_xml("environment", framework_version=run["version"], machine_name=run["host"])
    suite = as_xml("test-suite", environment + _cause(own) + cases, fullname="/build/Shop.dll",
                   result=result, site=own.get("site"))  # fmt: skip
    return as_xml("test-run", suite, result=result, total=counts.total(), failed=counts["Failed"],
                  skipped=counts["Skipped"], duration=99.5)  # fmt: skip


def _write_version_2(samples: Sequence[SampleEntry], run: Json) -> str:
    tests, around = entries_of(samples, {"name": "$name", "seconds": "$seconds"})
    counts = word_counts(tests, around)
    cases = "".join(
        as_xml("test-case", _cause(test), name=f"Shop.{test['name']}", result=test["word"],
               success=test["word"] == "Success", time=test.get("seconds"))
        for test in tests
    )  # fmt: skip
    not_run = counts["Ignored"] + counts["NotRunnable"]
    body = as_xml("environment", nunit_version=run["version"], machine_name=run["host"])
    body += as_xml("test-suite", as_xml("results", cases), name="Shop")
    return as_xml("test-results", body, total=counts.total() - not_run, errors=counts["Error"],
                  failures=counts["Failure"], not_run=not_run)  # fmt: skip


_FIELDS = {**TIMED, "tool.id": ("nunit",), "tool.version": ("$version",)}
_TIMEOUT = "Test exceeded Timeout value of 500ms"

# fmt: off
DIALECTS = (
    Dialect("nunit", "version-3", "test", _write, fields=_FIELDS, variants=(
        entry("passed", r.OWN_WORD, "Passed", t.PASSED),
        entry("failed", r.OWN_WORD, "Failed", t.FAILED, failure="expected 1, got 2"),
        entry("ignored", r.OWN_WORD, "Skipped", t.DECLINED, label="Ignored", reason="later"),
        entry("error", r.MARKER, "Failed", t.PROCESS_ERROR, label="Error", failure="System.IO"),
        entry("invalid", r.MARKER, "Failed", t.SETUP_ERROR, label="Invalid"),
        entry("cancelled", r.STOPPED, "Failed", t.CANCELLED, label="Cancelled"),
        entry("timeout", r.MARKER, "Failed", t.TIMED_OUT, failure=_TIMEOUT),
        entry("parent-broke", r.MARKER, "Failed", t.SETUP_ERROR, label="Error", site="Parent"),
        entry("inconclusive", r.GIVING_UP, "Inconclusive", t.GAVE_UP),
        entry("unknown-result", r.UNKNOWN_WORD, "Quarantined", t.UNKNOWN),
        entry("passed-with-failure", r.CONTRADICTION, "Passed", t.CONTRADICTORY, failure="no"),
        variant("only-explored", r.EVIDENCE, {"word": ""}, t.INCOMPLETE),
        whole_run("teardown-broke", t.SETUP_ERROR.quoting(None, "Failed"), site="TearDown",
                  failure="TearDown : System.IO.IOException : locked"),
        whole_run("failed-without-cause", t.CONTRADICTORY, counted={}),
        *miscounts("Failed", "Passed"),
        NOTHING,
    )),
    Dialect("nunit", "version-2", "test", _write_version_2, fields=_FIELDS, variants=(
        entry("success", r.OWN_WORD, "Success", t.PASSED),
        entry("failure", r.OWN_WORD, "Failure", t.FAILED, failure="expected 1, got 2"),
        entry("error", r.OWN_WORD, "Error", t.PROCESS_ERROR, failure="System.IO"),
        entry("ignored", r.OWN_WORD, "Ignored", t.DECLINED, reason="later"),
        entry("not-runnable", r.OWN_WORD, "NotRunnable", t.SETUP_ERROR),
        entry("timeout", r.MARKER, "Failure", t.TIMED_OUT, failure=_TIMEOUT),
        entry("fixture-broke", r.MARKER, "Failure", t.SETUP_ERROR,
              failure="TestFixtureSetUp failed in Shop"),
        *miscounts("Failure", "Success"),
    )),
)
