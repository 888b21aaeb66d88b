"""The folder of reports that a run leaves."""

from pathlib import Path

import msgspec

from execmatrix.contract.writing import write_records
from execmatrix.formats.exporting import export
from execmatrix.harness.certificate import (
    CERTIFICATE,
    TRANSCRIPTS,
    earns_certificate,
    write_certificate,
)
from execmatrix.harness.known_failures import draft
from execmatrix.harness.reports import html, markdown
from execmatrix.harness.reports.records import as_records
from execmatrix.harness.results import Report, Run
from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath, atomic_output, open_input, write_atomically

REPORT = "report.json"
FAILURES_DRAFT = "known-failures.draft.toml"
_RECORDS = "results.jsonl"
_JUNIT = "junit.xml"
_RENDERED = {"report.html": html.render, "report.md": markdown.render, "badge.svg": html.badge}


def clear_reports(folder: Path) -> None:
    """Remove an earlier run's files, so that a run which dies leaves no verdict behind."""
    for name in (CERTIFICATE, TRANSCRIPTS, REPORT, FAILURES_DRAFT, _RECORDS, _JUNIT, *_RENDERED):
        (folder / name).unlink(missing_ok=True)
    folder.mkdir(parents=True, exist_ok=True)


def write_reports(report: Report, folder: Path, certified: Run | None = None) -> None:
    write_atomically(folder / REPORT, msgspec.json.encode(report))
    for name, render in _RENDERED.items():
        write_atomically(folder / name, render(report))
    records = list(as_records(report))
    write_records(records, folder / _RECORDS)
    with atomic_output(folder / _JUNIT) as stream:
        export(records, "junit", stream)
    if certified and certified.counts["fail"]:
        write_atomically(folder / FAILURES_DRAFT, draft(certified))
    if certified and earns_certificate(certified):
        write_certificate(certified, folder)


def read_report(path: StrPath) -> Report:
    """A `report.json`, given as the file or as its folder."""
    file = Path(path) / REPORT if Path(path).is_dir() else Path(path)
    with open_input(file) as stream:
        try:
            return msgspec.json.decode(stream.read().decode("utf-8-sig"), type=Report)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(str(file), f"is no {REPORT} of the harness: {error}") from None
