"""Reading the report that a check promised."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import BinaryIO

from msgspec.structs import replace

from execmatrix.contract.meaning import EXECMATRIX, PASSED
from execmatrix.contract.reading import SeenIds, read_batches
from execmatrix.contract.records import Reason, Record
from execmatrix.contract.sequence import Completeness
from execmatrix.formats.adapting import read_report
from execmatrix.formats.recognition import RECORDS, recognise
from execmatrix.formats.signs import UNTROUBLED
from execmatrix.formats.source import AdaptOptions
from execmatrix.producers.check import Report
from execmatrix.producers.recording import Recording
from execmatrix.producers.report_files import ReportFile
from execmatrix.producers.spool import Spool
from execmatrix.support.errors import InputError

_NAMES = {"file": "the report", "stdout": "the tool's output", "output": "the tool's output"}
_LEFT_OUT = "entries that an option of the tool hides were left out"


def read_promised(file: ReportFile, recording: Recording, exit_code: int) -> Spool:
    """Raises InputError if the report is missing, stale or malformed."""
    report = recording.check.report
    assert report
    name = _NAMES[report.channel]
    with file.opened(name) as stream:
        records = _read(stream, name, report, exit_code, recording.mask)
        if report.hidden:
            records = _without_hidden(records, report.hidden, recording.check.subject.id)
        records = recording.entries(records, report.keeps_kinds)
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


def _read(
    stream: BinaryIO, name: str, report: Report, exit_code: int, mask: Callable[[str], str]
) -> Iterator[Record]:
    if (format := report.format or recognise(stream, name)) != RECORDS:
        # What another exit code adds depends on its declared meaning, which adapters do not know.
        clean_exit = 0 if exit_code == 0 else None
        options = AdaptOptions(
            format, clean_exit, report.expect_answer, threshold_ms=report.threshold_ms, mask=mask
        )
        for record in read_report(stream, name, options):
            # A record that the report only carried has not been through the reader's mask.
            yield record if record.producer is EXECMATRIX else _adopted(record, mask)
        return
    completeness = Completeness()
    for batch in read_batches(stream, name, SeenIds()):
        for violation in batch.violations:
            raise InputError(name, violation.problem, violation.line)
        completeness.see(batch.records, name)
        yield from (_adopted(record, mask) for record in batch.records)
    for problem in completeness.problems():
        raise problem


def _adopted(record: Record, mask: Callable[[str], str]) -> Record:
    """Another writer's record as one of ours, which the run's sequence must be made of."""
    writer, message = record.producer.id, record.reason.message
    credit = {} if writer == EXECMATRIX.id else {"reportedBy": writer}
    return replace(
        record,
        producer=EXECMATRIX,
        reason=Reason(record.reason.code, message and mask(message)),
        configuration=record.configuration | credit,
    )


def _without_hidden(
    records: Iterator[Record], hidden: frozenset[str], name: str
) -> Iterator[Record]:
    """If nothing but hidden entries shows trouble, the check as a whole has passed."""
    left_out, is_troubled = None, False
    for record in records:
        if record.origin and not hidden.isdisjoint((record.origin.value, record.reason.code)):
            left_out = record
        else:
            is_troubled |= record.outcome not in UNTROUBLED
            yield record
    if left_out and left_out.origin and not is_troubled:
        yield PASSED.record(
            left_out.result_id,
            replace(left_out.subject, id=name),
            tool=left_out.tool,
            limitations=(_LEFT_OUT,),
            origin=replace(left_out.origin, locator=None, value=None),
        )


def _renamed(records: Iterator[Record], recording: Recording) -> Iterator[Record]:
    check = recording.check
    assert check.report
    for position, record in enumerate(records, 1):
        name = position if check.report.naming == "numbered" else record.subject.id
        subject = replace(record.subject, id=f"{check.subject.id}::{name}")
        yield record if _is_whole(record, recording) else replace(record, subject=subject)
