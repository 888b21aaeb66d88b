"""Finding and ending every process that a tool started."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from weakref import WeakKeyDictionary

from execmatrix.producers.process.signals import StopEvent

if sys.platform == "linux":
    import resource

_GRACE_SECONDS = 1.0
_GRACE_ON_STOP_SECONDS = 0.4
_KILL_SECONDS = 1.0
_DETACH_SECONDS = 0.5
# The states of a process that runs, or waits for a disk.
_BUSY = b"RD"
# Linux has not enforced this limit since 2.4, yet every descendant inherits it, whether or not
# it calls setsid, is orphaned or clears its environment. That makes it a mark.
_RLIMIT_LOCKS = 10
_WATCHDOG = 'read -r group && { read -r _ || kill -s KILL -- "-$group"; }'
# For each run, known by its flag, the marks of the families whose daemons were left alive.
_spared: WeakKeyDictionary[StopEvent, set[int]] = WeakKeyDictionary()


class ProcessTree:
    """A tool, which leads a session of its own, and its descendants."""

    def __init__(self) -> None:
        self._mark = (1 << 48) + int.from_bytes(os.urandom(6))
        self._leader = 0
        self._watchdog: subprocess.Popen[bytes] | None = None

    def mark_this_process(self) -> None:
        """Called in the child, between fork and exec."""
        if sys.platform == "linux":
            with suppress(OSError, ValueError):
                resource.setrlimit(_RLIMIT_LOCKS, (self._mark, resource.RLIM_INFINITY))

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Keep a shell at hand that kills the tool's group if we are killed ourselves."""
        with suppress(OSError):
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        try:
            yield
        finally:
            if self._watchdog:
                self._watchdog.communicate(b"\n" if self._leader else b"")

    def led_by(self, leader: int) -> None:
        self._leader = leader
        if self._watchdog and self._watchdog.stdin:
            with suppress(OSError):
                os.write(self._watchdog.stdin.fileno(), b"%d\n" % leader)

    def let_daemons_leave(self, stop: StopEvent) -> None:
        """Wait a moment for busy members: a tool may exit before its daemon has called setsid."""
        until = time.monotonic() + _DETACH_SECONDS
        while self._group() and time.monotonic() < until and not stop.is_set:
            time.sleep(0.01)
            # One that waits for its child looks idle, and that child may be new to the list.
            if not any(_living(self._is_member, _BUSY) for _ in range(2)):
                break
        _spared.setdefault(stop, set()).add(self._mark)

    def end_group(self, stop: StopEvent) -> None:
        _end(self._group, stop)

    def end_strays(self, stop: StopEvent) -> None:
        """End the descendants that left the group. Only Linux lets us find them."""
        _end(lambda: _living(self._is_descendant), stop)

    def _group(self) -> list[int]:
        """The group as `kill` names it, while it has a living member."""
        try:
            os.killpg(self._leader, 0)
        except OSError:
            return []
        # The dead count as members until they are reaped, which in a container may be never.
        if _processes() and not _living(self._is_member):
            _send([-self._leader], signal.SIGKILL)  # One may have forked while we looked.
            return []
        return [-self._leader]

    def _is_member(self, pid: int) -> bool:
        return os.getpgid(pid) == self._leader

    def _is_descendant(self, pid: int) -> bool:
        return os.getsid(pid) == self._leader or _mark_of(pid) == self._mark


def end_daemons(stop: StopEvent) -> None:
    """End what the finished checks of a cancelled run left alive."""
    if marks := _spared.pop(stop, None):
        _end(lambda: _living(lambda pid: _mark_of(pid) in marks), stop)


def _mark_of(pid: int) -> int | None:
    return resource.prlimit(pid, _RLIMIT_LOCKS)[0] if sys.platform == "linux" else None


def _end(targets: Callable[[], list[int]], stop: StopEvent) -> None:
    """SIGTERM, and SIGKILL for those that outlast the grace."""
    if not (found := targets()):
        return
    began, pause = time.monotonic(), 0.001
    _send(found, signal.SIGTERM)
    _send(found, signal.SIGCONT)
    while found := targets():
        grace = _GRACE_ON_STOP_SECONDS if stop.is_set else _GRACE_SECONDS
        overdue = time.monotonic() - began - grace
        if overdue >= 0:
            _send(found, signal.SIGKILL)
        if overdue >= _KILL_SECONDS:
            return
        time.sleep(pause)
        pause = min(2 * pause, 0.02)


def _send(targets: list[int], number: int) -> None:
    for target in targets:
        with suppress(OSError):
            os.kill(target, number)


def _processes() -> list[int]:
    with suppress(OSError):
        if sys.platform == "linux":
            return [int(name) for name in os.listdir("/proc") if name.isdigit()]  # noqa: PTH208
    return []


def _living(belongs: Callable[[int], bool], states: bytes | None = None) -> list[int]:
    found = []
    for pid in _processes():
        try:
            if belongs(pid):
                status = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
                state, threads = status[0], status[17]
                if state in states if states else state != b"Z" or threads != b"1":
                    found.append(pid)
        except (OSError, IndexError):
            continue
    return found
