"""The place of a tool's report, and which of the files there this launch wrote."""

import glob
import os
import re
import stat
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from execmatrix.contract.records import Record
from execmatrix.producers.checks.check import ReportSpec
from execmatrix.producers.process.supervise import STDOUT
from execmatrix.producers.provenance import sanitize_text
from execmatrix.producers.record_builder import RecordBuilder
from execmatrix.producers.staleness import COARSEST, SECOND, Launch
from execmatrix.support.errors import InputError
from execmatrix.support.limits import MIB

_LEFT_OVER = "reports that an earlier run left in the same place were not read"
_SHIFT = COARSEST
_END_BYTES = 4096


class ReportFile:
    """The place of a promised report. Made before the launch."""

    def __init__(self, report: ReportSpec, folder: str, cleanup: ExitStack) -> None:
        self._channel = report.channel
        self._earlier: _EarlierFile | None = None
        self._capture: BinaryIO | None = None
        self._unfinished_lines: dict[int, bytearray] = {}
        self._problem: str | None = None
        self._is_named = report.path is not None
        self._launch = Launch()
        self._output = report.output
        # Of a folder or pattern: what its files were like before the launch.
        self._found: dict[Path, os.stat_result] = {}
        self._pattern: str | None = None
        if report.path is not None:
            self.place = Path(folder, report.path).absolute()
            self._path = self.place / (report.file or "")
            if "*" in report.path:
                parts = re.split(r"(\*+)", report.path)
                escaped = "".join(part if "*" in part else glob.escape(part) for part in parts)
                self._pattern = str(Path(glob.escape(str(Path(folder).absolute())), escaped))
            with suppress(OSError, ValueError):
                self._found = self._members() or {}
                if self._path.is_file():
                    self._earlier = _EarlierFile(self._path, cleanup)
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

    def _members(self) -> dict[Path, os.stat_result] | None:
        """The files of a folder or pattern that may be reports; None if the place is one file."""
        if self._pattern:
            tops = sorted(map(Path, glob.glob(self._pattern, recursive=True)))  # noqa: PTH207
        elif self._is_named and self._path == self.place and os.path.isdir(self.place):  # noqa: PTH112
            tops = [self.place]
        else:
            return None
        from execmatrix.formats.inputs.file_names import is_never_a_report  # Slow to import.

        members = {}
        for path in chain.from_iterable(map(_files_in, tops)):
            if not is_never_a_report(path.name) and os.path.realpath(path) != self._output:
                with suppress(OSError):
                    members[path] = path.stat()
        return members

    def reports(self, name: str, builder: RecordBuilder) -> list[tuple[Path, str, bool]]:
        """This launch's files: each with its name, and whether it was only found in its place.

        Raises InputError if there is none.
        """
        self._keep(b"\n".join(filter(None, self._unfinished_lines.values())))
        if (members := self._members()) is None:
            self._check_the_file(name)
            return [(self._path, name, False)]
        from execmatrix.formats.inputs import file_names

        fresh = [path for path, now in members.items() if self._is_fresh(path, now)]
        if not fresh:
            raise InputError(name, "is left from an earlier run" if members else "was not written")
        if any(file_names.may_be_a_report(path.name) for path in members.keys() - fresh):
            builder.limitations = tuple(dict.fromkeys((*builder.limitations, _LEFT_OVER)))
        return [(path, f"the report {sanitize_text(path.name)}", True) for path in fresh]

    def _is_fresh(self, path: Path, now: os.stat_result) -> bool:
        earlier = self._found.get(path)
        if earlier and os.path.samestat(earlier, now) and earlier.st_size == now.st_size:
            return now.st_mtime_ns != earlier.st_mtime_ns and not _was_touched(now)
        return self._launch.wrote(path)

    def _check_the_file(self, name: str) -> None:
        try:
            now = self._path.stat()
        except FileNotFoundError:
            raise InputError(name, "was not written") from None
        except OSError as error:
            raise InputError(name, f"cannot be read: {error.strerror}") from None
        if not stat.S_ISREG(now.st_mode):
            self._problem = "is not a regular file"
        elif self._earlier and self._earlier.is_unreplaced(now):
            self._problem = "is left from an earlier run"
        elif self._channel == "file" and not self._launch.wrote(self._path):
            self._problem = "is stale: it is dated before the launch"
        if self._problem:
            raise InputError(name, self._problem)

    def refuse_backdated(self, path: Path, name: str, records: Iterable[Record]) -> None:
        """A copy of an old report is a new file, but may tell its age."""
        times = filter(None, (record.completed_at or record.started_at for record in records))
        if self._is_named and (self._launch.is_backdated(path) or self._launch.follows(times)):
            raise InputError(name, "is stale: its own timestamps are before the launch")


def _was_touched(now: os.stat_result) -> bool:
    """`touch` sets both times alike. A write leaves the access time alone, but not on NTFS."""
    return sys.platform != "win32" and now.st_mtime_ns == now.st_atime_ns


def _files_in(top: Path) -> Iterator[Path]:
    from execmatrix.formats.inputs import file_names

    if top.is_file():
        yield top
    for parent, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if not file_names.holds_no_results(name))
        yield from filter(Path.is_file, (Path(parent, name) for name in sorted(names)))


class _EarlierFile:
    """A file that was in the report's place. It stays there, so that nothing can lose it.

    Holding it open keeps a new file from getting its inode. On Windows that would keep the tool
    from replacing it, and NTFS gives a new file a new number anyway.
    """

    def __init__(self, path: Path, cleanup: ExitStack) -> None:
        self._path = path
        self._file: int | Path = path
        if sys.platform != "win32":
            self._file = cleanup.enter_context(path.open("rb")).fileno()
        self._found = os.stat(self._file)  # noqa: PTH116
        self._ends = self._read_ends()
        with suppress(OSError):
            # A write now changes the modification time on the coarsest clock, and only `touch`
            # changes an access time that lies ahead.
            ahead = time.time_ns() + 3600 * SECOND
            os.utime(self._file, ns=(ahead, self._found.st_mtime_ns - _SHIFT))
        self._marked = os.stat(self._file)  # noqa: PTH116
        cleanup.callback(self._restore_times)

    def _read_ends(self) -> tuple[bytes, bytes]:
        size = min(self._found.st_size, _END_BYTES)
        with open(self._file, "rb", 0, closefd=self._file is self._path) as stream:
            stream.seek(0)
            first = stream.read(size)
            stream.seek(self._found.st_size - size)
            return first, stream.read(size)

    def is_unreplaced(self, now: os.stat_result) -> bool:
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
        return (shifts >= 0 and not rest) or _was_touched(now)

    def _restore_times(self) -> None:
        with suppress(OSError):
            now = os.stat(self._file)  # noqa: PTH116
            latest = self._found if now.st_mtime_ns == self._marked.st_mtime_ns else now
            if os.path.samestat(now, self._found):
                os.utime(self._file, ns=(self._found.st_atime_ns, latest.st_mtime_ns))
