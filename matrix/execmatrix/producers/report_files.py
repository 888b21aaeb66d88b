"""Getting hold of the report that this launch wrote, and of no other."""

import os
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from execmatrix.producers.check import Report
from execmatrix.producers.process import STDOUT
from execmatrix.support.errors import InputError
from execmatrix.support.files import open_input
from execmatrix.support.limits import MIB

_SECOND = 10**9
_SHIFT = 2 * _SECOND
_END_BYTES = 4096
# File times lag by a tick of the kernel's clock; those without a fraction by up to two seconds.
_TICK = _SECOND // 50


class ReportFile:
    """Where a promised report will be. Made before the launch."""

    def __init__(self, report: Report, folder: str, cleanup: ExitStack) -> None:
        self._channel = report.channel
        self._earlier: _EarlierFile | None = None
        self._capture: BinaryIO | None = None
        self._unfinished_lines: dict[int, bytearray] = {}
        self._problem: str | None = None
        self._launched, self._launched_monotonic = time.time_ns(), time.monotonic_ns()
        if report.path is not None:
            self.place = Path(folder, report.path).absolute()
            self._path = self.place / (report.file or "")
            with suppress(OSError, ValueError):
                if self._path.is_file():
                    self._earlier = _EarlierFile(cleanup.enter_context(self._path.open("rb")))
                    cleanup.callback(self._earlier.restore_times)
            return
        scratch = tempfile.TemporaryDirectory(prefix="execmatrix-", ignore_cleanup_errors=True)
        self.place = Path(cleanup.enter_context(scratch), "report")
        self._path = self.place / (report.file or "")
        if report.channel != "file":
            self._capture = cleanup.enter_context(self._path.open("wb", buffering=0))

    def listen(self, stream: int, data: bytes) -> None:
        if self._channel == "output":
            # The two streams take turns only between lines.
            unfinished = self._unfinished_lines.setdefault(stream, bytearray())
            unfinished += data
            whole = unfinished.rfind(b"\n", -len(data)) + 1
            whole = len(unfinished) if len(unfinished) - whole > MIB else whole
            self._keep(unfinished[:whole])
            del unfinished[:whole]
        elif self._channel == "stdout" and stream == STDOUT:
            self._keep(data)

    def _keep(self, data: bytes | bytearray) -> None:
        try:
            while data and self._capture:
                data = data[self._capture.write(data) :]
        except OSError as error:
            self._problem = f"could not be stored: {error.strerror}"

    @contextmanager
    def opened(self, name: str) -> Iterator[BinaryIO]:
        """Raises InputError unless the report is this launch's."""
        self._keep(b"\n".join(filter(None, self._unfinished_lines.values())))
        try:
            now = self._path.stat()
            if not stat.S_ISREG(now.st_mode):
                self._problem = "is not a regular file"
            elif self._earlier and self._earlier.lives_on(now):
                self._problem = "is left from an earlier run"
            elif self._channel == "file" and self._is_before_launch(now.st_mtime_ns):
                self._problem = "is stale: it is dated before the launch"
            if self._problem:
                raise InputError(name, self._problem)
            with open_input(self._path) as stream:
                yield stream
        except FileNotFoundError:
            raise InputError(name, "was not written") from None
        except OSError as error:
            raise InputError(name, f"cannot be read: {error.strerror}") from None

    def _is_before_launch(self, modified: int) -> bool:
        modified += _TICK if modified % _SECOND else _SHIFT + _TICK
        if modified >= self._launched:
            return False
        # A file server has a clock of its own, and ours may have been set back since.
        try:
            with tempfile.TemporaryFile(dir=self._path.resolve().parent) as probe:
                now = os.fstat(probe.fileno()).st_mtime_ns
        except OSError:
            now = time.time_ns()
        return modified < now - (time.monotonic_ns() - self._launched_monotonic)


class _EarlierFile:
    """A file that was in the report's place. It stays there, so that nothing can lose it.

    Holding it open keeps a new file from getting its inode.
    """

    def __init__(self, stream: BinaryIO) -> None:
        self._descriptor = stream.fileno()
        self._found = os.fstat(self._descriptor)
        self._ends = self._read_ends()
        with suppress(OSError):
            # A write now changes the modification time on the coarsest clock, and only `touch`
            # changes an access time that lies ahead.
            ahead = time.time_ns() + 3600 * _SECOND
            os.utime(self._descriptor, ns=(ahead, self._found.st_mtime_ns - _SHIFT))
        self._marked = os.fstat(self._descriptor)

    def _read_ends(self) -> tuple[bytes, bytes]:
        size = min(self._found.st_size, _END_BYTES)
        last = self._found.st_size - size
        return os.pread(self._descriptor, size, 0), os.pread(self._descriptor, size, last)

    def lives_on(self, now: os.stat_result) -> bool:
        """Whether the file was left as it is, or only touched or added to."""
        if not os.path.samestat(now, self._found):
            return False
        if now.st_size < self._found.st_size or self._read_ends() != self._ends:
            return False
        if now.st_size > self._found.st_size:
            # A document that was cut off is the start of every later one.
            return self._found.st_size > 0 and not self._ends[0].lstrip().startswith(b"<")
        # Another run that awaits the same file sets it back once more.
        shifts, rest = divmod(self._marked.st_mtime_ns - now.st_mtime_ns, _SHIFT)
        return (shifts >= 0 and not rest) or now.st_mtime_ns == now.st_atime_ns

    def restore_times(self) -> None:
        with suppress(OSError):
            modified = os.fstat(self._descriptor).st_mtime_ns
            if modified == self._marked.st_mtime_ns:
                modified = self._found.st_mtime_ns
            os.utime(self._descriptor, ns=(self._found.st_atime_ns, modified))
