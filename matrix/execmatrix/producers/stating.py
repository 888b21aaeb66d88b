"""Checks as users state them: by options, or in a checks file."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from msgspec import Meta

from execmatrix.contract.meaning import Meaning
from execmatrix.contract.vocabulary import ArtifactStatus, Kind
from execmatrix.producers.check import Answer, declared
from execmatrix.producers.profile import Attempts
from execmatrix.producers.programs import locate, program_name, storable
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.files import StrPath
from execmatrix.support.settings import Phrase, Table, as_shape, load_toml

_SHELL_SYNTAX = re.compile(r"[|&;<>$`\n]")
Positive = Annotated[float, Meta(gt=0, le=1e9)]
ExitCode = Annotated[int, Meta(ge=0, le=255)]
ExitCodes = ExitCode | tuple[ExitCode, ...]
Command = Annotated[tuple[str, ...], Meta(min_length=1)] | Phrase


class StatedCheck(Table, frozen=True):
    """A table of the checks file, or the options of `run`."""

    command: Command
    id: Phrase | None = None
    kind: Kind | None = None
    folder: Phrase = os.curdir
    timeout: Positive | None = None
    profile: Phrase | None = None
    report: Phrase | None = None
    format: Phrase | None = None
    expect_answer: Answer | None = None
    threshold_ms: Positive | None = None
    attempts: Attempts | None = None
    pass_exit: ExitCodes = ()
    fail_exit: ExitCodes = ()
    error_exit: ExitCodes = ()
    skip_exit: ExitCodes = ()
    version_command: Command | None = None
    inputs: tuple[Phrase, ...] = ()
    needs: tuple[Phrase, ...] = ()
    after: tuple[Phrase, ...] = ()
    needs_network: bool = False
    enabled: bool = True
    required: bool = True
    artifact_status: ArtifactStatus = "real"

    def __post_init__(self) -> None:
        words_of(self.command)
        words_of(self.version_command or ())
        self.exits()

    def exits(self) -> dict[int, Meaning]:
        exits: dict[int, Meaning] = {}
        stated = self.pass_exit, self.fail_exit, self.error_exit, self.skip_exit
        for status, codes in zip(("pass", "fail", "tool-error", "skip"), stated, strict=True):
            for code in [codes] if isinstance(codes, int) else codes:
                if (first := exits.setdefault(code, declared(status)).outcome) != status:
                    raise ValueError(f"exit code {code} is declared as {first} and as {status}")
        return exits

    @property
    def name(self) -> str:
        return (
            storable(self.id) if self.id else program_name(words_of(self.command)[0], self.folder)
        )


def words_of(command: Sequence[str] | str) -> list[str]:
    if not isinstance(command, str):
        return list(command)
    if _SHELL_SYNTAX.search(command):
        raise ValueError('no shell reads a command: write a list, such as ["sh", "-c", "a && b"]')
    return shlex.split(command)


class Checks(Table, frozen=True):
    """A checks file. docs/run.md explains each key."""

    check: tuple[StatedCheck, ...] = ()
    capabilities: tuple[Phrase, ...] = ()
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

        awaited = {check.name: list(map(storable, check.after)) for check in self.check}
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


def load_checks(path: StrPath) -> Checks:
    return load_toml(path, Checks)


def one_check(command: Sequence[StrPath], options: Mapping[str, object]) -> Checks:
    table = {
        "id" if key == "subject" else key.replace("_", "-"): _without_paths(value)
        for key, value in {"command": command, **options}.items()
        if value is not None
    }
    try:
        return Checks((as_shape(table, StatedCheck),))
    except ValueError as error:
        raise ExecmatrixError(str(error)) from None


def _without_paths(value: object) -> object:
    if isinstance(value, list | tuple):
        return list(map(_without_paths, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value
