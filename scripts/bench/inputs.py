"""The files and folders that the benchmark's commands name."""

import subprocess
import sys
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from pathlib import Path

from scripts.bench.workloads import json_reports, projects, records, text_reports, xml_reports

_JOBS = 20
_CLAIMS = '[[claim]]\nid = "all"\nevidence = ["checks/*"]\nassumptions = ["exit-zero-means-pass"]'
_OUTPUT = "<system-out>INFO started\nINFO done\n</system-out><system-err/>"
_GOOGLETEST = (
    'file="shop.cc" line="7" status="run" result="completed" timestamp="2030-01-01T12:00:00"'
)

# Each of these has one failure and one skip in fifty.
REPORTS: dict[str, Callable[[int], Iterable[str]]] = {
    "junit.xml": xml_reports.junit,
    "report.tap": text_reports.tap,
    "report.trx": xml_reports.trx,
    "nunit.xml": xml_reports.nunit,
    "xunit.xml": xml_reports.xunit_net,
    "testng.xml": xml_reports.testng,
    "robot.xml": xml_reports.robot,
    "jest.json": json_reports.jest,
    "mocha.json": json_reports.mocha,
    "playwright.json": json_reports.playwright,
    "rspec.json": json_reports.rspec,
    "cucumber.ndjson": json_reports.cucumber,
    "cargo.txt": text_reports.cargo_test,
}
_FILES = REPORTS | {
    "failing.xml": xml_reports.junit_all_failing,
    "passing.xml": xml_reports.junit_without_failures,
    "output.xml": partial(xml_reports.junit_of_passes, inside=_OUTPUT),
    "googletest.xml": partial(xml_reports.junit_of_passes, attributes=_GOOGLETEST),
    "small.xml": lambda _: xml_reports.junit_without_failures(200),
    "report.sarif": json_reports.sarif,
    "run.jsonl": records.process_records,
    "one.json": lambda _: records.process_records(1),
    "claims.toml": lambda _: [_CLAIMS],
    "request.jsonl": lambda _: ['{"type": "validate", "path": "adapted.jsonl"}\n'],
}


def _jobs(count: int) -> Iterable[tuple[str, Iterable[str]]]:
    for job in range(_JOBS):
        report = xml_reports.junit_without_failures(count // 2, skips=True)
        yield f"job-{job}/junit.xml", chain([f"<!-- {job} -->"], report)


_FOLDERS: dict[str, Callable[[int], Iterable[tuple[str, Iterable[str]]]]] = {
    "small/": lambda _: ((f"{n}.xml", xml_reports.junit(10, f"test_{n}")) for n in range(1000)),
    "jobs/": _jobs,
    "python/": lambda _: projects.pytest_project(),
    "javascript/": lambda _: projects.jest_project(),
}


def write_inputs(commands: str, folder: Path, count: int) -> None:
    """Those that the commands name, unless they are there already."""
    if "request.jsonl" in commands or "adapted.jsonl" in commands:
        write_inputs("junit.xml", folder, count)
        with (folder / "adapted.jsonl").open("wb") as file:
            adapt = [sys.executable, "-m", "execmatrix", "adapt", "junit.xml"]
            subprocess.run(adapt, cwd=folder, stdout=file, check=True)
    for name in (*_FILES, *_FOLDERS):
        if name in commands and not (folder / name).exists():
            files = _FOLDERS[name](count) if name in _FOLDERS else [("", _FILES[name](count))]
            for inner, pieces in files:
                path = folder / name / inner
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("w", encoding="utf-8") as file:
                    file.writelines(pieces)
