"""The records in the reports that a launch wrote."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from execmatrix.contract.classification import EXECMATRIX, PASSED, Classification, exactly
from execmatrix.contract.io.reader import SeenIds, read_batches
from execmatrix.contract.io.sequence import Completeness
from execmatrix.contract.records import Reason, Record
from execmatrix.formats.adapt import read_report
from execmatrix.formats.base.markers import UNTROUBLED
from execmatrix.formats.base.source import AdaptOptions
from execmatrix.formats.inputs.reader import is_no_report
from execmatrix.formats.inputs.recognition import RECORDS, recognise
from execmatrix.producers.checks.check import ReportSpec
from execmatrix.producers.provenance import sanitize_text
from execmatrix.producers.record_builder import RecordBuilder
from execmatrix.producers.report_file import ReportFile
from execmatrix.producers.spool import RecordSpool
from execmatrix.support.errors import InputError
from execmatrix.support.files import open_input

_NAMES = {"file": "the report", "stdout": "the tool's output", "output": "the tool's output"}
_LEFT_OUT = "entries that an option of the tool hides were left out"


def read_tool_reports(
    files: Sequence[ReportFile], builder: RecordBuilder, exit_code: int
) -> RecordSpool:
    """Raises InputError if no report can be read. Beside others, a bad one has a record."""
    report = builder.check.report
    assert report
    spools: dict[Path, RecordSpool] = {}
    problems: list[InputError] = []
    for file in files:
        name = _NAMES[report.channel]
        name += f" {sanitize_text(file.place.name)}" if report.more_paths else ""
        known, has_report = len(problems), False
        try:
            found = file.reports(name, builder)
        except InputError as problem:
            problems.append(problem)
            continue
        is_alone = len(files) == len(found) == 1
        for path, own_name, was_found in found:
            try:
                if path not in spools:
                    spools[path] = _records_of(file, path, own_name, builder, exit_code, is_alone)
                has_report = True
            except InputError as problem:
                if not (was_found and is_no_report((path.name,), problem)):
                    problems.append(problem)
        if not has_report and len(problems) == known:
            problems.append(InputError(name, "was not written"))
    if not spools:
        raise problems[0]
    if len(spools) == 1 and not problems:
        return spools.popitem()[1]
    # An empty target or engine beside others that ran tests is no trouble.
    records = chain.from_iterable(spools.values())
    spool = RecordSpool(record for record in records if record.reason.code != "no-checks")
    spool = spool if spool.count else spools.popitem()[1]
    unread = [builder.check_record(*malformed(problem, exit_code)) for problem in problems]
    builder.failures.add(unread)
    spool.extend(unread)
    return spool


def malformed(error: InputError, exit_code: int, hint: str = "") -> tuple[Classification, str]:
    place = "" if error.line is None else f", at line {error.line},"
    message = f"{error.name}{place} {error.problem} (exit code {exit_code}){hint}"
    return exactly("malformed-output"), sanitize_text(message)


def _records_of(
    file: ReportFile, path: Path, name: str, builder: RecordBuilder, exit_code: int, is_alone: bool
) -> RecordSpool:
    report = builder.check.report
    assert report
    try:
        with open_input(path) as stream:
            records = _read(stream, name, report, exit_code, builder.mask)
            if report.hidden:
                records = _without_hidden(records, report.hidden, builder.check.subject.id)
            records = builder.entries(records, report.keeps_kinds)
            first = list(islice(records, 2))
            if not first:
                raise InputError(name, "is empty")
            # A pass before a bad exit is only the part of the check that was reached.
            is_all = len(first) == 1 and (exit_code == 0 or first[0].outcome != "pass")
            if is_alone and is_all and (report.naming != "own" or _is_for_check(first[0], builder)):
                file.refuse_backdated(path, name, first)
                return RecordSpool([builder.sole_entry(first[0])])
            records = chain(first, records)
            spool = RecordSpool(records if report.naming == "own" else _renamed(records, builder))
    except OSError as error:
        raise InputError(name, f"cannot be read: {error.strerror}") from None
    has_time = first[0].started_at or first[0].completed_at
    file.refuse_backdated(path, name, spool if has_time else ())
    return spool


def _is_for_check(record: Record, builder: RecordBuilder) -> bool:
    has_no_place = record.origin is not None and record.origin.locator is None
    return has_no_place and record.subject.id == builder.check.subject.id


def _read(
    stream: BinaryIO, name: str, report: ReportSpec, exit_code: int, mask: Callable[[str], str]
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


def _renamed(records: Iterator[Record], builder: RecordBuilder) -> Iterator[Record]:
    check = builder.check
    assert check.report
    for position, record in enumerate(records, 1):
        name = position if check.report.naming == "numbered" else record.subject.id
        subject = replace(record.subject, id=f"{check.subject.id}::{name}")
        yield record if _is_for_check(record, builder) else replace(record, subject=subject)
