"""A program under test, and `participants.toml`, which lists those of the matrix."""

import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from execfixtures.case import Case
from execfixtures.suite import cases_of
from execmatrix.formats.registry import FORMATS
from execmatrix.harness.kits.kit import kit_path, load_kit, shipped_kits
from execmatrix.protocol.messages import Role
from execmatrix.support.config import load_toml
from execmatrix.support.digests import digest_of_stream
from execmatrix.support.errors import ExecmatrixError, InputError
from execmatrix.support.files import StrPath
from execmatrix.support.process.programs import locate, split_command
from execmatrix.support.secrets import Masker

DEFAULT_PATIENCE = 20.0
# A case builds and runs a whole test project.
RUNNER_PATIENCE = 120.0


def masker_for(*commands: Sequence[str]) -> Masker:
    """Knows the secrets of the environment and of these commands, also within `sh -c "..."`."""
    words = [word for command in commands for word in command]
    for word in words.copy():
        with suppress(ValueError):
            words += split_command(word)
    return Masker(words)


@dataclass(frozen=True)
class Participant:
    """A program under test, in one role.

    `folder` is where the command runs; None is the current one.
    With a `kit`, the command runs tests, and the harness's driver speaks the protocol for it.
    """

    name: str
    role: Role
    command: tuple[str, ...]
    folder: Path | None = None
    patience: float = DEFAULT_PATIENCE
    kit: str | None = None

    @property
    def started_command(self) -> tuple[str, ...]:
        driver = (sys.executable, "-P", "-m", "execmatrix.harness.kits.driver")
        return (*driver, self.kit, *self.command) if self.kit else self.command

    @cached_property
    def shown_command(self) -> list[str]:
        return masker_for(self.command).mask_command(self.command)

    def replay(self, seed: int, case_id: str | None = None) -> str:
        """The shell command that repeats one case, or the whole run."""
        case = ["--case", case_id] if case_id else []
        kit = ["--kit", self.kit] if self.kit else []
        options = ["--role", self.role, *kit, *case, "--seed", str(seed)]
        command = shlex.join(["execmatrix", "certify", *options, "--", *self.shown_command])
        if self.folder is None or self.folder.resolve() == Path.cwd():
            return command
        return f"(cd {shlex.quote(str(self.folder))} && {command})"

    def file_digests(self) -> dict[str, str]:
        """The program, and every file that its command line names."""
        folder = self.folder or Path()
        paths = {word: folder / word for word in self._words()}
        if found := locate(self.command[0], str(folder)):
            paths[self.command[0]] = found
        if self.kit:
            paths[f"kit {self.kit}"] = kit_path(self.kit)
        digests = {}
        for word, path in paths.items():
            with suppress(OSError, ValueError):
                if path.is_file():
                    with path.open("rb") as stream:
                        digests[word] = digest_of_stream(stream)
        return digests

    def _words(self) -> Iterator[str]:
        for argument in self.command:
            yield argument
            yield argument.partition("=")[2]
            # As in `sh -c "node producer.js"`.
            with suppress(ValueError):
                yield from split_command(argument)


def check_kit(role: Role, kit: str | None) -> None:
    """A fault in the kit is the user's error, and not the participant's."""
    if role == "runner" and not kit:
        raise ExecmatrixError(f"a runner needs a kit: a TOML file, or {', '.join(shipped_kits())}")
    if kit and role != "runner":
        raise ExecmatrixError("only the role runner takes a kit")
    if kit:
        load_kit(kit)


def participant_for(
    role: Role, command: Sequence[str], kit: StrPath | None, patience: float | None
) -> Participant:
    """The participant that a user names by its command. Without a patience it has its role's."""
    check_kit(role, kit := str(kit) if kit else None)
    patience = patience or (RUNNER_PATIENCE if kit else DEFAULT_PATIENCE)
    return Participant(command[0], role, tuple(command), patience=patience, kit=kit)


# The wheel holds a copy inside the package; in a checkout it lies beside the package.
_PACKAGED = Path(__file__).parents[2] / "participants.toml"
_OUR_OWN = _PACKAGED if _PACKAGED.exists() else _PACKAGED.parents[1] / _PACKAGED.name


class ParticipantConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """One entry of `participants.toml`."""

    name: str
    role: Role
    command: Annotated[list[str], Meta(min_length=1)]
    # Limits the row to the cases that need one of these formats or capabilities.
    only: list[str] = []
    # Its row says unsupported where its program is not installed.
    optional: bool = False
    # For a runner: a shipped kit's name, or a TOML file.
    kit: str | None = None

    def participant(self, folder: Path | None, patience: float) -> Participant:
        program, *arguments = self.command
        # The execmatrix that is running, whether or not it is on the PATH.
        start = [sys.executable, "-m", program] if program == "execmatrix" else [program]
        kit = self.kit
        if kit and folder and (folder / kit).is_file():
            kit = str((folder / kit).absolute())
        check_kit(self.role, kit)
        return Participant(self.name, self.role, (*start, *arguments), folder, patience, kit)

    @property
    def is_absent(self) -> bool:
        return self.optional and shutil.which(self.command[0]) is None

    @property
    def cases(self) -> list[Case]:
        cases = cases_of(self.role).values()
        return [case for case in cases if not self.only or not case.needs.isdisjoint(self.only)]


class ParticipantsFile(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """The contents of `participants.toml`. `own_rows` adds our formats and commands."""

    participant: Annotated[list[ParticipantConfig], Meta(min_length=1)]
    own_rows: bool = False


def load_participants(path: StrPath | None) -> ParticipantsFile:
    """Without a file, our own. A file with our own rows gets an adapter for each format."""
    file = load_toml(path or _OUR_OWN, ParticipantsFile)
    # The examples that the checkout's file also names are not part of the package.
    entries = [entry for entry in file.participant if path or entry.command[0] == "execmatrix"]
    names = [entry.name for entry in entries]
    for name in FORMATS if file.own_rows else ():
        if name not in names:
            entries.append(ParticipantConfig(name, "adapter", ["execmatrix", "serve"], [name]))
    for entry in entries:
        if names.count(entry.name) > 1:
            raise InputError(str(path), f"two participants have the name {entry.name}")
        if entry.name in names and not entry.cases:
            raise InputError(str(path), f"no {entry.role} case needs {' or '.join(entry.only)}")
    return ParticipantsFile(entries, file.own_rows)
