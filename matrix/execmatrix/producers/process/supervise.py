"""The supervisor: it launches one process and observes how it ends."""

import hashlib
import math
import signal
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

from execmatrix.contract.rules.producers import CONTROL_C_STATUS
from execmatrix.producers.process.signals import StopEvent, wait_for_any
from execmatrix.support.process import DEVNULL, Child, PipeReader, ProcessTree, end_daemons

STDOUT, STDERR = 1, 2
# Is given each piece of output with the number of its stream. It must neither wait nor raise.
Listener: TypeAlias = Callable[[int, bytes], None]

_LINGER_SECONDS = 1.0
_GRACE_SECONDS = 1.0
_GRACE_ON_STOP_SECONDS = 0.4
# For each run, known by its stop event, the trees whose daemons were left alive.
_finished = WeakKeyDictionary[StopEvent, list[ProcessTree]]()


class LaunchError(Exception):
    """A failure to start a process; the system's error is the cause."""


class ProcessResult(NamedTuple):
    """The times, exit and output digest of one process. `stopped_by` is set if we ended it."""

    started_at: datetime
    completed_at: datetime
    duration_ms: float
    exit_code: int | None
    signal: str | None
    output_digest: str | None
    stopped_by: Literal["deadline", "stop"] | None

    def facts(self) -> dict[str, Any]:
        """As fields of a record."""
        return {
            "started_at": self.started_at.isoformat(timespec="microseconds"),
            "completed_at": self.completed_at.isoformat(timespec="microseconds"),
            "duration_ms": self.duration_ms,
            "exit_code": self.exit_code,
            "signal": self.signal,
            "output_digest": self.output_digest,
        }


def supervise(
    command: Sequence[str],
    *,
    folder: str,
    timeout: float | None,
    stop: StopEvent,
    listener: Listener,
    stdin: int = DEVNULL,
    environment: Mapping[str, str] | None = None,
) -> ProcessResult:
    """Run a command until it ends, its time is up or we must stop.

    Nothing of it stays alive, except the daemons of a command that ended by itself.
    """
    exited, grace = StopEvent(), partial(_grace, stop)
    ends: list[tuple[float, datetime]] = []

    def await_exit() -> None:
        process.wait()
        ends.append((time.perf_counter(), datetime.now(UTC)))
        exited.set()

    with ProcessTree() as tree:
        # On Windows the monotonic clock has steps of 16 ms.
        started_at, began = datetime.now(UTC), time.perf_counter()
        try:
            process = tree.start(command, folder, environment, stdin=stdin)
        except (OSError, ValueError) as error:
            raise LaunchError from error
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        try:
            threading.Thread(target=await_exit, daemon=True).start()
            output = _Output(process, listener)
            wait_for_any(exited, stop, until=deadline)
            if process.returncode == CONTROL_C_STATUS:  # Ctrl-Break may reach the tool first.
                wait_for_any(stop, until=time.monotonic() + _LINGER_SECONDS)
            stopped_by: Literal["deadline", "stop"] | None = (
                "stop" if stop.is_set else None if exited.is_set else "deadline"
            )
            if not stopped_by:
                tree.let_daemons_leave(lambda: stop.is_set)
                _finished.setdefault(stop, []).append(tree)
            tree.end(grace, daemons=bool(stopped_by))
            digest = output.digest_once_closed()
        except BaseException:
            tree.end(grace, daemons=True)
            raise
    # A process that belongs to another user, or is stuck in the kernel, may outlast SIGKILL.
    wait_for_any(exited, until=time.monotonic() + _LINGER_SECONDS)
    ended, completed_at = ends[0] if ends else (time.perf_counter(), datetime.now(UTC))
    code = process.returncode
    by_signal = code is not None and code < 0
    return ProcessResult(
        started_at,
        max(started_at, completed_at),
        round((ended - began) * 1000, 3),
        None if by_signal else code,
        _signal_name(-code) if by_signal else None,
        digest,
        stopped_by,
    )


def end_earlier_daemons(stop: StopEvent) -> None:
    """End what the finished checks of a cancelled run left alive."""
    end_daemons(_finished.pop(stop, []), partial(_grace, stop))


def _grace(stop: StopEvent) -> float:
    return _GRACE_ON_STOP_SECONDS if stop.is_set else _GRACE_SECONDS


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"SIGRTMIN{number - getattr(signal, 'SIGRTMIN', 0):+}"


class _Output:
    """A tool's two output streams, read as fast as it writes them."""

    def __init__(self, process: Child, listener: Listener) -> None:
        self._listener = listener
        self._listening = threading.Lock()
        self._hash = hashlib.sha256()
        self._digest: str | None = None
        self._readers = [
            PipeReader(pipe, partial(self._take, stream))
            for stream, pipe in ((STDOUT, process.stdout), (STDERR, process.stderr))
        ]

    def digest_once_closed(self) -> str | None:
        """None if some process still holds standard output open after a second."""
        until = time.monotonic() + _LINGER_SECONDS
        for reader in self._readers:
            reader.finish(until)
        return self._digest

    def _take(self, stream: int, data: bytes) -> None:
        if data:
            with self._listening:
                self._listener(stream, data)
        if stream == STDOUT:
            self._hash.update(data)
            if not data:
                self._digest = "sha256:" + self._hash.hexdigest()
