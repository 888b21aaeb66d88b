"""The two conformance summaries that replay a trace. They hold counts, and no status word."""

from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import Meta

from execmatrix.contract.meaning import CONTRADICTORY, NO_CHECKS, PASSED, exactly, one_of
from execmatrix.contract.records import Record
from execmatrix.formats.glossary import Glossary, Term
from execmatrix.formats.json_report import JsonReport, Misshapen, Shape, at, shaped, text
from execmatrix.formats.signs import BROKE
from execmatrix.formats.source import Source

Count = Annotated[int, Meta(ge=0)]
_VIOLATED = exactly("check-failed")
_NO_INPUT = exactly("input-missing")

COUNTS = Glossary(
    Term("trace summary", "pass", None, {
        "errors": _VIOLATED,
        "events, and no errors": PASSED,
        "no events": NO_CHECKS,
        "no events, and a missing file": _NO_INPUT,
    }),
    Term("driver", "pass", None, {
        "violated invariants": _VIOLATED,
        "events, and no violation": PASSED,
        "events, no violation, and ok false": CONTRADICTORY,
        "no events": one_of("skip", "invocation-error"),
    }),
)  # fmt: skip
PIPELINE = Glossary(
    Term("valid", "pass", PASSED),
    Term("invalid", "fail", _VIOLATED),
    Term("no_events", "skip", NO_CHECKS),
    Term("missing_input", "skip", _NO_INPUT),
    Term("projection_failed", "fail", BROKE),
    Term("error", "fail", None, {"trace.status": BROKE}),
    Term("validation_failed", "fail", one_of("fail", "tool-error")),
)


class _Options(Shape, frozen=True):
    disable: list[str] | None = None


class _Details(Shape, frozen=True):
    options: _Options = _Options()
    notes: list[str] | str | None = None
    schema_errors: Any = None
    invariant_violations: Any = None


class _Pipeline(Shape, frozen=True):
    status: str | None = None
    input: Any = None


class _Trace(Shape, frozen=True):
    events: Count
    schema_errors: Count
    invariant_violations: Count
    input: Any = None
    details: _Details | None = None
    trace: _Pipeline | None = None


class _Driver(Shape, frozen=True):
    violated_invariants: list[Any]
    events: Count | None = None
    ok: bool | None = None


def trace_records(report: JsonReport, value: Any, locator: str) -> Iterator[Record]:
    is_driver = at(value, "tool") == "conformance-driver"
    summary = shaped(value, _Driver) if is_driver else shaped(value, _Trace)
    if isinstance(summary, Misshapen):
        yield report.misshapen(summary, locator, "conformance")
    elif isinstance(summary, _Driver):
        report.name_tool("conformance-driver")
        yield _driver(report.source, summary, locator)
    else:
        yield from _trace(report.source, summary, locator)


def _driver(source: Source, summary: _Driver, locator: str) -> Record:
    violated = summary.violated_invariants
    if violated:
        sign = "violated invariants"
    elif summary.ok is False and summary.events:
        sign = "events, no violation, and ok false"
    else:
        sign = "events, and no violation" if summary.events else "no events"
    names = ", ".join(filter(None, map(text, violated)))
    message = f"violated: {names or len(violated)}" if violated else None
    return source.record(
        "conformance", COUNTS.meaning("driver", sign), None, locator, None, message
    )


def _trace(source: Source, summary: _Trace, locator: str) -> Iterator[Record]:
    details = summary.details or _Details()
    notes = [details.notes] if isinstance(details.notes, str) else details.notes or []
    listed = details.schema_errors or details.invariant_violations
    message = "; ".join(notes)
    if summary.schema_errors or summary.invariant_violations or listed:
        sign = "errors"
        message = (
            f"{summary.schema_errors} schema errors and "
            f"{summary.invariant_violations} invariant violations"
        )
    elif summary.events:
        sign = "events, and no errors"
    else:
        sign = "no events, and a missing file" if "missing" in message else "no events"
    disabled = tuple(f"the invariant {name} was disabled" for name in details.options.disable or ())
    meaning = COUNTS.meaning("trace summary", sign)
    name = _named("conformance", summary.input)
    yield source.record(name, meaning, None, locator, None, message, limitations=disabled)
    if summary.trace and (word := summary.trace.status) is not None:
        name = _named("conformance-trace", summary.trace.input)
        yield source.record(name, PIPELINE.meaning(word, "trace.status"), word, f"{locator}/trace")


def _named(check: str, path: Any) -> str:
    return f"{check}:{path}" if text(path) and path != "(missing)" else check
