"""The records of one report, with those that stand for the run as a whole."""

import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import BinaryIO

from msgspec import structs

from execmatrix.contract.classification import CONTRADICTORY, INCOMPLETE, NO_CHECKS, UNREADABLE
from execmatrix.contract.io.sequence import closed, is_in
from execmatrix.contract.records import Record
from execmatrix.formats.base.carry import without_invalid
from execmatrix.formats.base.content import head_of
from execmatrix.formats.base.source import AdaptOptions, CutOff, Format, Source, StatusRow
from execmatrix.formats.exit_codes import Failures
from execmatrix.formats.inputs.recognition import RECORDS, recognise
from execmatrix.formats.registry import load_format
from execmatrix.support.errors import InputError
from execmatrix.support.text import printable

_BATCH = 500

# What holds in every format, beside its own table.
RUN_WORDS = (
    StatusRow("no check at all", NO_CHECKS, "pass"),
    StatusRow("an exit code that the entries in trouble do not explain", CONTRADICTORY, "pass"),
    StatusRow("a file that is cut off", INCOMPLETE, "pass"),
    StatusRow("an empty, damaged or unknown file", UNREADABLE, "pass"),
)


def read_report(stream: BinaryIO, name: str, options: AdaptOptions) -> Iterator[Record]:
    """The records in a seekable stream. Raises InputError after all that could be read."""
    format = options.format or recognise(stream, name)
    if format == RECORDS:
        from execmatrix.contract.validate import parse_records  # Slow to import.

        yield from parse_records(stream.read(), name)
    else:
        source = Source(stream, name, load_format(format), options)
        yield from chain.from_iterable(report_batches(source))


def report_batches(source: Source) -> Iterator[list[Record]]:
    """The report's records. Those that it did not carry form the sequence `source.sequence`."""
    count, last, ready = 0, None, list[Record]()
    try:
        for batch in _with_run_records(source):
            # It has waited for this batch, so that a small report comes as one.
            if ready:
                yield ready
            if source.options.job:
                batch = [_in_job(record, source) for record in batch]
            own = (
                [r for r in batch if is_in(source.sequence, r)] if source.carries_records else batch
            )
            if own:
                count += len(own)
                batch = [last, *batch] if last else batch
                last = own[-1]
                batch = batch[:-1] if batch[-1] is last else [r for r in batch if r is not last]
            ready = batch
    except InputError:
        yield [*ready, closed(last, count)] if last else ready
        raise
    yield [*ready, closed(last, count)] if last else ready


def _in_job(record: Record, source: Source) -> Record:
    """A record that the report only carries stays as it is."""
    if not is_in(source.sequence, record):
        return record
    labelled = record.configuration | {"job": source.options.job}
    return structs.replace(record, configuration=labelled)


def _with_run_records(source: Source) -> Iterator[list[Record]]:
    exit_code = source.options.exit_code
    if not (source.format.may_be_empty and exit_code == 0):
        head_of(source.stream, source.name)
    has_checks, failures = False, Failures()
    for batch in _batches(source.format.read(source)):
        if source.carries_records:
            batch = without_invalid(batch, source)
        has_checks = True
        if exit_code:
            failures.add(batch)
        yield batch
    if source.damage:
        raise source.damage
    if not has_checks:
        yield [source.run_record(NO_CHECKS, "the report holds no check")]
    if message := failures.unexplained(exit_code or 0, source.tool.id or source.format.name):
        yield [source.run_record(CONTRADICTORY, message, exit_code=exit_code)]


def _batches(records: Iterator[Record]) -> Iterator[list[Record]]:
    """Loses nothing that was read before an error."""
    while True:
        batch: list[Record] = []
        try:
            batch.extend(islice(records, _BATCH))
        except InputError:
            yield batch
            raise
        if not batch:
            return
        yield batch


def problem_record(
    problem: InputError, stream: BinaryIO | None, format: str | None, options: AdaptOptions
) -> Record:
    """Stands for what could not be read. Its id follows from the content, or else from the name."""
    place = "" if problem.line is None else f", line {problem.line}"
    message = f"the input{place}: {problem.problem}" if stream else printable(str(problem))
    stand_in = Format(format or "unknown", "", "other", lambda _: iter(()), ())
    options = replace(options, salt=options.salt + message)
    source = Source(stream or io.BytesIO(), problem.name, stand_in, options)
    meaning = INCOMPLETE if isinstance(problem, CutOff) else UNREADABLE
    facts = {} if stream else {"origin": None}
    return closed(source.record("unreadable input", meaning, message=message, **facts), 1)
