"""Running one command, or a file of checks, and keeping the records."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, Unpack

import msgspec
from msgspec.structs import replace

from execmatrix.contract.records import Record, Subject
from execmatrix.contract.spelling import observed
from execmatrix.contract.vocabulary import ArtifactStatus, Kind
from execmatrix.producers.check import Answer, Check, Machine
from execmatrix.producers.checks_file import Capabilities, ChecksFile
from execmatrix.producers.piping import PipedInput, echoed
from execmatrix.producers.planning import StatedCheck, plan
from execmatrix.producers.process import STDERR
from execmatrix.producers.programs import storable
from execmatrix.producers.provenance import Checkout, checkout_of
from execmatrix.producers.relay import Relay
from execmatrix.producers.results import Results
from execmatrix.producers.scheduling import Job, run_jobs
from execmatrix.producers.stopping import Flag, stop_on_signals
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.files import StrPath

# How long past the deadline a reader may take to catch up with the tool's output.
_READER_SECONDS = 10


class CheckOptions(TypedDict, total=False):
    """As on the command line. Times are in seconds, unless their name says otherwise."""

    subject: str | None
    kind: Kind | None
    folder: StrPath | None
    timeout: float | None
    profile: StrPath | None
    report: StrPath | None
    format: str | None
    expect_answer: Answer | None
    threshold_ms: float | None
    attempts: int | None
    pass_exit: Sequence[int]
    fail_exit: Sequence[int]
    error_exit: Sequence[int]
    skip_exit: Sequence[int]
    version_command: Sequence[str] | None
    inputs: Sequence[str]
    needs: Sequence[str]
    enabled: bool
    required: bool
    artifact_status: ArtifactStatus


def run(
    command: Sequence[str],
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
    """Run the checks of a TOML file, `jobs` at a time, and return their records in its order."""
    with opened_run(output, None if quiet else STDERR) as runner:
        return list(runner.run(runner.load(path), revision, jobs))


class Stated(NamedTuple):
    """The checks of a run, on their machine."""

    checks: Sequence[StatedCheck]
    machine: Machine


def one_check(command: Sequence[str], options: Mapping[str, object]) -> Stated:
    table = {
        "id" if key == "subject" else key.replace("_", "-"): _plain(value)
        for key, value in {"command": command, **options}.items()
        if value is not None
    }
    try:
        return Stated([msgspec.convert(table, StatedCheck)], Machine(Capabilities(())))
    except msgspec.ValidationError as error:
        raise ExecmatrixError(str(error).replace("`$.", "`")) from None


def _plain(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


class Runner:
    """Made by `opened_run`. The tools' standard output goes to `stdout_to`, if there is one."""

    def __init__(self, output: StrPath | None, stdout_to: int | None, stop: Flag) -> None:
        self.relay = Relay()
        self.stop = stop
        self.reader_seconds = math.inf
        self._output = output
        self._stdout_to = stdout_to

    def load(self, path: StrPath) -> Stated:
        from execmatrix.support.settings import load_toml  # Slow to import.

        self.keep_apart(path)
        with self.preparing():
            file = load_toml(path, ChecksFile)
        machine = Machine(Capabilities(file.capabilities), file.network == "allowed")
        return Stated(file.check, machine)

    def keep_apart(self, *paths: StrPath | None) -> None:
        """Refuse to write the records over a file that the run needs."""
        for path in filter(None, paths):
            if self._output and os.path.realpath(path) == os.path.realpath(self._output):
                raise ExecmatrixError(f"{path} is needed by the run, so it cannot be its output")

    @contextmanager
    def preparing(self) -> Iterator[None]:
        """If the run cannot even start, an earlier run's file must not stand in for it."""
        try:
            yield
        except ExecmatrixError:
            Results([Subject("execmatrix run", "other", None)], self._output).begin()
            raise

    def run(
        self, stated: Stated, revision: str | None, jobs: int | None = None, stdin: bool = False
    ) -> Results:
        with self.preparing():
            if revision is not None and observed(revision) is None:
                raise ExecmatrixError(f"the revision {revision!r} is a placeholder")
            checks = [plan(check) for check in stated.checks]
        for check in checks:
            files = [*check.inputs, check.report and check.report.path]
            self.keep_apart(*(Path(check.folder, file) for file in files if file))
        results = Results([check.subject for check in checks], self._output)
        results.begin()
        checkouts = {
            folder: Checkout(storable(revision)) if revision else checkout_of(folder, self.stop)
            for folder in {check.folder for check in checks}
        }
        width = jobs or max(2, os.cpu_count() or 1)
        is_shared = min(width, len(checks)) > 1
        work = [self._job(check, checkouts[check.folder], is_shared, stdin) for check in checks]
        self.reader_seconds = max(check.timeout or math.inf for check in checks) + _READER_SECONDS
        run_jobs(work, stated.machine, width, self.stop, results)
        return results

    def _job(self, check: Check, checkout: Checkout, is_shared: bool, stdin: bool) -> Job:
        subject = replace(check.subject, revision=checkout.revision)
        job = Job(check._replace(subject=subject, limitations=checkout.limitations))
        if self._stdout_to:
            label = subject.id if is_shared else None
            job = job._replace(echo=partial(echoed, self.relay, self._stdout_to, label))
        return job._replace(stdin=PipedInput(check.attempts).opened) if stdin else job


@contextmanager
def opened_run(output: StrPath | None, stdout_to: int | None) -> Iterator[Runner]:
    """Signals are caught from here until the tools' output has been passed on."""
    with stop_on_signals() as stop:
        runner = Runner(output, stdout_to, stop)
        try:
            yield runner
        finally:
            runner.relay.drain(runner.reader_seconds, stop)
