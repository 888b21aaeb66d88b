"""Running one command, or a file of checks, from Python."""

from collections.abc import Sequence
from typing import TypedDict, Unpack

from execmatrix.contract.records import Record
from execmatrix.contract.vocabulary import ArtifactStatus, Kind
from execmatrix.producers.check import Answer
from execmatrix.producers.process import STDERR
from execmatrix.producers.runner import opened_run
from execmatrix.producers.stating import load_checks, one_check
from execmatrix.support.files import StrPath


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
        runner.keep_apart(path)
        return list(runner.run(load_checks(path), revision, jobs))
