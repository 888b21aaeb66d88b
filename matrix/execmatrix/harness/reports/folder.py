"""The folder of reports that a run leaves."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from execmatrix.contract.classification import Classification, exactly, one_of
from execmatrix.contract.io.sequence import as_sequence
from execmatrix.contract.io.writer import write_records
from execmatrix.contract.records import Record, Subject, Tool
from execmatrix.contract.vocabulary import ReasonCode
from execmatrix.formats.registry import export
from execmatrix.harness.cases.selection import known_failures_toml
from execmatrix.harness.certificate.statement import (
    CERTIFICATE,
    PREDICATE_TYPE,
    TRANSCRIPTS,
    earns_certificate,
    write_certificate,
)
from execmatrix.harness.reports import html, markdown
from execmatrix.harness.results import ParticipantRun, Report
from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath, atomic_output, open_input, write_atomically
from execmatrix.support.limits import MIB
from execmatrix.support.text import saved_text
from execmatrix.version import VERSION

_HARNESS = Tool("execmatrix", VERSION, None)
_NOTHING_EXAMINED = "no case applies to what it offers"
_PARTIAL = "only some cases were selected; run them all, or join shards with `report merge`"

REPORT = "report.json"
FAILURES_DRAFT = "known-failures.draft.toml"
_RECORDS = "results.jsonl"
_JUNIT = "junit.xml"
# A certificate names its type after the cases.
_SIGN_WITHIN_BYTES = 4 * MIB
_RENDERED = {"report.html": html.render, "report.md": markdown.render, "badge.svg": html.badge}
# What shows that the harness wrote a file of this name. The certificate is the first to go.
_SIGNS = {
    CERTIFICATE: PREDICATE_TYPE,
    TRANSCRIPTS: r'\A\{"harness":',
    "badge.svg": 'aria-label="execution-result/v1: ',
    REPORT: '"execmatrix-report/v1"',
    "report.html": "<title>Conformance: ",
    "report.md": r"\A# Conformance: ",
    **dict.fromkeys((_RECORDS, _JUNIT), '"kind":"conformance".{,9999}?"tool":."id":"execmatrix",'),
}


def as_records(report: Report) -> Iterator[Record]:
    return as_sequence(
        _meaning(reason).record(
            "", Subject(name, "conformance", None), message, required=required, tool=_HARNESS
        )
        for name, reason, message, required in _results(report)
    )


def _meaning(reason: ReasonCode) -> Classification:
    if reason == "incomplete":
        return one_of(reason=reason)
    return exactly(reason, "planned" if reason == "capability-unavailable" else None)


def _results(report: Report) -> Iterator[tuple[str, ReasonCode, str | None, bool]]:
    for participant, result in report.named_results:
        yield f"{participant}::{result.id}", result.reason, result.message, result.applies
    for run in report.runs:
        for problem in run.problems:
            yield run.name, "check-failed", problem, True
        if not run.whole:
            yield run.name, "incomplete", _PARTIAL, True
        is_excused = run.name in report.absent and len(report.absent) < len(report.runs)
        if not is_excused and not any(result.applies for result in run.results):
            yield run.name, "no-checks", _NOTHING_EXAMINED, True
    for each in report.planted:
        if not each.detected:
            yield f"{each.detector}::{each.was}-to-{each.now}", "check-failed", str(each), True
    if report.left_out:
        yield "matrix", "incomplete", f"these rows were not run: {', '.join(report.left_out)}", True


def withdraw_reports(folder: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Remove an earlier run's verdict, before anything can go wrong with this one.

    Inputs stay, and so does a file that only has the name of one of ours.
    """
    kept = {_report_file(path).resolve() for path in inputs}
    for name, sign in _SIGNS.items():
        path = Path(folder, name)
        if path.is_file() and path.resolve() not in kept:
            with path.open("rb") as stream:
                is_ours = re.search(sign.encode(), stream.read(_SIGN_WITHIN_BYTES))
            if is_ours:
                path.unlink()


def clear_reports(folder: Path, known_failures: StrPath | None = None) -> None:
    """Make room for a run that starts. A draft that serves as its known failures stays."""
    for name in _SIGNS:
        (folder / name).unlink(missing_ok=True)
    if not known_failures or Path(known_failures).resolve() != (folder / FAILURES_DRAFT).resolve():
        (folder / FAILURES_DRAFT).unlink(missing_ok=True)
    folder.mkdir(parents=True, exist_ok=True)


def write_reports(report: Report, folder: Path, certified: ParticipantRun | None = None) -> None:
    """Write every file, or leave none."""
    try:
        _write_reports(report, folder, certified)
    except BaseException:
        withdraw_reports(folder)
        raise


def _write_reports(report: Report, folder: Path, certified: ParticipantRun | None) -> None:
    write_atomically(folder / REPORT, msgspec.json.encode(report))
    for name, render in _RENDERED.items():
        write_atomically(folder / name, render(report))
    records = list(as_records(report))
    write_records(records, folder / _RECORDS)
    with atomic_output(folder / _JUNIT) as stream:
        export(records, "junit", stream)
    if certified and certified.counts["fail"] and not (folder / FAILURES_DRAFT).exists():
        write_atomically(folder / FAILURES_DRAFT, known_failures_toml(certified))
    if certified and earns_certificate(certified):
        write_certificate(certified, folder)


def read_report(path: StrPath) -> Report:
    """A `report.json`, given as the file or as its folder."""
    file = _report_file(path)
    with open_input(file) as stream:
        try:
            return msgspec.json.decode(saved_text(stream.read()), type=Report)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(str(file), f"is no {REPORT} of the harness: {error}") from None


def _report_file(path: StrPath) -> Path:
    return Path(path) / REPORT if Path(path).is_dir() else Path(path)
