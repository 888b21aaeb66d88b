"""Conformance summaries: rule results and reports over many runs, and the two trace shapes."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import Meta

from execmatrix.contract.classification import (
    CONTRADICTORY,
    NO_CHECKS,
    PASSED,
    UNREADABLE,
    exactly,
    one_of,
)
from execmatrix.contract.records import Record
from execmatrix.formats.base.json_report import (
    InvalidEntry,
    JsonObject,
    JsonReport,
    at,
    number,
    shaped,
    text,
)
from execmatrix.formats.base.markers import BROKE, SKIPPED, TIMED_OUT
from execmatrix.formats.base.source import Format, Source
from execmatrix.formats.base.status_map import Status, StatusMap

Count = Annotated[int, Meta(ge=0)]
_VIOLATED = exactly("check-failed")
_NO_INPUT = exactly("input-missing")

COUNTS = StatusMap(
    Status("trace summary", "pass", None, {
        "errors": _VIOLATED,
        "events, and no errors": PASSED,
        # It only replayed the counts of an earlier run.
        "ran is false": one_of("pass", "skip"),
        "no events": NO_CHECKS,
        "no events, and a missing file": _NO_INPUT,
    }),
    Status("driver", "pass", None, {
        "violated invariants": _VIOLATED,
        "events, and no violation": PASSED,
        "events, no violation, and ok false": CONTRADICTORY,
        "no events": one_of("skip", "invocation-error"),
        "ran is false": _NO_INPUT,
    }),
)  # fmt: skip
PIPELINE = StatusMap(
    Status("valid", "pass", PASSED),
    Status("invalid", "fail", _VIOLATED),
    Status("no_events", "skip", NO_CHECKS),
    Status("missing_input", "skip", _NO_INPUT),
    Status("projection_failed", "fail", BROKE),
    Status("error", "fail", None, {"trace.status": BROKE}),
    Status("validation_failed", "fail", one_of("fail", "tool-error")),
)


class _Options(JsonObject, frozen=True):
    disable: list[str] | None = None


class _Details(JsonObject, frozen=True):
    options: _Options = _Options()
    notes: list[str] | str | None = None
    schema_errors: Any = None
    invariant_violations: Any = None


class _Pipeline(JsonObject, frozen=True):
    status: str | None = None
    input: Any = None


class _Trace(JsonObject, frozen=True):
    events: Count
    schema_errors: Count
    invariant_violations: Count
    input: Any = None
    details: _Details | None = None
    trace: _Pipeline | None = None
    ran: bool | None = None


class _DriverSummary(JsonObject, frozen=True):
    violated_invariants: list[Any]
    events: Count | None = None
    ok: bool | None = None
    ran: bool | None = None


def trace_records(report: JsonReport, value: Any, locator: str) -> Iterator[Record]:
    is_driver = at(value, "tool") == "conformance-driver"
    summary = shaped(value, _DriverSummary) if is_driver else shaped(value, _Trace)
    if isinstance(summary, InvalidEntry):
        yield report.invalid_entry(summary, locator, "conformance")
    elif isinstance(summary, _DriverSummary):
        report.name_tool("conformance-driver")
        yield _driver(report.source, summary, locator)
    else:
        yield from _trace(report.source, summary, locator)


def _driver(source: Source, summary: _DriverSummary, locator: str) -> Record:
    violated = summary.violated_invariants
    if violated:
        qualifier = "violated invariants"
    elif summary.ran is False:
        qualifier = "ran is false"
    elif summary.ok is False and summary.events:
        qualifier = "events, no violation, and ok false"
    else:
        qualifier = "events, and no violation" if summary.events else "no events"
    names = ", ".join(filter(None, map(text, violated)))
    message = f"violated: {names or len(violated)}" if violated else None
    return source.record(
        "conformance", COUNTS.meaning("driver", qualifier), None, locator, None, message
    )


def _trace(source: Source, summary: _Trace, locator: str) -> Iterator[Record]:
    details = summary.details or _Details()
    notes = [details.notes] if isinstance(details.notes, str) else details.notes or []
    listed = details.schema_errors or details.invariant_violations
    message = "; ".join(notes)
    if summary.schema_errors or summary.invariant_violations or listed:
        qualifier = "errors"
        message = (
            f"{summary.schema_errors} schema errors and "
            f"{summary.invariant_violations} invariant violations"
        )
    elif summary.events:
        qualifier = "ran is false" if summary.ran is False else "events, and no errors"
    else:
        qualifier = "no events, and a missing file" if "missing" in message else "no events"
    disabled = tuple(f"the invariant {name} was disabled" for name in details.options.disable or ())
    meaning = COUNTS.meaning("trace summary", qualifier)
    name = _named("conformance", summary.input)
    yield source.record(name, meaning, None, locator, None, message, limitations=disabled)
    if summary.trace and (word := summary.trace.status) is not None:
        name = _named("conformance-trace", summary.trace.input)
        yield source.record(name, PIPELINE.meaning(word, "trace.status"), word, f"{locator}/trace")


def _named(check: str, path: Any) -> str:
    return f"{check}:{path}" if text(path) and path != "(missing)" else check


_INVALID_RULE = "Rule validation error:"
_TOO_SLOW = "Rule execution failed: Operation timeout"
_UNSHOWN = "show trouble that no entry shows"

RULES = StatusMap(
    Status("pass", "pass", PASSED, {"with a violation": CONTRADICTORY}),
    Status("fail", "fail", exactly("check-failed"), {_INVALID_RULE: BROKE, _TOO_SLOW: TIMED_OUT}),
    Status("skip", "skip", SKIPPED),
    Status("timeout", "fail", TIMED_OUT),
    # A report gives this word, and no environment, to a file that would not parse.
    Status("error", "fail", BROKE, {_TOO_SLOW: TIMED_OUT, "environment unknown": UNREADABLE}),
)
TOTALS = StatusMap(Status("totals", "pass", None, {_UNSHOWN: CONTRADICTORY}))


class _Violation(JsonObject, frozen=True):
    message: str = ""


class _RuleResult(JsonObject, frozen=True):
    rule_id: str
    status: str
    violation: _Violation | None = None
    duration: Any = None


class _Input(JsonObject, frozen=True):
    file: str
    status: str
    environment: str | None = None
    total_violations: float | None = None


class _Totals(JsonObject, frozen=True):
    rules_failed: float = 0
    rules_error: float = 0
    rules_errored: float = 0
    rules_skipped: float = 0


class _RuleResults(JsonObject, frozen=True):
    results: Any
    overall: str | None = None
    violations: Any = None
    summary: _Totals = _Totals()


class _ConformanceReport(JsonObject, frozen=True):
    inputs: Any
    status: str | None = None
    runs_analyzed: float = 0
    status_breakdown: dict[str, float] | None = None
    totals: _Totals = _Totals()


def read(source: Source) -> Iterator[Record]:
    report = JsonReport(source, "results", "violations", "inputs")
    if at(report.root, "inputs") is not None:
        yield from _report(report, report.part(report.root, _ConformanceReport))
    elif at(report.root, "results") is not None:
        yield from _rule_results(report, report.part(report.root, _RuleResults))
    else:
        report.require_whole()
        yield from trace_records(report, report.root, "")


def _rule_results(report: JsonReport, results: _RuleResults) -> Iterator[Record]:
    words: Counter[str] = Counter()

    def rule(entry: _RuleResult, locator: str) -> Iterator[Record]:
        word, message = entry.status, entry.violation.message if entry.violation else None
        words[word] += 1
        marker = next(filter((message or "").startswith, (_INVALID_RULE, _TOO_SLOW)), None)
        meaning = RULES.meaning(word, marker, "with a violation" if entry.violation else None)
        # The 0 of a skipped rule is a default.
        duration = None if word == "skip" else number(entry.duration)
        yield report.source.record(entry.rule_id, meaning, word, locator, duration, message)

    yield from report.entries(results.results, "/results", _RuleResult, rule)
    report.require_whole()
    totals, troubled = results.summary, words.total() - words["pass"] - words["skip"]
    yield from report.unshown(TOTALS.meaning("totals", _UNSHOWN), {
        "failed rules": (totals.rules_failed, words["fail"]),
        "broken rules": (totals.rules_error, troubled - words["fail"]),
        "skipped rules": (totals.rules_skipped, words["skip"]),
        "or more violations": (bool(results.violations), troubled),
        f"overall {results.overall}": (results.overall not in ("pass", "skip"), troubled),
    })  # fmt: skip


def _report(report: JsonReport, runs: _ConformanceReport) -> Iterator[Record]:
    words: Counter[str] = Counter()

    def run(entry: _Input, locator: str) -> Iterator[Record]:
        words[entry.status] += 1
        violated = "with a violation" if entry.total_violations else None
        meaning = RULES.meaning(entry.status, f"environment {entry.environment}", violated)
        yield report.source.record(entry.file, meaning, entry.status, locator)

    yield from report.entries(runs.inputs, "/inputs", _Input, run)
    report.require_whole()
    troubled = words.total() - words["pass"] - words["skip"]
    # A run with one broken rule is `error`, whatever its other rules did.
    yield from report.unshown(TOTALS.meaning("totals", _UNSHOWN), {
        "or more failed rules": (runs.totals.rules_failed > 0, words["fail"]),
        "or more broken rules": (runs.totals.rules_errored > 0, troubled),
        "overall failure": (runs.status == "failure", troubled),
        "runs": (runs.runs_analyzed, words.total()),
        **{
            f"runs as {word}": (count, words[word])
            for word, count in (runs.status_breakdown or {}).items()
            if word != "pass"
        },
    })  # fmt: skip


FORMAT = Format(
    "conformance-summary",
    "a conformance summary",
    "conformance",
    read,
    RULES.words + TOTALS.words + COUNTS.words + PIPELINE.words,
)
