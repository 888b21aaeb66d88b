"""What a check runs on: its program and version, the commit, and the digests of its inputs."""

import errno
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from execmatrix.contract.rules.consumers import DIRTY_TREE
from execmatrix.producers.process.signals import StopEvent
from execmatrix.producers.process.supervise import STDERR, STDOUT, LaunchError, supervise
from execmatrix.support.digests import digest_of, digest_of_stream
from execmatrix.support.files import StrPath, relative_path
from execmatrix.support.process.programs import locate, portable_name

_PROBE_BYTES = 1 << 22
_NUMBER = r"(?<![\d.])\d{1,20}(?:\.\d{1,20}){1,9}(?:[-+.~]?[A-Za-z0-9]{1,40}+){0,9}"
_GIT_SECONDS = 30
_GIT_STATUS = (
    "git", "--no-optional-locks", "-c", "core.quotePath=false", "-c", "status.relativePaths=true",
    "status", "--porcelain=v2", "--branch", "-uno", "--no-ahead-behind",
)  # fmt: skip
_COMMIT_LINE = "# branch.oid "
_CHANGE_LINES = ("1 ", "2 ", "u ")
_FIELDS_BEFORE_PATH = 8
_UNKNOWN = "the checkout's commit and edits are unknown: "


def sanitize_text(text: str) -> str:
    """The text with the bytes that were not UTF-8, which JSON cannot hold, spelled out."""
    return text.encode(errors="backslashreplace").decode()


def program_name(program: str, folder: str) -> str:
    if locate(program, folder) is None:
        # It may be a whole command line in quotes, or VARIABLE=secret.
        if os.path.isdir(Path(folder, program).parent):  # noqa: PTH112 - never raises
            program = Path(program).name or program
        program = re.split(r"[\s=]", program.strip(), maxsplit=1)[0]
    return sanitize_text(portable_name(program) or program or "command")


def probe_output(
    command: Sequence[str], folder: str, timeout: float | None, stop: StopEvent
) -> list[str]:
    """The first lines that a helper prints; none if it fails."""
    succeeded, lines = run_helper(command, folder, timeout, stop)
    return lines if succeeded else []


def run_helper(
    command: Sequence[str], folder: str, timeout: float | None, stop: StopEvent
) -> tuple[bool, list[str]]:
    """Whether a helper succeeded, and its first lines, those on standard error last."""
    said = {STDOUT: bytearray(), STDERR: bytearray()}

    def listen(stream: int, data: bytes) -> None:
        said[stream] += data[: _PROBE_BYTES - len(said[stream])]

    try:
        result = supervise(command, folder=folder, timeout=timeout, stop=stop, listener=listen)
    except LaunchError:
        return False, []
    lines = b"\n".join(said.values()).decode(errors="replace").splitlines()
    return not result.stopped_by and result.exit_code == 0, lines


def version_in(lines: list[str]) -> str | None:
    """The first version number, or the one that its line calls so; binary noise has none."""
    for line in lines:
        if "\0" in line or "\ufffd" in line:
            return None
        for pattern in (rf"(?i)version:? v?({_NUMBER})", f"({_NUMBER})"):
            if found := re.search(pattern, line):
                return found[1]
    return None


class Checkout(NamedTuple):
    """The revision that is checked, and what must be said about it."""

    revision: str | None = None
    limitations: tuple[str, ...] = ()


def checkout_of(
    folder: str,
    reports: Sequence[str] = (),
    *,
    stop: StopEvent,
    revision: str | None = None,
    output: StrPath | None = None,
) -> Checkout:
    """A stated revision goes before HEAD. A change to the run's output or reports is no edit."""
    start = Path(folder).resolve()
    if not any(os.access(place / ".git", os.F_OK) for place in (start, *start.parents)):
        return Checkout(revision)
    succeeded, lines = run_helper(_GIT_STATUS, folder, _GIT_SECONDS, stop)
    if not succeeded:
        return Checkout(revision, (_UNKNOWN + _why_git_failed(lines, folder),))
    for line in lines:
        if line.startswith(_COMMIT_LINE) and (commit := line[len(_COMMIT_LINE) :]).isalnum():
            revision = revision or commit
    written = [*filter(None, [output]), *(Path(folder, report) for report in reports)]
    own = [relative_path(os.path.realpath(path), start) for path in written]
    changed = (line for line in lines if line.startswith(_CHANGE_LINES))
    paths = (line.split(" ", _FIELDS_BEFORE_PATH)[-1] for line in changed)
    is_dirty = any(path not in own for path in paths)
    return Checkout(revision, (DIRTY_TREE,) if revision and is_dirty else ())


def _why_git_failed(lines: list[str], folder: str) -> str:
    """In our words, since git's hold paths and are translated."""
    if any("safe.directory" in line for line in lines):
        return "another user owns it, and git's safe.directory does not list it"
    return "`git status` failed" if locate("git", folder) else "git was not found"


def digest_of_input(path: Path) -> str:
    """A file's digest; for a folder, that of a list of its files' digests and paths."""
    if path.is_dir():
        inside = (file.relative_to(path) for file in path.rglob("*") if file.is_file())
        files = sorted(os.fsencode(file.as_posix()) for file in inside)
        lines = (
            b"%s %s\0" % (digest_of_input(path / os.fsdecode(name)).encode(), name)
            for name in files
        )
        return digest_of(b"".join(lines))
    if path.exists() and not path.is_file():
        raise OSError(errno.EINVAL, "Not a regular file")
    with path.open("rb") as stream:
        return digest_of_stream(stream)
