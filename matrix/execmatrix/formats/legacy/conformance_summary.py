"""Conformance summaries: rule results and reports over many runs, and the two trace shapes."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from execmatrix.contract.meaning import CONTRADICTORY, PASSED, UNREADABLE, exactly
from execmatrix.contract.records import Record
from execmatrix.formats.glossary import Glossary, Term
from execmatrix.formats.json_report import JsonReport, Shape, at, number
from execmatrix.formats.legacy.conformance_traces import COUNTS, PIPELINE, trace_records
from execmatrix.formats.signs import BROKE, SKIPPED, TIMED_OUT
from execmatrix.formats.source import Format, Source

_INVALID_RULE = "Rule validation error:"
_TOO_SLOW = "Rule execution failed: Operation timeout"
_UNSHOWN = "show trouble that no entry shows"

RULES = Glossary(
    Term("pass", "pass", PASSED, {"with a violation": CONTRADICTORY}),
    Term("fail", "fail", exactly("check-failed"), {_INVALID_RULE: BROKE, _TOO_SLOW: TIMED_OUT}),
    Term("skip", "skip", SKIPPED),
    Term("timeout", "fail", TIMED_OUT),
    # A report gives this word, and no environment, to a file that would not parse.
    Term("error", "fail", BROKE, {_TOO_SLOW: TIMED_OUT, "environment unknown": UNREADABLE}),
)
TOTALS = Glossary(Term("totals", "pass", None, {_UNSHOWN: CONTRADICTORY}))


class _Violation(Shape, frozen=True):
    message: str = ""


class _Rule(Shape, frozen=True):
    rule_id: str
    status: str
    violation: _Violation | None = None
    duration: Any = None


class _Input(Shape, frozen=True):
    file: str
    status: str
    environment: str | None = None
    total_violations: float | None = None


class _Totals(Shape, frozen=True):
    rules_failed: float = 0
    rules_error: float = 0
    rules_errored: float = 0
    rules_skipped: float = 0


class _RuleResults(Shape, frozen=True):
    results: Any
    overall: str | None = None
    violations: Any = None
    summary: _Totals = _Totals()


class _Report(Shape, frozen=True):
    inputs: Any
    status: str | None = None
    runs_analyzed: float = 0
    status_breakdown: dict[str, float] | None = None
    totals: _Totals = _Totals()


def read(source: Source) -> Iterator[Record]:
    report = JsonReport(source, "results", "violations", "inputs")
    if at(report.root, "inputs") is not None:
        yield from _report(report, report.part(report.root, _Report))
    elif at(report.root, "results") is not None:
        yield from _rule_results(report, report.part(report.root, _RuleResults))
    else:
        report.require_whole()
        yield from trace_records(report, report.root, "")


def _rule_results(report: JsonReport, results: _RuleResults) -> Iterator[Record]:
    words: Counter[str] = Counter()

    def rule(entry: _Rule, locator: str) -> Iterator[Record]:
        word, message = entry.status, entry.violation.message if entry.violation else None
        words[word] += 1
        marker = next(filter((message or "").startswith, (_INVALID_RULE, _TOO_SLOW)), None)
        meaning = RULES.meaning(word, marker, "with a violation" if entry.violation else None)
        # The 0 of a skipped rule is a default.
        duration = None if word == "skip" else number(entry.duration)
        yield report.source.record(entry.rule_id, meaning, word, locator, duration, message)

    yield from report.entries(results.results, "/results", _Rule, rule)
    report.require_whole()
    totals, troubled = results.summary, words.total() - words["pass"] - words["skip"]
    yield from report.unshown(TOTALS.meaning("totals", _UNSHOWN), {
        "failed rules": (totals.rules_failed, words["fail"]),
        "broken rules": (totals.rules_error, troubled - words["fail"]),
        "skipped rules": (totals.rules_skipped, words["skip"]),
        "or more violations": (bool(results.violations), troubled),
        f"overall {results.overall}": (results.overall not in ("pass", "skip"), troubled),
    })  # fmt: skip


def _report(report: JsonReport, runs: _Report) -> Iterator[Record]:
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
