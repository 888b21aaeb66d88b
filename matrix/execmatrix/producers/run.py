"""One run from end to end: its results file, its checks and their output."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypedDict, Unpack

from execmatrix.contract.records import Record
from execmatrix.contract.spelling import none_if_placeholder
from execmatrix.contract.vocabulary import ArtifactStatus, Kind
from execmatrix.producers.checks.check import Answer, Check, Machine
from execmatrix.producers.checks.config import ChecksFile, load_checks, one_check
from execmatrix.producers.checks.plan import plan
from execmatrix.producers.process.signals import StopEvent, stop_on_signals
from execmatrix.producers.process.streams import PipedInput, Relay, echo_listener
from execmatrix.producers.process.supervise import STDERR, end_earlier_daemons
from execmatrix.producers.provenance import checkout_of, sanitize_text
from execmatrix.producers.results_file import ResultsFile, mark_unstarted
from execmatrix.producers.schedule import Schedule, ScheduledCheck
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.files import StrPath

# Beyond the deadline's length, a reader has this long to catch up with a tool that was on time.
_READER_SECONDS = 10
_READER_SECONDS_AFTER_TIMEOUT = 1


class CheckOptions(TypedDict, total=False):
    """The options of `run`. Times are in seconds, unless their name says otherwise."""

    subject: str | None
    job: str | None
    kind: Kind | None
    folder: StrPath | None
    timeout: float | None
    profile: StrPath | None
    report: StrPath | Sequence[StrPath] | None
    format: str | None
    expect_answer: Answer | None
    threshold_ms: float | None
    attempts: int | None
    pass_exit: Sequence[int]
    fail_exit: Sequence[int]
    error_exit: Sequence[int]
    skip_exit: Sequence[int]
    version_command: Sequence[str] | None
    inputs: Sequence[StrPath]
    needs: Sequence[str]
    enabled: bool
    required: bool
    artifact_status: ArtifactStatus


def run(
    command: Sequence[StrPath],
    *,
    revision: str | None = None,
    output: StrPath | None = None,
    quiet: bool = False,
    **options: Unpack[CheckOptions],
) -> list[Record]:
    """Run a check, with no input and its output on standard error, and return its records.

    In the main thread SIGINT, SIGTERM and SIGHUP end the tool and give a `cancelled` record.
    """
    with opened_run(output, None if quiet else STDERR) as runner:
        return list(runner.run(one_check(command, options), revision))


def run_checks(
    path: StrPath,
    *,
    revision: str | None = None,
    output: StrPath | None = None,
    quiet: bool = False,
    jobs: int | None = None,
) -> list[Record]:
    """Run the checks of a TOML file in its order, or `jobs` at a time, and return their records."""
    with opened_run(output, None if quiet else STDERR) as runner:
        runner.refuse_as_output(path)
        return list(runner.run(load_checks(path), revision, jobs))


class RunContext:
    """One run, made by `opened_run`. The tools' standard output goes to `stdout_to`, if any."""

    def __init__(self, output: StrPath | None, stdout_to: int | None, stop: StopEvent) -> None:
        self.relay = Relay()
        self.stop = stop
        self.reader_seconds = math.inf
        self._output = output
        self._stdout_to = stdout_to
        # Until then, an error must not leave an earlier run's file to stand in for this run.
        self.has_begun = False

    def refuse_as_output(self, *paths: StrPath | None) -> None:
        """Refuse an output that is one of these files, which the run needs."""
        for path in filter(None, paths):
            if self._output and os.path.realpath(path) == os.path.realpath(self._output):
                # An absent or empty one is left so.
                self.has_begun = not (Path(path).is_file() and Path(path).stat().st_size)
                raise ExecmatrixError(f"{path} is needed by the run, so it cannot be its output")

    def run(
        self,
        config: ChecksFile,
        revision: str | None,
        jobs: int | None = None,
        stdin: bool = False,
        job: str | None = None,
    ) -> ResultsFile:
        if revision is not None and none_if_placeholder(revision) is None:
            raise ExecmatrixError(f"the revision {revision!r} is a placeholder")
        if jobs is not None and jobs < 1:
            raise ExecmatrixError(f"jobs is {jobs}, but must be 1 or more")
        checks = [self._apart_from_output(plan(check)) for check in config.check]
        checks = [_in_job(check, job, config.job) for check in checks]
        _refuse_shared_reports(checks)
        for check in checks:
            reports = (
                check.report.paths if check.report and check.report.format != "records" else ()
            )
            self.refuse_as_output(*(Path(check.folder, file) for file in (*check.inputs, *reports)))
        results = ResultsFile([check.subject for check in checks], self._output)
        self.has_begun = True
        results.begin()
        work = [self._job(check, len(checks) > 1, stdin) for check in checks]
        machine = Machine(config.available(), config.network == "allowed")
        read_checkout = partial(
            checkout_of,
            stop=self.stop,
            revision=revision and sanitize_text(revision),
            output=self._output,
        )
        Schedule(work, machine, read_checkout, self.stop, results).run(jobs or 1)
        self.reader_seconds = (
            _READER_SECONDS_AFTER_TIMEOUT
            if results.has_overrun
            else max(check.timeout or math.inf for check in checks) + _READER_SECONDS
        )
        return results

    def _apart_from_output(self, check: Check) -> Check:
        if not (check.report and self._output):
            return check
        return check._replace(report=check.report._replace(output=os.path.realpath(self._output)))

    def _job(self, check: Check, is_labelled: bool, stdin: bool) -> ScheduledCheck:
        job = ScheduledCheck(check)
        if self._stdout_to:
            label = check.subject.id if is_labelled else None
            shown = check.report.shown if check.report else None
            job = job._replace(
                echo=partial(echo_listener, self.relay, self._stdout_to, label, shown)
            )
        return job._replace(stdin=PipedInput(check.attempts).opened) if stdin else job


def _in_job(check: Check, *outer: str | None) -> Check:
    names = (sanitize_text(name.strip()) for name in (*outer, check.job) if name)
    return check._replace(job="/".join(names) or None)


def _refuse_shared_reports(checks: list[Check]) -> None:
    writers: dict[Path, Check] = {}
    for check in checks:
        for path in check.report.paths if check.enabled and check.report else ():
            first = writers.setdefault(Path(check.folder, path).resolve(), check)
            if first is not check:
                raise ExecmatrixError(
                    f"{first.subject.id} and {check.subject.id} would both write "
                    f"{path}, so one could be judged by the other's report"
                )


@contextmanager
def opened_run(output: StrPath | None, stdout_to: int | None) -> Iterator[RunContext]:
    """Signals are caught from here until the tools' output has been passed on."""
    runner = None
    try:
        with stop_on_signals() as stop:
            runner = RunContext(output, stdout_to, stop)
            try:
                yield runner
            finally:
                if stop.is_set:
                    end_earlier_daemons(stop)
                runner.relay.drain(runner.reader_seconds, stop)
    except Exception:
        if not (runner and runner.has_begun):
            mark_unstarted(output)
        raise
