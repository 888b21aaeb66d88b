"""Processes on POSIX systems: a process group, and the daemons that have left it.

psutil is slow to import, so that waits until there is something to look for.
"""

import sys

assert sys.platform != "win32"

import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from subprocess import DEVNULL, PIPE
from typing import IO, TYPE_CHECKING, Any, TypeAlias
from weakref import WeakValueDictionary

from execmatrix.support.limits import MIB

if TYPE_CHECKING:
    from psutil import Process

Child: TypeAlias = subprocess.Popen[bytes]

# Lists the trees that a process belongs to. Descendants inherit it wherever they go.
_TREE_VARIABLE = "EXECMATRIX_TREES"
_PIPE_BYTES = MIB // 16
_KILL_SECONDS = 1.0
_DETACH_SECONDS = 0.5
_POLL_SECONDS = 0.02
_PR_SET_CHILD_SUBREAPER = 36
# Reads a group, and kills it if its input then ends without another line.
_WATCHDOG = 'read -r group && { read -r _ || kill -s KILL -- "-$group"; }'
# Reads its input to the end, in the background, where a shell would give it the null device.
_DISCARD = "exec 3<&0; cat <&3 &"
_BUSY = ("running", "disk-sleep")

_children = WeakValueDictionary[int, Child]()
_starting = threading.Lock()
_adopting = threading.Event()
# The trees that are running and not being ended, and the daemons of those that are closed.
_running: set["PosixTree"] = set()
_spared: set["Process"] = set()


class PosixTree:
    """A command's process group, and its daemons: the descendants that have left that group."""

    def __init__(self) -> None:
        self._mark = os.urandom(8).hex()
        self._group = _PosixGroup()
        self._daemons: set[Process] = set()

    def _launch(
        self, command: Sequence[str], environment: Mapping[str, str], **options: Any
    ) -> Child:
        _running.add(self)
        return self._group.start(command, env=_marked(environment, self._mark), **options)

    def terminate(self) -> None:
        """Ask the process group to end, without waiting for it."""
        self._group.terminate()

    def kill(self) -> None:
        """Kill the process group, without waiting for it."""
        self._group.kill()

    def let_daemons_leave(self, is_cancelled: Callable[[], bool]) -> None:
        """Wait a moment for busy members: a tool may exit before its daemon has left the group."""
        until = time.monotonic() + _DETACH_SECONDS
        while self._group.is_alive() and time.monotonic() < until and not is_cancelled():
            time.sleep(0.01)
            # One that waits for its child looks idle, and that child may be new to the list.
            if not any(_is_busy(one) for _ in range(2) for one, _ in _living(self._group.holds)):
                break

    def end(self, grace: Callable[[], float] = lambda: 0, *, daemons: bool) -> None:
        """Ask the group, and perhaps the daemons, to end; kill them after `grace()` seconds."""
        _end([self], grace, daemons=daemons)

    def close(self) -> None:
        """From here on the daemons may outlive us, unless `end_daemons` is called."""
        self._group.close()
        if self in _running and _adopting.is_set() and _has_children():
            self._find_daemons(dict(_living()), with_orphans=True)
            _spared.update(self._daemons)
        _running.discard(self)

    def _find_daemons(self, living: Mapping["Process", int], *, with_orphans: bool) -> None:
        found = {one for one in living if self._owns(one, living[one], with_orphans)}
        while children := _children_of(found, living):
            found |= children
        self._daemons = {process for process in found if not self._group.holds(process.pid)}

    def _owns(self, process: "Process", parent: int, with_orphans: bool) -> bool:
        if process in self._daemons or self._group.shares_session(process.pid):
            return True
        if marks := _marks_of(process):
            return self._mark in marks
        is_orphan = _adopting.is_set() and parent == os.getpid() and process.pid not in _children
        return with_orphans and is_orphan and process not in _spared


def end_daemons(trees: Collection[PosixTree], grace: Callable[[], float]) -> None:
    """End what these closed trees left alive."""
    if trees:
        _end(trees, grace, daemons=True)


def _end(trees: Collection[PosixTree], grace: Callable[[], float], *, daemons: bool) -> None:
    if daemons:
        _running.difference_update(trees)
    began, pause = None, 0.001
    while True:
        # Look before the first signal, while parents still lead to their children.
        found = _daemons_of(trees) if daemons else set()
        groups = [tree._group for tree in trees if tree._group.is_alive()]
        if not (found or groups):
            return
        is_first, began = began is None, began or time.monotonic()
        overdue = time.monotonic() - began - grace()
        if is_first or overdue >= 0:
            for group in groups:
                group.kill() if overdue >= 0 else group.terminate(wake=True)
            for process in found:
                _signal(process, kill=overdue >= 0)
        # One that belongs to another user, or is stuck in the kernel, outlasts a kill.
        if overdue >= _KILL_SECONDS:
            return
        time.sleep(pause)
        pause = min(2 * pause, _POLL_SECONDS)


class PosixPipeReader:
    """A reader that polls its pipe, so that another thread can take its place."""

    def __init__(self, pipe: IO[bytes] | None, consume: Callable[[bytes], None]) -> None:
        assert pipe
        self._pipe, self._consume = pipe, consume
        self._lock = threading.Lock()
        self._is_done = False
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()

    def catch_up(self) -> None:
        """Hand on what waits in the pipe now, however late a busy machine makes the thread."""
        with self._lock:
            if not self._is_done and _PosixGroup.is_readable(self._pipe, wait=False):
                self._consume(data := self._pipe.read(_PIPE_BYTES))
                self._is_done = not data

    def finish(self, until: float) -> None:
        """Wait for the end. If a daemon still holds the pipe then, what follows is discarded."""
        self._thread.join(max(0, until - time.monotonic()))
        with self._lock:
            if not self._pipe.closed and _PosixGroup.has_writer(self._pipe):
                self._is_done = True
                _PosixGroup.discard_rest(self._pipe)
                return
        # What has been closed is read to its end, however late a busy machine makes us.
        self._thread.join()

    def _read(self) -> None:
        while not self._is_done:
            _PosixGroup.is_readable(self._pipe, wait=True)
            self.catch_up()
        with self._lock:
            self._pipe.close()


class _PosixGroup:
    """A process group in a session of its own, which a shell kills if we are killed."""

    def __init__(self) -> None:
        self._id = 0
        self._watchdog: Child | None = None
        with suppress(OSError):
            self._watchdog = self._shell(_WATCHDOG, stdin=PIPE)

    def start(self, command: Sequence[str], **options: Any) -> Child:
        child = self._launch(command, **options)
        self._id = child.pid
        if self._watchdog and self._watchdog.stdin:
            with suppress(OSError):
                self._watchdog.stdin.write(b"%d\n" % self._id)
        return child

    def holds(self, pid: int) -> bool:
        return self._is_id(os.getpgid, pid)

    def shares_session(self, pid: int) -> bool:
        return self._is_id(os.getsid, pid)

    def is_alive(self) -> bool:
        if not self._send(0):
            return False
        # The dead count as members until they are reaped, which in a container may be never.
        if any(_living(self.holds)):
            return True
        self.kill()  # One may have forked while we looked.
        return False

    def terminate(self, *, wake: bool = False) -> None:
        self._send(signal.SIGTERM)
        if wake:
            self._send(signal.SIGCONT)

    def kill(self) -> None:
        self._send(signal.SIGKILL)

    def close(self) -> None:
        if self._watchdog:
            self._watchdog.communicate(b"\n" if self._id else b"")
        self._watchdog, self._id = None, 0  # The system may give the id to another.

    @staticmethod
    def is_readable(pipe: IO[bytes], *, wait: bool) -> bool:
        poller = select.poll()
        poller.register(pipe, select.POLLIN)
        return bool(poller.poll(None if wait else 0))

    @staticmethod
    def has_writer(pipe: IO[bytes]) -> bool:
        poller = select.poll()
        poller.register(pipe, select.POLLHUP)
        return not poller.poll(0)

    @classmethod
    def discard_rest(cls, pipe: IO[bytes]) -> None:
        """Leave a reader that outlives us, or the writer would die of SIGPIPE."""
        with suppress(OSError):
            environment = _marked({"PATH": os.defpath}, "discard")
            cls._shell(_DISCARD, stdin=pipe, cwd="/", env=environment).wait()

    def _is_id(self, id_of: Callable[[int], int], pid: int) -> bool:
        with suppress(OSError):
            return self._id != 0 and id_of(pid) == self._id
        return False

    def _send(self, number: int) -> bool:
        with suppress(OSError):
            if group := self._id:
                os.killpg(group, number)
                return True
        return False

    @classmethod
    def _shell(cls, script: str, **options: Any) -> Child:
        return cls._launch(["/bin/sh", "-c", script], stdout=DEVNULL, stderr=DEVNULL, **options)

    @staticmethod
    def _launch(command: Sequence[str], **options: Any) -> Child:
        with _starting:
            child = subprocess.Popen(command, bufsize=0, start_new_session=True, **options)
            _children[child.pid] = child
        return child


def _marked(environment: Mapping[str, str], mark: str) -> dict[str, str]:
    marks = [*os.environ.get(_TREE_VARIABLE, "").split(), mark]
    return {**environment, _TREE_VARIABLE: " ".join(marks)}


def _daemons_of(trees: Collection[PosixTree]) -> set["Process"]:
    living = dict(_living())
    for tree in trees:
        # An orphan without a mark could belong to any tree that is still running.
        tree._find_daemons(living, with_orphans=not _running)
    return {process for tree in trees for process in tree._daemons}


def _living(wanted: Callable[[int], bool] = bool) -> Iterator[tuple["Process", int]]:
    """Each process that is no zombie and no older than we are, with its parent's id."""
    import psutil

    our_start = psutil.Process().create_time()
    for pid in filter(wanted, psutil.pids()):
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.create_time() >= our_start and (
                process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
            ):
                yield process, process.ppid()


def _children_of(parents: set["Process"], living: Mapping["Process", int]) -> set["Process"]:
    ids = {process.pid for process in parents}
    return {process for process, parent in living.items() if parent in ids} - parents


def _is_busy(process: "Process") -> bool:
    import psutil

    with suppress(psutil.Error):
        return process.status() in _BUSY
    return False


def _marks_of(process: "Process") -> list[str]:
    import psutil

    with suppress(psutil.Error, OSError):
        # The environment reads as empty, or cut short, while a process replaces its program.
        earlier, until = None, time.monotonic() + 0.25
        while _TREE_VARIABLE not in (environment := process.environ()):
            is_settled = environment == earlier and (environment or not _is_busy(process))
            if is_settled or time.monotonic() > until:
                environment = process.environ()
                break
            earlier = environment
        return environment.get(_TREE_VARIABLE, "").split()
    return []


def _signal(process: "Process", *, kill: bool) -> None:
    import psutil

    with suppress(psutil.Error):
        if kill:
            process.kill()
        else:
            process.terminate()
            process.resume()


def adopt_orphans() -> None:
    """Make orphaned descendants our children, so that one which dropped its mark can be found.

    Only Linux can. It changes the whole process, so it is for commands and never for a library
    call. Children that we inherited through `exec` would be taken for orphans, so they rule it out.
    """
    if sys.platform == "linux" and not _adopting.is_set() and not _has_children():
        with suppress(ImportError):
            import ctypes  # Slow to import.

            if ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0:
                _adopting.set()
                threading.Thread(target=_reap_orphans, daemon=True).start()


def _has_children() -> bool:
    with suppress(ChildProcessError):
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return True
    return False


def _reap_orphans() -> None:
    """As init would: a script that waits for its daemon to go must not find a zombie."""
    while True:
        with suppress(ChildProcessError):
            ended = os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
            with _starting:
                if ended and ended.si_pid not in _children:
                    os.waitpid(ended.si_pid, os.WNOHANG)
                    continue
        time.sleep(_POLL_SECONDS)
