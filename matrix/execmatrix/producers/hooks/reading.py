"""The records of all runners that were seen below one launch."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from execmatrix.contract.classification import UNREADABLE, Classification
from execmatrix.contract.records import Record
from execmatrix.producers.hooks.events import EndEvent, ReportEvent, StartEvent, read_events
from execmatrix.producers.hooks.judge import EventJudge
from execmatrix.producers.record_builder import RecordBuilder
from execmatrix.producers.spool import RecordSpool
from execmatrix.support.errors import InputError
from execmatrix.support.files import open_input

# A job that holds `run` itself says nothing about the runners below it.
_JOB_VARIABLES = ("TOX_ENV_NAME", "NOX_CURRENT_SESSION")


class _RunnerOutput(NamedTuple):
    judge: EventJudge
    results: RecordSpool


class SeenRunners:
    """The runners in the order of their starts, without listing and version calls."""

    def __init__(self, files: list[Path], builder: RecordBuilder) -> None:
        self._builder = builder
        runs = (self._read(file) for file in files)
        self._runs = sorted(
            (run for run in runs if not run.judge.is_withdrawn),
            key=lambda run: run.judge.start.time,
        )

    def __bool__(self) -> bool:
        return bool(self._runs)

    @property
    def last(self) -> EventJudge:
        return self._runs[-1].judge

    def results(self) -> Iterator[Record]:
        return self._as_entries(chain.from_iterable(run.results for run in self._runs))

    def cut_off(self, classification: Classification, message: str) -> Iterator[Record]:
        """The tests that were under way when the whole check was ended."""
        records = (
            run.judge.cut_off(classification, message) for run in self._runs if not run.judge.end
        )
        return self._as_entries(chain.from_iterable(records))

    def closing_records(self, declared_exit: int | None = None) -> Iterator[Record]:
        records = (run.judge.closing_records(declared_exit) for run in self._runs)
        return self._as_entries(chain.from_iterable(records))

    def _as_entries(self, records: Iterator[Record]) -> Iterator[Record]:
        builder = self._builder
        check = builder.check
        for record in builder.entries(records, keeps_kinds=check.subject.kind == "other"):
            is_for_check = check.hooks == "named" and record.subject.id == check.subject.id
            yield builder.sole_entry(record) if is_for_check else record

    def _read(self, file: Path) -> _RunnerOutput:
        events, results = read_events(file), RecordSpool()
        try:
            first = next(events, None)
        except InputError:
            first = None
        judge = EventJudge(
            _own_job_only(first) if isinstance(first, StartEvent) else StartEvent("a runner"),
            self._builder.mask,
        )
        if self._builder.check.hooks == "named":
            judge.subject = self._builder.check.subject

        def records() -> Iterator[Record]:
            try:
                for event in events if isinstance(first, StartEvent) else ():
                    if isinstance(event, ReportEvent):
                        yield from _report(file.parent / event.path, event.format, judge)
                    elif record := judge.take(event):
                        yield record
            except InputError as error:
                judge.add_error(UNREADABLE, f"what {judge.start.runner} wrote {error.problem}")
                judge.take(EndEvent())

        results.extend(records())
        return _RunnerOutput(judge, results)


def _own_job_only(start: StartEvent) -> StartEvent:
    return replace(start, job=None) if start.job in map(os.getenv, _JOB_VARIABLES) else start


def _report(path: Path, format: str | None, judge: EventJudge) -> Iterator[Record]:
    from execmatrix.formats.adapt import read_report  # Slow to import.
    from execmatrix.formats.base.source import AdaptOptions

    with open_input(path) as stream:
        yield from map(judge.adopt, read_report(stream, path.name, AdaptOptions(format)))
