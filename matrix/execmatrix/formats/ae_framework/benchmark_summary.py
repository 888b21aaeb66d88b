"""Benchmark reports and comparisons. Their latencies are in the wrong unit, so none is kept."""

from collections.abc import Iterator
from typing import Any

from execmatrix.contract.classification import CONTRADICTORY, INCOMPLETE, PASSED, exactly
from execmatrix.contract.records import Record
from execmatrix.formats.ae_framework.shared import FAILED, require_version
from execmatrix.formats.base.json_report import JsonObject, JsonReport, at, number
from execmatrix.formats.base.source import Format, Source
from execmatrix.formats.base.status_map import Status, StatusMap
from execmatrix.formats.benchmarks import MEASURED

_THRESHOLDS = ("p95", "throughput", "errorRate", "peakRss")
_STEADINESS = ("p95Cv", "throughputCv", "checksum")
_RATIOS = ("p95Ratio", "throughputRatio", "coldStartRatio", "peakRssRatio")
_MISSED = "p95, throughput, errorRate or peakRss is false"

REPORT = StatusMap(Status("an entry of summary", "pass", MEASURED))
COMPARISON = StatusMap(
    # A ratio that could not be worked out is counted as met.
    Status(
        "pass", "pass", PASSED, {"a ratio is null": MEASURED, "a check is false": CONTRADICTORY}
    ),
    # Noise, or too few runs, also earns this word.
    Status("fail", "fail", MEASURED, {_MISSED: exactly("threshold-exceeded")}),
)

# The reports that time a command: a baseline, and the assurance gate's start-up and cache.
TIMINGS = StatusMap(
    Status("success", "pass", None, {"true": MEASURED, "false": FAILED}),
    Status("a group of samples", "pass", MEASURED, {"a result that was not expected": FAILED}),
    Status("targetMet", "pass", None, {
        "true": PASSED, "false": exactly("threshold-exceeded"),
        "true, without functionalParity": CONTRADICTORY,
    }),
    Status("collectionErrors", "pass", INCOMPLETE),
)  # fmt: skip
_GATE_TIMINGS = ("assurance-gate-startup-benchmark/v1", "assurance-gate-cache-comparison/v1")


class _TimedCommand(JsonObject, frozen=True):
    name: str
    success: bool
    error: str | None = None


class _SampleGroup(JsonObject, frozen=True):
    results: dict[str, int]


class _Decision(JsonObject, frozen=True):
    target_met: bool
    functional_parity: bool


class _GateTimings(JsonObject, frozen=True):
    summary: dict[str, Any]
    decision: _Decision | None = None
    collection_errors: list[Any] | None = None


class _Task(JsonObject, frozen=True):
    name: str


class _BenchmarkCandidate(JsonObject, frozen=True):
    name: str
    overall: str
    checks: dict[str, bool] | None = None
    comparison: Any = None


def read(source: Source) -> Iterator[Record]:
    def task(entry: _Task, locator: str) -> Iterator[Record]:
        meaning = REPORT.meaning("an entry of summary")
        yield source.record(entry.name, meaning, None, locator, None, "there is no threshold")

    def candidate(entry: _BenchmarkCandidate, locator: str) -> Iterator[Record]:
        false = [key for key in _THRESHOLDS + _STEADINESS if at(entry.checks, key) is False]
        null = [key for key in _RATIOS if number(at(entry.comparison, key)) is None]
        meaning = COMPARISON.meaning(
            entry.overall,
            _MISSED if set(false) & set(_THRESHOLDS) else None,
            "a check is false" if false else None,
            "a ratio is null" if null else None,
        )
        problems = [f"{key} was not met" for key in false] + [f"{key} is null" for key in null]
        yield source.record(entry.name, meaning, entry.overall, locator, None, ", ".join(problems))

    def command(entry: _TimedCommand, locator: str) -> Iterator[Record]:
        word = str(entry.success).lower()
        meaning = TIMINGS.meaning("success", word)
        yield source.record(entry.name, meaning, word, locator, None, entry.error)

    report = JsonReport(source, "summary", "candidates", "results")
    root, version = report.root, None
    # The earliest reports have no version.
    if at(root, "schemaVersion") is not None or not (at(root, "summary") or at(root, "results")):
        version = require_version(report, "benchmark-report/v1", "bench-compare/v1", *_GATE_TIMINGS)
    if version in _GATE_TIMINGS:
        yield from _gate_timings(report)
    elif version == "bench-compare/v1":
        yield from report.entries(
            at(root, "candidates"), "/candidates", _BenchmarkCandidate, candidate
        )
    elif not version and at(root, "results"):
        yield from report.entries(at(root, "results"), "/results", _TimedCommand, command)
    else:
        yield from report.entries(at(root, "summary"), "/summary", _Task, task)
    report.require_whole()


def _gate_timings(report: JsonReport) -> Iterator[Record]:
    source, expected = report.source, at(report.root, "fixture", "expectedResult")

    def group(name: str, entry: _SampleGroup, locator: str) -> Iterator[Record]:
        others = [f"{n} {word}" for word, n in entry.results.items() if n and word != expected]
        qualifier = "a result that was not expected" if others else None
        meaning = TIMINGS.meaning("a group of samples", qualifier)
        message = ", ".join(others) or "there is no threshold"
        yield source.record(name, meaning, None, locator, None, message)

    timings = report.part(report.root, _GateTimings)
    report.name_revision(at(report.root, "exactRef"))
    yield from report.members(timings.summary, "/summary", _SampleGroup, group)
    report.require_whole()
    if decision := timings.decision:
        word = str(decision.target_met).lower()
        doubt = None if decision.functional_parity else f"{word}, without functionalParity"
        yield source.record(
            "decision", TIMINGS.meaning("targetMet", doubt, word), word, "/decision"
        )
    if timings.collection_errors:
        yield source.run_record(TIMINGS.meaning("collectionErrors"), "some samples were not taken")


FORMAT = Format(
    "benchmark-summary",
    "a benchmark summary",
    "benchmark",
    read,
    REPORT.words + COMPARISON.words + TIMINGS.words,
)
