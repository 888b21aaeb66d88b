"""Processes on Windows, where a job object holds a command and all that it starts."""

import sys

assert sys.platform == "win32"

import ctypes
import errno
import os
import subprocess
import threading
import time
import weakref
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from ctypes import wintypes
from pathlib import Path
from typing import IO, Any

from execmatrix.support.limits import MIB
from execmatrix.support.process.programs import is_launcher, launcher_line, locate

_PIPE_BYTES = MIB // 16
_KILL_SECONDS = 2.0
_POLL_SECONDS = 0.005
# What a process exits with when we end it, as under `taskkill /f`.
_KILLED = 1
_LONGEST_LINE = 32_766
_CREATE_SUSPENDED = 0x4
_BREAKAWAY_OK, _KILL_ON_JOB_CLOSE = 0x800, 0x2000
_BASIC_ACCOUNTING, _EXTENDED_LIMITS = 1, 9

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = wintypes.HANDLE


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

    _fields_ = (
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("process_limit", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class _JobAccounting(ctypes.Structure):
    """JOBOBJECT_BASIC_ACCOUNTING_INFORMATION."""

    _fields_ = (
        ("times", ctypes.c_int64 * 4),
        ("page_faults", wintypes.DWORD),
        ("started", wintypes.DWORD),
        ("active", wintypes.DWORD),
        ("terminated", wintypes.DWORD),
    )


def _checked(result: int) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


class _JobObject:
    """A job object, whose handle lasts as long as this does."""

    def __init__(self, flags: int) -> None:
        self._handle = wintypes.HANDLE(_checked(_kernel.CreateJobObjectW(None, None)))
        weakref.finalize(self, _kernel.CloseHandle, self._handle)
        self.limit(flags)

    def limit(self, flags: int) -> None:
        limits = _JobLimits(flags=flags)
        place = ctypes.byref(limits), ctypes.sizeof(limits)
        _checked(_kernel.SetInformationJobObject(self._handle, _EXTENDED_LIMITS, *place))

    def add(self, process: wintypes.HANDLE) -> None:
        _checked(_kernel.AssignProcessToJobObject(self._handle, process))

    def is_alive(self) -> bool:
        counts = _JobAccounting()
        place = ctypes.byref(counts), ctypes.sizeof(counts)
        _kernel.QueryInformationJobObject(self._handle, _BASIC_ACCOUNTING, *place, None)
        return bool(counts.active)

    def kill(self) -> None:
        _kernel.TerminateJobObject(self._handle, _KILLED)


class WindowsTree:
    """A job that nothing can leave, and that the system kills if we are killed.

    There are no process groups to leave, so whatever outlives the command is a daemon. Nor is
    there a signal that asks a process to end, so it gets no grace.
    """

    def __init__(self) -> None:
        self._job: _JobObject | None = None

    def _launch(
        self, command: Sequence[str], environment: Mapping[str, str], **options: Any
    ) -> subprocess.Popen[bytes]:
        program, line = _program_and_line(command, os.fspath(options["cwd"] or ""), environment)
        # A tool's request to break away would be an error, but for an inner job that grants it.
        outer, inner = _JobObject(_KILL_ON_JOB_CLOSE), _JobObject(_BREAKAWAY_OK)
        # Suspended, so that it starts nothing before it is in the job. In a group of its own, so
        # that Ctrl-C reaches only us: it might answer with exit code 0 before we have noticed.
        flags = _CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP
        child = subprocess.Popen(line, 0, program, env=environment, creationflags=flags, **options)
        try:
            process = wintypes.HANDLE(child._handle)  # type: ignore[attr-defined]
            outer.add(process)
            inner.add(process)
            # Popen has closed the thread's handle, which ResumeThread would need.
            if ctypes.WinDLL("ntdll").NtResumeProcess(process):
                raise OSError(errno.EIO, "The new process cannot be resumed")
        except BaseException:
            child.kill()
            raise
        self._job = outer
        return child

    def kill(self) -> None:
        """Kill the whole tree, without waiting for it."""
        if self._job:
            self._job.kill()

    terminate = kill

    def let_daemons_leave(self, is_cancelled: Callable[[], bool]) -> None:
        """They have nothing to leave."""

    def end(self, grace: Callable[[], float] = lambda: 0, *, daemons: bool) -> None:
        """Kill the tree and wait for it, unless the daemons are to live."""
        if daemons and self._job:
            self._job.kill()
            until = time.monotonic() + _KILL_SECONDS
            while self._job.is_alive() and time.monotonic() < until:
                time.sleep(_POLL_SECONDS)

    def close(self) -> None:
        """From here on the daemons may outlive us, unless `end_daemons` is called."""
        if self._job:
            self._job.limit(0)


def _program_and_line(
    command: Sequence[str], folder: str, environment: Mapping[str, str]
) -> tuple[Path, str]:
    """The system's own search would look beside our Python first, and for no launcher."""
    if folder and not Path(folder).is_dir():
        raise OSError(errno.ENOENT, os.strerror(errno.ENOENT), folder)
    if not (program := locate(command[0], folder, environment)):
        raise OSError(errno.ENOENT, os.strerror(errno.ENOENT), command[0])
    if program.is_dir():
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), command[0])
    words = [str(program), *command[1:]]
    line = subprocess.list2cmdline(words)
    if is_launcher(program):
        program = Path(os.environ["SYSTEMROOT"], "System32", "cmd.exe")
        line = launcher_line(words, environment)
    if len(line) > _LONGEST_LINE:  # Python would call the system's error ENOENT.
        raise OSError(errno.E2BIG, os.strerror(errno.E2BIG))
    return program, line


def end_daemons(trees: Collection[WindowsTree], grace: Callable[[], float]) -> None:
    """End what these closed trees left alive."""
    for tree in trees:
        tree.end(grace, daemons=True)


def adopt_orphans() -> None:
    """A job holds its orphans anyway."""


class WindowsPipeReader:
    """A reader that waits inside its read, since a pipe cannot be polled beside one."""

    def __init__(self, pipe: IO[bytes] | None, consume: Callable[[bytes], None]) -> None:
        assert pipe
        self._consume: Callable[[bytes], None] = consume
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._read, args=(pipe,), daemon=True)
        self._thread.start()

    def catch_up(self) -> None:
        """Only the thread can see what waits in the pipe."""

    def finish(self, until: float) -> None:
        """Wait for the end. If a daemon still holds the pipe then, what follows is discarded."""
        self._thread.join(max(0, until - time.monotonic()))
        with self._lock:
            self._consume = lambda _: None

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe, suppress(OSError):
            while True:
                data = pipe.read(_PIPE_BYTES)
                with self._lock:
                    self._consume(data)
                if not data:
                    return
