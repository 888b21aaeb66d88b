"""The form of a request, which is checked before the ledger is opened."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from execmatrix.consumers.task.model import Declaration, Verb
from execmatrix.consumers.task.store import canonical_digest
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.files import StrPath, relative_path
from execmatrix.support.text import without_controls

_MAX_NAME_CHARACTERS = 200
_MAX_LEASE_SECONDS = 24 * 3600
# What `run` takes: a validator that it refuses could never be completed.
_MAX_TIMEOUT_SECONDS = 1e9


@dataclass(frozen=True)
class Request:
    """An operation as it was asked for.

    Everything in it but the operation id is its intent.
    """

    verb: Verb
    task: str
    op: str | None
    actor: str | None = None
    claim: str | None = None
    expect_revision: int | None = None
    content: object = field(default=None, repr=False)

    def __post_init__(self) -> None:
        names = {"task id": self.task, "operation id": self.op, "actor": self.actor,
                 "claim": self.claim}  # fmt: skip
        for what, name in names.items():
            if name is not None:
                check_name(what, name)
        if self.verb == "revise" and not isinstance(self.expect_revision, int):
            raise ExecmatrixError("revising needs the revision that was last read")

    @property
    def intent(self) -> str:
        revision = None if self.expect_revision is None else str(self.expect_revision)
        return canonical_digest(
            [self.verb, self.task, self.actor, self.claim, revision, self.content]
        )


def check_name(what: str, name: str) -> None:
    if not name.strip() or len(name) > _MAX_NAME_CHARACTERS or without_controls(name) != name:
        raise ExecmatrixError(
            f"the {what} must be 1 to {_MAX_NAME_CHARACTERS} printable characters"
        )


def check_lease(seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds <= _MAX_LEASE_SECONDS:
        raise ExecmatrixError("a lease lasts longer than 0 seconds, and 24 hours at most")


@dataclass(frozen=True, repr=False)
class Validator:
    """The command whose pass completes a task. `timeout` is in seconds.

    It runs in `folder`, by default the one that is current when it is bound.
    """

    command: Sequence[str]
    folder: StrPath | None = None
    label: str | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        # No message quotes the command.
        if isinstance(self.command, str) or not self.command or not self.command[0]:
            raise ExecmatrixError("a validator needs a command, as a list of arguments")
        if self.timeout is not None and not 0 < self.timeout <= _MAX_TIMEOUT_SECONDS:
            raise ExecmatrixError("a validator's time limit is above 0 and at most 1e9 seconds")
        texts = [*self.command, self.label or "", os.fspath(Path(self.folder or "").absolute())]
        if any("\0" in text or text.encode(errors="ignore").decode() != text for text in texts):
            raise ExecmatrixError("a validator's command, folder and label must be UTF-8 text")

    @property
    def as_typed(self) -> object:
        """Its part of an intent, so that a retry from another folder is still a replay."""
        folder = None if self.folder is None else os.fspath(self.folder)
        return Declaration(list(self.command), folder or "", self.label, self.timeout)

    def declare(self, ledger_folder: Path) -> Declaration:
        folder = Path(self.folder or "").resolve()
        # A ledger that lives in its project keeps working when the project is moved.
        nested = folder.is_relative_to(ledger_folder) or ledger_folder.is_relative_to(folder)
        place = relative_path(folder, ledger_folder) if nested else str(folder)
        return Declaration(list(self.command), place, self.label, self.timeout)
