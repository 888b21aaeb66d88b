"""The JSON of hyperfine and pytest-benchmark. A timing is a verdict only against a threshold."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from execmatrix.contract.classification import INCOMPLETE, PASSED, exactly, one_of
from execmatrix.contract.records import Record
from execmatrix.formats.base.json_report import JsonObject, JsonReport, at, number
from execmatrix.formats.base.source import Format, Source
from execmatrix.formats.base.status_map import Status, StatusMap

MEASURED = one_of("pass", "fail", reason="inconclusive")

MEAN = Status("mean", "pass", MEASURED, {
    "within the user's threshold": PASSED,
    "above the user's threshold": exactly("threshold-exceeded"),
})  # fmt: skip
_MEANS = StatusMap(MEAN)


def measurement(
    source: Source, name: str, seconds: float, locator: str, limitations: tuple[str, ...] = ()
) -> Record:
    threshold, mean = source.options.threshold_ms, number(seconds * 1000)
    if mean is None:
        return source.record(name, MEASURED, None, locator, message="the mean is not a time")
    if threshold is None:
        message = f"the mean is {mean:.6g} ms, and there is no threshold to hold it against"
        return source.record(name, _MEANS.meaning("mean"), None, locator, message=message)
    side = "within" if mean <= threshold else "above"
    return source.record(
        name,
        _MEANS.meaning("mean", f"{side} the user's threshold"),
        locator=locator,
        message=f"the mean of {mean:.6g} ms is {side} the threshold of {threshold:g} ms",
        limitations=limitations,
    )


_HYPERFINE_STATUSES = StatusMap(
    MEAN,
    # With --ignore-failure it also times a command that failed, crashed or was never found.
    Status("exit_codes", "pass", None, {
        "not all 0": one_of("fail", "tool-error", "invocation-error"),
        "absent, with a threshold": INCOMPLETE,
    }),
)  # fmt: skip


class _Timing(JsonObject, frozen=True):
    command: str
    mean: float
    exit_codes: list[int | None] | None = msgspec.field(default=None, name="exit_codes")


class _HyperfineReport(JsonObject, frozen=True):
    results: Any


def _read_hyperfine(source: Source) -> Iterator[Record]:
    def timing(entry: _Timing, locator: str) -> Iterator[Record]:
        codes = entry.exit_codes or []
        if bad := [code for code in codes if code != 0]:
            first = "a signal" if bad[0] is None else f"exit code {bad[0]}"
            qualifier, message = (
                "not all 0",
                f"{len(bad)} of {len(codes)} runs ended badly: {first}",
            )
        elif not codes and source.options.threshold_ms is not None:
            qualifier, message = (
                "absent, with a threshold",
                "the report does not say how the runs ended",
            )
        else:
            yield measurement(source, entry.command, entry.mean, locator)
            return
        meaning = _HYPERFINE_STATUSES.meaning("exit_codes", qualifier)
        yield source.record(entry.command, meaning, locator=locator, message=message)

    report = JsonReport(source, "results")
    yield from report.entries(
        report.part(report.root, _HyperfineReport).results, "/results", _Timing, timing
    )
    report.require_whole()


HYPERFINE = Format(
    "hyperfine", "hyperfine JSON", "benchmark", _read_hyperfine, _HYPERFINE_STATUSES.words
)


_UNSEEN = ("the report does not show whether the test's assertions held",)


class _Statistics(JsonObject, frozen=True):
    mean: float


class _Benchmark(JsonObject, frozen=True):
    name: str
    stats: _Statistics
    fullname: str | None = None


class _PytestBenchmarkReport(JsonObject, frozen=True):
    benchmarks: Any


def _read_pytest_benchmark(source: Source) -> Iterator[Record]:
    def benchmark(entry: _Benchmark, locator: str) -> Iterator[Record]:
        yield measurement(source, entry.fullname or entry.name, entry.stats.mean, locator, _UNSEEN)

    report = JsonReport(source, "benchmarks")
    benchmarks = report.part(report.root, _PytestBenchmarkReport).benchmarks
    report.name_tool(None, at(report.root, "version"))
    # Outside a repository the id is a word, and a dirty tree is not the commit that it names.
    commit = at(report.root, "commit_info")
    if re.fullmatch("[0-9a-f]{7,64}", str(at(commit, "id"))) and not at(commit, "dirty"):
        report.name_revision(commit["id"])
    yield from report.entries(benchmarks, "/benchmarks", _Benchmark, benchmark)
    report.require_whole()


PYTEST_BENCHMARK = Format(
    "pytest-benchmark",
    "pytest-benchmark JSON",
    "benchmark",
    _read_pytest_benchmark,
    StatusMap(MEAN).words,
)
