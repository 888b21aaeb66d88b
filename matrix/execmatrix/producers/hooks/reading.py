"""The records of all runners that were seen below one launch."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path

from msgspec.structs import replace

from execmatrix.contract.classification import NO_CHECKS, UNREADABLE, Classification
from execmatrix.contract.records import Record
from execmatrix.contract.rules.consumers import RAN_TESTS
from execmatrix.formats.base.markers import FAILED, UNTROUBLED
from execmatrix.producers.hooks.events import (
    EndEvent,
    Event,
    ReportEvent,
    StartEvent,
    read_events,
)
from execmatrix.producers.hooks.judge import EventJudge
from execmatrix.producers.hooks.summaries import UNNAMED_PASSES
from execmatrix.producers.record_builder import RecordBuilder, fresh_id
from execmatrix.producers.spool import RecordSpool
from execmatrix.support.errors import InputError
from execmatrix.support.files import open_input

# The events of a tox environment or nox session, in the folder that its runners write to.
_JOB_FILE = "job.jsonl"


class _RunnerOutput:
    """One start of a runner, or one job of tox or nox."""

    def __init__(self, judge: EventJudge, folder: Path, records: Iterable[Record]) -> None:
        self.judge, self.folder = judge, folder
        self.outcomes: set[str] = set()
        self.results = RecordSpool(map(self._noted, records))

    def _noted(self, record: Record) -> Record:
        if record.reason.code != "no-checks":
            self.outcomes.add(record.outcome)
        return record


class SeenRunners:
    """The runners in the order of their starts, without listing and version calls.

    It is false if there were none. tox and nox are no runners, but their jobs have records too.
    """

    def __init__(
        self, files: list[Path], builder: RecordBuilder, builds: Iterable[list[Event]] = ()
    ) -> None:
        self._builder = builder
        self._job_names: dict[Path, str | None] = {}
        # A job's name must be known before the runners in and below its folder are read.
        files = sorted(files, key=lambda file: (len(file.parts), file.name != _JOB_FILE))
        outputs = [self._read(read_events(file), file) for file in files]
        outputs += (self._read(iter(events), Path()) for events in builds if events)
        outputs.sort(key=lambda run: run.judge.start.time)
        self.has_listing = any(run.judge.is_withdrawn for run in outputs)
        self._all = [run for run in outputs if not run.judge.is_withdrawn]
        self._runs = [run for run in self._all if not run.judge.table.runs_jobs]
        self.has_pass = any("pass" in run.outcomes for run in self._runs)
        self.has_unnamed_passes = any(r.judge.start.options.get(UNNAMED_PASSES) for r in self._runs)
        self.has_results = any(run.outcomes for run in self._runs)
        self._number_reruns()

    def __bool__(self) -> bool:
        return bool(self._runs)

    @property
    def has_jobs(self) -> bool:
        return len(self._all) > len(self._runs)

    @property
    def last(self) -> EventJudge:
        return self._runs[-1].judge

    def judges(self) -> list[EventJudge]:
        return [run.judge for run in self._all]

    def results(self) -> Iterator[Record]:
        """Those of tests. An empty target or engine beside others that ran tests has none."""
        return self._as_entries(chain.from_iterable(run.results for run in self._runs))

    def unreported(self, *, report_has_trouble: bool) -> Iterator[Record]:
        """What a report is silent about: a dry run, a focus, or trouble beside its passes.

        Reports name tests in their own way, so one that shows any trouble is taken to show all.
        """
        records: list[Record] = []
        for run in self._runs:
            if run.judge.start.options.get("dry-run") and not self.has_pass:
                records.append(run.judge.record(NO_CHECKS, "this was a dry run"))
            elif not run.outcomes <= UNTROUBLED:
                troubled = {
                    record.subject
                    for record in run.results
                    if record.required and record.outcome not in UNTROUBLED
                    if not report_has_trouble or record.reason.code == "not-reached"
                }
                # With all its attempts, so that a policy can forgive a flaky test.
                records += (record for record in run.results if record.subject in troubled)
        return self._builder.entries(
            records, keeps_kinds=self._builder.check.subject.kind == "other"
        )

    def job_results(self) -> Iterator[Record]:
        jobs = (job for job in self._all if job.judge.table.runs_jobs)
        records = (self._by_its_tests(record, job) for job in jobs for record in job.results)
        return self._builder.entries(records, keeps_kinds=True)

    def _by_its_tests(self, record: Record, job: _RunnerOutput) -> Record:
        runs = [run for run in self._runs if run.folder.is_relative_to(job.folder)]
        outcomes = set().union(*(run.outcomes for run in runs))
        facts = {RAN_TESTS: True} if "pass" in outcomes else {}
        if record.outcome == "pass" and runs and "pass" not in outcomes:
            meaning, message = NO_CHECKS, "a test runner was started, but no test passed"
        elif record.outcome == "unresolved" and record.required and "fail" in outcomes:
            meaning, message = FAILED, "it ended after a failed test"
        elif record.required and not outcomes and any(_found_nothing(run, record) for run in runs):
            meaning, message = NO_CHECKS, f"no test ran ({record.reason.message})"
        else:
            return replace(record, configuration=record.configuration | facts)
        return job.judge.record(meaning, message, record.subject.id, facts)

    def cut_off(self, classification: Classification, message: str) -> Iterator[Record]:
        """The tests that were under way when the whole check was ended."""
        records = (
            judge.cut_off(classification, message) for judge in self.judges() if not judge.end
        )
        return self._as_entries(chain.from_iterable(records))

    def closing_records(self, declared_exit: int | None = None) -> Iterator[Record]:
        records = (judge.closing_records(declared_exit) for judge in self.judges())
        return self._as_entries(chain.from_iterable(records))

    def _as_entries(self, records: Iterator[Record]) -> Iterator[Record]:
        builder = self._builder
        check = builder.check
        if self.has_results:
            records = (record for record in records if record.reason.code != "no-checks")
        for record in builder.entries(records, keeps_kinds=check.subject.kind == "other"):
            is_for_check = check.hooks == "named" and record.subject.id == check.subject.id
            yield builder.sole_entry(record) if is_for_check else record

    def _number_reruns(self) -> None:
        """`pytest || pytest --lf` makes two attempts. A run that does not say so is none."""
        series = fresh_id()
        for runs in _grouped(self._runs).values():
            for earlier, later in pairwise(runs):
                if later.judge.start.options.get("rerun"):
                    repeated = {record.subject.id for record in later.results}
                    made = {
                        record.subject.id: record.configuration.get("attempt", 1)
                        for record in earlier.results
                        if record.subject.id in repeated
                    }
                    earlier.results = _renumbered(earlier.results, dict.fromkeys(made, 0), series)
                    later.results = _renumbered(later.results, made, series)

    def _read(self, events: Iterator[Event], file: Path) -> _RunnerOutput:
        try:
            first = next(events, None)
        except InputError:
            first = None
        start = first if isinstance(first, StartEvent) else StartEvent("a runner")
        names = map(self._job_names.get, reversed(file.parents))
        job = "/".join(filter(None, (*names, start.job))) or None
        if file.name == _JOB_FILE:
            self._job_names[file.parent] = start.job
        judge = EventJudge(replace(start, job=job), self._builder.mask)
        if self._builder.check.hooks == "named":
            judge.subject = self._builder.check.subject

        def records() -> Iterator[Record]:
            try:
                for event in events if start is first else ():
                    if isinstance(event, ReportEvent):
                        yield from _report(file.parent / event.path, event.format, judge)
                    elif record := judge.take(event):
                        yield record
            except InputError as error:
                judge.add_error(UNREADABLE, f"what {judge.start.runner} wrote {error.problem}")
                judge.take(EndEvent())

        return _RunnerOutput(judge, file.parent, records())


def _found_nothing(run: _RunnerOutput, job: Record) -> bool:
    """Whether the job failed with the code by which this runner says that it had no test."""
    code = run.judge.end and run.judge.end.exit
    return code in run.judge.table.empty_exits and job.reason.message == f"exit code {code}"


def _grouped(runs: list[_RunnerOutput]) -> dict[tuple[str, Path], list[_RunnerOutput]]:
    groups: dict[tuple[str, Path], list[_RunnerOutput]] = {}
    for run in runs:
        groups.setdefault((run.judge.start.runner, run.folder), []).append(run)
    return groups


def _renumbered(records: RecordSpool, offsets: dict[str, int], series: str) -> RecordSpool:
    def numbered(record: Record) -> Record:
        if (offset := offsets.get(record.subject.id)) is None:
            return record
        numbers = {"attempt": record.configuration.get("attempt", 1) + offset, "series": series}
        return replace(record, configuration=record.configuration | numbers)

    return RecordSpool(map(numbered, records))


def _report(path: Path, format: str | None, judge: EventJudge) -> Iterator[Record]:
    from execmatrix.formats.adapt import read_report  # Slow to import.
    from execmatrix.formats.base.source import AdaptOptions

    with open_input(path) as stream:
        yield from map(judge.adopt, read_report(stream, path.name, AdaptOptions(format)))
