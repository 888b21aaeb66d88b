"""Opening inputs and writing outputs."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from execmatrix.support.errors import ExecmatrixError, InputError
from execmatrix.support.limits import MAX_FILE_BYTES, MIB

StrPath: TypeAlias = str | os.PathLike[str]


def input_name(path: StrPath) -> str:
    """The input as messages name it."""
    return "<stdin>" if path == "-" else os.fspath(path)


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
            yield copy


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
        draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
        try:
            with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as out:
                yield out
                out.flush()
                os.fsync(out.fileno())
            draft.replace(target)
            _sync_folder(target.parent)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ExecmatrixError(f"{path}: cannot be written: {error.strerror}") from None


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
