"""The configuration of checks, from options or from a checks file."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from msgspec import Meta

from execmatrix.contract.classification import Classification
from execmatrix.contract.vocabulary import ArtifactStatus, Kind
from execmatrix.producers.checks.check import Answer, declared
from execmatrix.producers.checks.profile import Attempts
from execmatrix.producers.provenance import program_name, sanitize_text
from execmatrix.support.config import ConfigTable, NonBlank, as_shape, load_toml
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.files import StrPath
from execmatrix.support.limits import MAX_EXIT_CODE
from execmatrix.support.process.programs import locate, split_command

_SHELL_SYNTAX = re.compile(r"[|&;<>$`\n]")
Positive = Annotated[float, Meta(gt=0, le=1e9)]
ExitCode = Annotated[int, Meta(ge=0, le=MAX_EXIT_CODE)]
ExitCodes = ExitCode | tuple[ExitCode, ...]
Command = Annotated[tuple[str, ...], Meta(min_length=1)] | NonBlank


class CheckConfig(ConfigTable, frozen=True):
    """A table of the checks file, or the options of `run`."""

    command: Command
    id: NonBlank | None = None
    job: NonBlank | None = None
    kind: Kind | None = None
    folder: NonBlank = os.curdir
    timeout: Positive | None = None
    profile: NonBlank | None = None
    report: NonBlank | tuple[NonBlank, ...] = ()
    format: NonBlank | None = None
    expect_answer: Answer | None = None
    threshold_ms: Positive | None = None
    attempts: Attempts | None = None
    pass_exit: ExitCodes = ()
    fail_exit: ExitCodes = ()
    error_exit: ExitCodes = ()
    skip_exit: ExitCodes = ()
    version_command: Command | None = None
    version_timeout: Positive | None = None
    inputs: tuple[NonBlank, ...] = ()
    needs: tuple[NonBlank, ...] = ()
    after: tuple[NonBlank, ...] = ()
    needs_network: bool = False
    enabled: bool = True
    required: bool = True
    artifact_status: ArtifactStatus = "real"

    def __post_init__(self) -> None:
        words_of(self.command)
        words_of(self.version_command or ())
        self.exits()

    def exits(self) -> dict[int, Classification]:
        exits: dict[int, Classification] = {}
        declared_codes = self.pass_exit, self.fail_exit, self.error_exit, self.skip_exit
        for status, codes in zip(
            ("pass", "fail", "tool-error", "skip"), declared_codes, strict=True
        ):
            for code in [codes] if isinstance(codes, int) else codes:
                if (first := exits.setdefault(code, declared(status)).outcome) != status:
                    raise ValueError(f"exit code {code} is declared as {first} and as {status}")
        return exits

    @property
    def reports(self) -> tuple[str, ...]:
        return (self.report,) if isinstance(self.report, str) else tuple(dict.fromkeys(self.report))

    @property
    def name(self) -> str:
        return (
            sanitize_text(self.id)
            if self.id
            else program_name(words_of(self.command)[0], self.folder)
        )


def words_of(command: Sequence[str] | str) -> list[str]:
    if not isinstance(command, str):
        return list(command)
    if _SHELL_SYNTAX.search(command):
        raise ValueError('no shell reads a command: write a list, such as ["sh", "-c", "a && b"]')
    return split_command(command)


class ChecksFile(ConfigTable, frozen=True):
    """A checks file. docs/run.md explains each key."""

    check: tuple[CheckConfig, ...] = ()
    job: NonBlank | None = None
    capabilities: tuple[NonBlank, ...] = ()
    network: Literal["allowed", "prohibited"] = "allowed"

    def __post_init__(self) -> None:
        if not self.check:
            raise ValueError("it holds no [[check]]")
        name, count = Counter(check.name for check in self.check).most_common(1)[0]
        if count > 1:
            raise ValueError(f"{count} checks are named {name!r}: give each an id of its own")
        if any(check.after for check in self.check):
            self._check_order()

    def _check_order(self) -> None:
        from graphlib import CycleError, TopologicalSorter  # Few runs need it.

        awaited = {check.name: list(map(sanitize_text, check.after)) for check in self.check}
        for name, others in awaited.items():
            if unknown := [other for other in others if other not in awaited]:
                raise ValueError(f"{name} is to run after {unknown[0]!r}, but no check has that id")
        try:
            TopologicalSorter(awaited).prepare()
        except CycleError as error:
            cycle = " after ".join(reversed(error.args[1]))
            raise ValueError(f"these checks wait for each other: {cycle}") from None

    def available(self) -> set[str]:
        """The needs that are met: by a declared capability, or by a program on PATH."""
        needs = {need for check in self.check for need in check.needs}
        return {need for need in needs if need in self.capabilities or locate(need, os.curdir)}


def load_checks(path: StrPath) -> ChecksFile:
    return load_toml(path, ChecksFile)


def one_check(command: Sequence[StrPath], options: Mapping[str, object]) -> ChecksFile:
    table = {
        "id" if key == "subject" else key.replace("_", "-"): _without_paths(value)
        for key, value in {"command": command, **options}.items()
        if value is not None
    }
    try:
        return ChecksFile((as_shape(table, CheckConfig),))
    except ValueError as error:
        raise ExecmatrixError(str(error)) from None


def _without_paths(value: object) -> object:
    if isinstance(value, list | tuple):
        return list(map(_without_paths, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value
