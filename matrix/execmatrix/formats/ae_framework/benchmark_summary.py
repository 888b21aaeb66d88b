"""Benchmark reports and comparisons. Their latencies are in the wrong unit, so none is kept."""

from collections.abc import Iterator
from typing import Any

from execmatrix.contract.classification import CONTRADICTORY, PASSED, exactly
from execmatrix.contract.records import Record
from execmatrix.formats.ae_framework.shared import require_version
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

    report = JsonReport(source, "summary", "candidates")
    if require_version(report, "benchmark-report/v1", "bench-compare/v1") == "bench-compare/v1":
        yield from report.entries(
            at(report.root, "candidates"), "/candidates", _BenchmarkCandidate, candidate
        )
    else:
        yield from report.entries(at(report.root, "summary"), "/summary", _Task, task)
    report.require_whole()


FORMAT = Format(
    "benchmark-summary", "a benchmark summary", "benchmark", read, REPORT.words + COMPARISON.words
)
