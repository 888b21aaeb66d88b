"""Opening inputs and writing outputs."""

import os
import re
import signal
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias, cast

from execmatrix.support.errors import ExecmatrixError, InputError
from execmatrix.support.limits import MAX_FILE_BYTES, MIB

StrPath: TypeAlias = str | os.PathLike[str]

_DRAFT_NAME = r"\.[0-9a-f]{16}\.tmp"
# Those besides SIGINT. SIGBREAK is Ctrl-Break on Windows, which has no SIGHUP.
STOP_SIGNALS = [one for one in signal.Signals if one.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
_REPLACE_SECONDS = 5
_open_drafts: set[Path] = set()


def input_name(path: StrPath) -> str:
    """The input as messages name it, and as patterns see it: with slashes on every system."""
    return "<stdin>" if path == "-" else os.fspath(path).replace(os.sep, "/")


def relative_path(path: StrPath, start: StrPath = os.curdir) -> str:
    """With slashes, as on every system. A path on another drive stays absolute."""
    with suppress(ValueError):
        path = os.path.relpath(path, start)
    return os.fspath(path).replace(os.sep, "/")


@contextmanager
def open_input(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file, or standard input for `-`, as a seekable stream at its start."""
    name = input_name(path)
    try:
        opened = nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(name, f"cannot be read: {error.strerror}") from None
    with opened as stream:
        status = os.fstat(stream.fileno())
        if stat.S_ISREG(status.st_mode) and stream.tell() == 0:
            _check_size(name, status.st_size)
            yield stream
            return
        import tempfile  # Slow to import, and only pipes need it.

        with tempfile.TemporaryFile() as copy:
            while block := stream.read(MIB):
                copy.write(block)
                _check_size(name, copy.tell())
            copy.seek(0)
            yield cast(BinaryIO, copy)  # On Windows it is a wrapper around one.


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(name, f"is larger than the limit of {MAX_FILE_BYTES // MIB} MiB")


@contextmanager
def atomic_output(path: StrPath, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Write a file that appears whole or not at all. Missing folders are created."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            # A rename would replace the device or pipe itself.
            with target.open("wb") as stream:
                yield stream
            return
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with _draft_beside(target) as draft:
            with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as out:
                yield out
                out.flush()
                os.fsync(out.fileno())
            _replace(draft, target)
        _sync_folder(target.parent)
    except OSError as error:
        raise ExecmatrixError(f"{path}: cannot be written: {error.strerror}") from None


def _replace(draft: Path, target: Path) -> None:
    """Windows refuses while either file is open, as it is for a moment in a virus scanner."""
    until = time.monotonic() + _REPLACE_SECONDS
    while sys.platform == "win32" and time.monotonic() < until:
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(0.02)
    draft.replace(target)


def is_draft(name: str) -> bool:
    """Whether `atomic_output` gives such a name. Only SIGKILL or a power cut leaves one behind."""
    return bool(re.fullmatch(_DRAFT_NAME, name))


@contextmanager
def _draft_beside(target: Path) -> Iterator[Path]:
    """A path whose file is removed afterwards, even if SIGTERM or SIGHUP ends the process."""
    draft, owner = target.with_name(f".{os.urandom(8).hex()}.tmp"), os.getpid()

    def remove_and_die(number: int, _: object) -> None:
        # A forked worker inherits this handler, but not the draft.
        for path in _open_drafts.copy() if os.getpid() == owner else ():
            path.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    caught = []
    _open_drafts.add(draft)
    try:
        # Only the main thread may catch signals. A program's own handlers stay in place.
        with suppress(ValueError):
            for number in STOP_SIGNALS:
                if signal.getsignal(number) == signal.SIG_DFL:
                    signal.signal(number, remove_and_die)
                    caught.append(number)
        yield draft
    finally:
        draft.unlink(missing_ok=True)
        for number in caught:
            if signal.getsignal(number) is remove_and_die:
                signal.signal(number, signal.SIG_DFL)
        _open_drafts.discard(draft)


def _sync_folder(folder: Path) -> None:
    """Makes a rename survive a power cut, where the file system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_atomically(path: StrPath, content: str | bytes) -> None:
    with atomic_output(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)
