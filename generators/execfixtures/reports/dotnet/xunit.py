"""xUnit.net's XML, in the shape of its version 2."""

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
    whole_run,
    word_counts,
)


def _failure(kind: str | None, message: str) -> str:
    return as_xml("failure", as_xml("message", escape(message)), exception_type=kind)


def _write(samples: Sequence[SampleEntry], run: Json) -> str:
    tests, around = entries_of(samples, {"name": "$name", "seconds": "$seconds"})
    counts = word_counts(tests, around)
    cases = "".join(
        as_xml("test", _failure(test["thrown"], "expected 1, got 2") if "thrown" in test else "",
               name=test["name"], type="Shop.Stock", time=test.get("seconds"), result=test["word"])
        for test in tests
    )  # fmt: skip
    kind = around.get("error")
    errors = as_xml("error", _failure(None, "locked"), type=kind, name="Shop") if kind else ""
    totals = {"total": counts.total(), "failed": counts["Fail"], "skipped": counts["Skip"],
              "errors": int(bool(kind)), "time": 99.5}  # fmt: skip
    assembly = as_xml(
        "assembly",
        as_xml("errors", errors) + as_xml("collection", cases),
        name="/build/Shop.dll",
        test_framework=f"xUnit.net {run['version']}",
        **({} if "unfinished" in around else totals),
    )
    return as_xml("assemblies", assembly, computer=run["host"])


_FIELDS = {**TIMED, "tool.id": ("xUnit.net",), "tool.version": ("$version",)}

# fmt: off
DIALECTS = (
    Dialect("xunit-net", "plain", "test", _write, fields=_FIELDS, variants=(
        entry("pass", r.OWN_WORD, "Pass", t.PASSED),
        entry("fail", r.OWN_WORD, "Fail", t.FAILED, thrown="Xunit.Sdk.EqualException"),
        entry("skip", r.OWN_WORD, "Skip", t.DECLINED),
        entry("not-run", r.OWN_WORD, "NotRun", t.DECLINED),
        entry("timeout", r.MARKER, "Fail", t.TIMED_OUT, thrown="Xunit.Sdk.TestTimeoutException"),
        entry("no-fixture", r.MARKER, "Fail", t.SETUP_ERROR, thrown="Xunit.Sdk.TestClassException"),
        entry("pass-with-failure", r.CONTRADICTION, "Pass", t.CONTRADICTORY, thrown="System.IO"),
        entry("unknown-result", r.UNKNOWN_WORD, "Quarantined", t.UNKNOWN),
        whole_run("cleanup-broke", t.SETUP_ERROR.quoting(None, "test-class-cleanup"),
                  error="test-class-cleanup"),
        whole_run("fatal-error", t.PROCESS_ERROR.quoting(None, "fatal"), error="fatal"),
        whole_run("assembly-unfinished", t.INCOMPLETE, unfinished=True),
        *miscounts("Fail", "Pass"),
        NOTHING,
    )),
)
