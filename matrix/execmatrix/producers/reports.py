"""Reading the report that a check promised."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import BinaryIO

from msgspec.structs import replace

from execmatrix.contract.reading import SeenIds, read_batches
from execmatrix.contract.records import Record
from execmatrix.formats.adapting import read_report
from execmatrix.formats.recognition import RECORDS, recognise
from execmatrix.formats.source import AdaptOptions
from execmatrix.producers.check import Report
from execmatrix.producers.recording import Recording
from execmatrix.producers.report_files import ReportFile
from execmatrix.producers.spool import Spool
from execmatrix.support.errors import InputError

_NAMES = {"file": "the report", "stdout": "the tool's output", "output": "the tool's output"}


def read_promised(file: ReportFile, recording: Recording, exit_code: int) -> Spool:
    """Raises InputError if the report is missing, stale or malformed."""
    report = recording.check.report
    assert report
    name = _NAMES[report.channel]
    with file.opened(name) as stream:
        records = recording.entries(_read(stream, name, report, exit_code))
        first = list(islice(records, 2))
        if not first:
            raise InputError(name, "is empty")
        # A pass before a bad exit is only the part of the check that was reached.
        is_all = len(first) == 1 and (exit_code == 0 or first[0].outcome != "pass")
        if is_all and (report.naming != "own" or _is_whole(first[0], recording)):
            return Spool([recording.sole_entry(first[0])])
        records = chain(first, records)
        return Spool(records if report.naming == "own" else _renamed(records, recording))


def _is_whole(record: Record, recording: Recording) -> bool:
    has_no_place = record.origin is not None and record.origin.locator is None
    return has_no_place and record.subject.id == recording.check.subject.id


def _read(stream: BinaryIO, name: str, report: Report, exit_code: int) -> Iterator[Record]:
    if (format := report.format or recognise(stream, name)) != RECORDS:
        # What another exit code adds depends on its declared meaning, which adapters do not know.
        clean_exit = 0 if exit_code == 0 else None
        options = AdaptOptions(
            format, clean_exit, report.expect_answer, threshold_ms=report.threshold_ms
        )
        yield from read_report(stream, name, options)
        return
    for batch in read_batches(stream, name, SeenIds()):
        for violation in batch.violations:
            raise InputError(name, violation.problem, violation.line)
        yield from batch.records


def _renamed(records: Iterator[Record], recording: Recording) -> Iterator[Record]:
    check = recording.check
    assert check.report
    for position, record in enumerate(records, 1):
        name = position if check.report.naming == "numbered" else record.subject.id
        subject = replace(record.subject, id=f"{check.subject.id}::{name}")
        yield record if _is_whole(record, recording) else replace(record, subject=subject)
