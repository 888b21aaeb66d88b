"""What a check is about to run on: the commit, and the digests of its inputs."""

import errno
import os
from pathlib import Path
from typing import NamedTuple

from execmatrix.contract.rules.consumers import DIRTY_TREE
from execmatrix.producers.programs import consult, locate
from execmatrix.producers.stopping import Flag
from execmatrix.support.digests import digest_of, digest_of_stream
from execmatrix.support.files import StrPath

_GIT_SECONDS = 30
_GIT_STATUS = (
    "git", "--no-optional-locks", "-c", "core.quotePath=false", "-c", "status.relativePaths=true",
    "status", "--porcelain=v2", "--branch", "-uno", "--no-ahead-behind",
)  # fmt: skip
_COMMIT_LINE = "# branch.oid "
_CHANGE_LINES = ("1 ", "2 ", "u ")
_FIELDS_BEFORE_PATH = 8
_UNKNOWN = "the checkout's commit and edits are unknown: "


class Checkout(NamedTuple):
    """The revision that is checked, and what must be said about it."""

    revision: str | None = None
    limitations: tuple[str, ...] = ()


def checkout_of(
    folder: str, stop: Flag, revision: str | None = None, output: StrPath | None = None
) -> Checkout:
    """A stated revision goes before HEAD. A change to the run's own output is no edit."""
    start = Path(folder).resolve()
    if not any(os.access(place / ".git", os.F_OK) for place in (start, *start.parents)):
        return Checkout(revision)
    succeeded, lines = consult(_GIT_STATUS, folder, _GIT_SECONDS, stop)
    if not succeeded:
        return Checkout(revision, (_UNKNOWN + _why_git_failed(lines, folder),))
    for line in lines:
        if line.startswith(_COMMIT_LINE) and (commit := line[len(_COMMIT_LINE) :]).isalnum():
            revision = revision or commit
    own = output and os.path.relpath(os.path.realpath(output), start)
    changed = (line for line in lines if line.startswith(_CHANGE_LINES))
    is_dirty = any(line.split(" ", _FIELDS_BEFORE_PATH)[-1] != own for line in changed)
    return Checkout(revision, (DIRTY_TREE,) if revision and is_dirty else ())


def _why_git_failed(lines: list[str], folder: str) -> str:
    """In our words, since git's hold paths and are translated."""
    if any("safe.directory" in line for line in lines):
        return "another user owns it, and git's safe.directory does not list it"
    return "`git status` failed" if locate("git", folder) else "git was not found"


def digest_of_input(path: Path) -> str:
    """A file's digest; for a folder, that of a list of its files' digests and paths."""
    if path.is_dir():
        files = sorted(os.fsencode(f.relative_to(path)) for f in path.rglob("*") if f.is_file())
        lines = (
            b"%s %s\0" % (digest_of_input(path / os.fsdecode(name)).encode(), name)
            for name in files
        )
        return digest_of(b"".join(lines))
    if path.exists() and not path.is_file():
        raise OSError(errno.EINVAL, "Not a regular file")
    with path.open("rb") as stream:
        return digest_of_stream(stream)
