"""SARIF 2.1.0 logs. A check's name is its rule's id."""

from collections.abc import Sequence
from functools import partial

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import (
    AROUND,
    Dialect,
    Place,
    SampleEntry,
    Variant,
    as_json,
    entries_of,
    variant,
)

_FINDING = t.exactly("findings-reported")
_PLACE = {"artifactLocation": {"uri": "src/app.js"}, "region": {"startLine": 3, "startColumn": 1}}
_USUAL = {
    "ruleId": "$name",
    "message": {"text": "see the rule"},
    "locations": [{"physicalLocation": _PLACE}],
}


def _write(tool: str, samples: Sequence[SampleEntry], run: Json) -> str:
    results, around = entries_of(samples, _USUAL)
    driver = {
        "name": tool,
        "version": run["version"],
        "rules": [{"id": e["ruleId"]} for e in results],
    }
    runs = around.pop("runs", [{"tool": {"driver": driver}, "results": results} | around])
    return as_json({"version": "2.1.0", "runs": runs})


def _result(id: str, rule: str, expected: t.ExpectedRecord, **says: object) -> Variant:
    words: list[str | None] = [str(says[key]) for key in ("kind", "level") if key in says]
    return variant(id, rule, says, expected.quoting(*words or [None]))


def _run(
    id: str, expected: t.ExpectedRecord, word: str, place: Place = "last", **around: object
) -> Variant:
    return variant(
        id, r.BROKEN_RUN, {AROUND: around}, expected.of_run().quoting(None, word), place=place
    )


def _invoked(successful: bool = True, **more: object) -> list[Json]:
    return [{"executionSuccessful": successful, "machine": "$host", **more}]


def _notices(level: str, text: str, **more: object) -> list[Json]:
    return [{"level": level, "message": {"text": text}, **more}]


def _referring(id: str, expected: t.ExpectedRecord, reference: Json, **more: object) -> Variant:
    """A notification whose level is that of the descriptor which it refers to."""
    notice = {"descriptor": reference, "message": {"text": "a plugin says so"}}
    invocations = _invoked(True, toolExecutionNotifications=[notice], **more)
    runs = [{"tool": _EXTENDED, "invocations": invocations, "results": []}]
    return _run(id, expected, "error", "alone", runs=runs)


def _toolless(expected: t.ExpectedRecord) -> t.ExpectedRecord:
    return expected.stating("tool.id", None).stating("tool.version", None)


def _dialect(id: str, tool: str, *variants: Variant) -> Dialect:
    return Dialect(
        "sarif",
        id,
        "security",
        partial(_write, tool),
        variants,
        {"tool.id": (tool,), "tool.version": ("$version",)},
        always_timed=True,
        when_clean=t.PASSED.of_run().under(r.OWN_WORD),
    )


_FILE = [{"location": {"uri": "src/app.js"}}]
_TWO_RUNS = [
    {"tool": {"driver": {"name": "scanner", "version": "$version"}}, "results": results}
    for results in ([], [_USUAL])
]
_GUID = "0f8fad5b-d9cb-469f-a165-70867728950e"
_CRASH = {"id": "CRASH", "guid": _GUID, "defaultConfiguration": {"level": "error"}}
_REMARK = {"id": "REMARK", "defaultConfiguration": {"level": "note"}}
_EXTENDED = {
    "driver": {"name": "scanner", "version": "$version", "notifications": [_REMARK]},
    "extensions": [{"name": "pack", "rules": [{"id": "$name"}], "notifications": [_CRASH]}],
}
_IN_EXTENSION = {"index": 0, "toolComponent": {"index": 0}}
_BY_INDEX = {"rule": _IN_EXTENSION, "message": {"text": "see the rule"}}
_CLEAN = variant("clean", r.OWN_WORD, {AROUND: {"artifacts": _FILE}}, place="alone")
_IGNORED = _notices(
    "warning",
    "File ignored because of a matching ignore pattern.",
    descriptor={"id": "ESL0999"},
    locations=[{"physicalLocation": _PLACE}],
)

# fmt: off
DIALECTS = (
    _dialect(
        "plain", "scanner",
        _result("kind-pass", r.OWN_WORD, t.PASSED, kind="pass"),
        _result("error", r.OWN_WORD, _FINDING, level="error"),
        _result("warning", r.OWN_WORD, _FINDING, level="warning"),
        _result("note", r.OWN_WORD, _FINDING, level="note"),
        _result("no-level", r.OWN_WORD, _FINDING, rank=50),
        _result("not-applicable", r.OWN_WORD, t.DECLINED, kind="notApplicable"),
        _result("open", r.GIVING_UP, t.UNDECIDED, kind="open"),
        _result("review", r.GIVING_UP, t.UNDECIDED, kind="review"),
        _result("unknown-kind", r.UNKNOWN_WORD, t.UNKNOWN, kind="waived"),
        _result("pass-with-a-level", r.CONTRADICTION, t.CONTRADICTORY, kind="pass", level="error"),
        _result("suppression-rejected", r.EVIDENCE, _FINDING, level="error",
                suppressions=[{"kind": "external", "status": "rejected"}]),
        _result("suppression-under-review", r.EVIDENCE, _FINDING, level="error",
                suppressions=[{"kind": "external", "status": "underReview"}]),
        variant("suppressed", r.NO_ENTRY,
                {"level": "error", "suppressions": [{"kind": "inSource"}]}),
        variant("informational", r.NO_ENTRY, {"kind": "informational"}),
        _CLEAN,
        variant("second-run", r.EVERY_CHECK, {AROUND: {"runs": _TWO_RUNS}}, t.PASSED.of_run(),
                _FINDING,
            place="alone"),
        _run("unsuccessful", t.PROCESS_ERROR, "executionSuccessful", invocations=_invoked(False)),
        _run("stated-exit-code",
             t.PROCESS_ERROR.stating("exitCode", 3).stating("startedAt", "$start")
             .stating("completedAt", "$end"), "executionSuccessful", "alone",
             invocations=_invoked(False, exitCode=3, startTimeUtc="$start", endTimeUtc="$end")),
        _run("error-notification", t.PROCESS_ERROR, "error",
             invocations=_invoked(toolExecutionNotifications=_notices("error",
                                                                      "a rule is invalid"))),
        _run("configuration-error", t.PROCESS_ERROR, "error", "alone",
             invocations=_invoked(toolConfigurationNotifications=_notices("error",
                                                                          "cannot parse"))),
        _run("warning-notification", t.INCOMPLETE, "warning",
             invocations=_invoked(toolExecutionNotifications=_notices("warning",
                                                                      "a file was left out"))),
        _referring("error-in-an-extension", t.PROCESS_ERROR, _IN_EXTENSION),
        _referring("error-by-guid", t.PROCESS_ERROR,
                   {"guid": _GUID, "toolComponent": {"index": 0}}),
        _referring("error-by-override", t.PROCESS_ERROR, {"index": 0},
                   notificationConfigurationOverrides=[
                       {"descriptor": {"id": "REMARK"}, "configuration": {"level": "error"}}]),
        _referring("missing-descriptor", t.INCOMPLETE, {"index": 7}),
        variant("rule-in-an-extension", r.EVERY_CHECK,
            {AROUND: {"runs": [{"tool": _EXTENDED, "results": [_BY_INDEX]}]}}, _FINDING,
            place="alone"),
        _run("invocations-elsewhere", t.INCOMPLETE, "invocations", "alone",
             externalPropertyFileReferences={"invocations": [{"guid": _GUID}]}),
        _run("never-started", t.exactly("spawn-failed"), "processStartFailureMessage", "alone",
             results=None,
             invocations=_invoked(False, processStartFailureMessage="no such program")),
        _run("null-results", t.INCOMPLETE, "results", "alone", results=None),
        _run("no-runs", _toolless(t.NO_CHECKS), "runs", "alone", runs=[]),
        _run("null-runs", _toolless(t.INCOMPLETE), "runs", "alone", runs=None),
    ),
    _dialect(
        "bandit", "Bandit",
        _run("no-files", t.NO_CHECKS, "metrics", "alone", invocations=_invoked(),
             properties={"metrics": {"_totals": {"loc": 0, "nosec": 0, "skipped_tests": 0}}}),
    ),
    _dialect(
        "eslint", "ESLint",
        _CLEAN,
        _run("no-files", t.NO_CHECKS, "artifacts", "alone"),
        _run("file-ignored", t.DECLINED, "warning", "alone", artifacts=_FILE,
             invocations=_invoked(toolConfigurationNotifications=_IGNORED)),
    ),
    _dialect(
        "semgrep", "Semgrep OSS",
        _run("syntax-error", t.PROCESS_ERROR, "Syntax error", "alone", invocations=_invoked(
            toolExecutionNotifications=_notices("warning", "Syntax error at line app.py:1",
                                                descriptor={"id": "Syntax error"}))),
    ),
    _dialect(
        "ruff", "ruff",
        variant("syntax-error", r.MARKER, {"ruleId": "invalid-syntax", "level": "error"},
            t.PROCESS_ERROR.named("invalid-syntax").quoting("error", "invalid-syntax"),
            place="alone"),
    ),
)
