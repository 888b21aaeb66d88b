"""What a check is about to run on: the commit, and the digests of its inputs."""

import errno
import os
from pathlib import Path
from typing import NamedTuple

from execmatrix.producers.programs import ask
from execmatrix.producers.stopping import Flag
from execmatrix.support.digests import digest_of, digest_of_stream

_GIT_SECONDS = 30
_GIT_STATUS = ("git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno")
_COMMIT_LINE = "# branch.oid "
_CHANGE_LINES = ("1 ", "2 ", "u ")
_DIRTY = "tracked files differed from this revision when the check began"


class Checkout(NamedTuple):
    """The commit at HEAD, and what must be said about it."""

    revision: str | None = None
    limitations: tuple[str, ...] = ()


def checkout_of(folder: str, stop: Flag) -> Checkout:
    start = Path(folder).resolve()
    if not any(os.access(place / ".git", os.F_OK) for place in (start, *start.parents)):
        return Checkout()
    lines = ask([*_GIT_STATUS, "--no-ahead-behind"], folder, _GIT_SECONDS, stop)
    for line in lines:
        if line.startswith(_COMMIT_LINE) and (commit := line[len(_COMMIT_LINE) :]).isalnum():
            is_dirty = any(line.startswith(_CHANGE_LINES) for line in lines)
            return Checkout(commit, (_DIRTY,) if is_dirty else ())
    return Checkout()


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
