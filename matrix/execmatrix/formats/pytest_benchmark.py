"""pytest-benchmark's --benchmark-json."""

import re
from collections.abc import Iterator
from typing import Any

from execmatrix.contract.records import Record
from execmatrix.formats.glossary import Glossary
from execmatrix.formats.json_report import JsonReport, Shape, at
from execmatrix.formats.measurements import MEAN, measurement
from execmatrix.formats.source import Format, Source

_UNSEEN = ("the report does not show whether the test's assertions held",)


class _Statistics(Shape, frozen=True):
    mean: float


class _Benchmark(Shape, frozen=True):
    name: str
    stats: _Statistics
    fullname: str | None = None


class _Report(Shape, frozen=True):
    benchmarks: Any


def read(source: Source) -> Iterator[Record]:
    def benchmark(entry: _Benchmark, locator: str) -> Iterator[Record]:
        yield measurement(source, entry.fullname or entry.name, entry.stats.mean, locator, _UNSEEN)

    report = JsonReport(source, "benchmarks")
    benchmarks = report.part(report.root, _Report).benchmarks
    report.name_tool(None, at(report.root, "version"))
    # Outside a repository the id is a word, and a dirty tree is not the commit that it names.
    commit = at(report.root, "commit_info")
    if re.fullmatch("[0-9a-f]{7,64}", str(at(commit, "id"))) and not at(commit, "dirty"):
        report.name_revision(commit["id"])
    yield from report.entries(benchmarks, "/benchmarks", _Benchmark, benchmark)
    report.require_whole()


FORMAT = Format(
    "pytest-benchmark", "pytest-benchmark JSON", "benchmark", read, Glossary(MEAN).words
)
