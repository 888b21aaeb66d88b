"""Who takes part in the matrix: `participants.toml`."""

import shutil
import sys
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from execfixtures.case import Case
from execfixtures.suite import cases_of
from execmatrix.harness.participant import Participant
from execmatrix.protocol.messages import Role
from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath
from execmatrix.support.settings import load_toml

# The wheel holds a copy inside the package; in a checkout it lies beside the package.
_PACKAGED = Path(__file__).parents[1] / "participants.toml"
_OUR_OWN = _PACKAGED if _PACKAGED.exists() else _PACKAGED.parents[1] / _PACKAGED.name


class Entry(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    role: Role
    command: Annotated[list[str], Meta(min_length=1)]
    # Limits the row to the cases that need one of these formats or capabilities.
    only: list[str] = []
    # Its row says unsupported where its program is not installed.
    optional: bool = False

    def participant(self, folder: Path | None, patience: float) -> Participant:
        program, *arguments = self.command
        # The execmatrix that is running, whether or not it is on the PATH.
        start = [sys.executable, "-m", program] if program == "execmatrix" else [program]
        return Participant(self.name, self.role, (*start, *arguments), folder, patience)

    @property
    def is_absent(self) -> bool:
        return self.optional and shutil.which(self.command[0]) is None

    @property
    def cases(self) -> list[Case]:
        cases = cases_of(self.role).values()
        return [case for case in cases if not self.only or not case.needs.isdisjoint(self.only)]


class _File(Struct, forbid_unknown_fields=True):
    participant: Annotated[list[Entry], Meta(min_length=1)]


def load_roster(path: StrPath | None) -> list[Entry]:
    """The file's participants; without a file, our own."""
    if path is None:
        # The examples that the checkout's file also names are not part of the package.
        return [entry for entry in load_roster(_OUR_OWN) if entry.command[0] == "execmatrix"]
    entries = load_toml(path, _File).participant
    names = [entry.name for entry in entries]
    for entry in entries:
        if names.count(entry.name) > 1:
            raise InputError(str(path), f"two participants have the name {entry.name}")
        if not entry.cases:
            raise InputError(str(path), f"no {entry.role} case needs {' or '.join(entry.only)}")
    return entries
