"""Launching one process and seeing how it ends."""

import hashlib
import math
import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, TypeAlias

from execmatrix.producers.family import ProcessTree
from execmatrix.producers.process.signals import StopEvent, wait_for_any
from execmatrix.support.limits import MIB

STDOUT, STDERR = 1, 2
# Is given each piece of output with the number of its stream. It must neither wait nor raise.
Listener: TypeAlias = Callable[[int, bytes], None]

_LINGER_SECONDS = 1.0
# Reads its input to the end, in the background, where a shell would give it the null device.
_DISCARD = "exec 3<&0; cat <&3 &"


class LaunchError(Exception):
    """No process was started; the system's error is the cause."""


class ProcessResult(NamedTuple):
    """What was seen of one process. `cut_by` is set if we ended it."""

    started_at: datetime
    completed_at: datetime
    duration_ms: float
    exit_code: int | None
    signal: str | None
    output_digest: str | None
    cut_by: Literal["deadline", "stop"] | None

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
    stdin: int = subprocess.DEVNULL,
    environment: Mapping[str, str] | None = None,
) -> ProcessResult:
    """Run a command until it ends, its time is up or we must stop.

    Nothing of it stays alive, except the daemons of a command that ended by itself.
    """
    family, exited = ProcessTree(), StopEvent()
    ends: list[tuple[float, datetime]] = []

    def await_exit() -> None:
        process.wait()
        ends.append((time.monotonic(), datetime.now(UTC)))
        exited.set()

    with family.watched():
        started_at, began = datetime.now(UTC), time.monotonic()
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
                preexec_fn=family.mark_this_process,
            )
        except (OSError, ValueError) as error:
            raise LaunchError from error
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        try:
            family.led_by(process.pid)
            threading.Thread(target=await_exit, daemon=True).start()
            output = _Output(process, listener)
            wait_for_any(exited, stop, until=deadline)
            cut_by: Literal["deadline", "stop"] | None = (
                "stop" if stop.is_set else None if exited.is_set else "deadline"
            )
            if not cut_by:
                family.let_daemons_leave(stop)
            family.end_group(stop)
            if cut_by:
                family.end_strays(stop)
            digest = output.digest_once_closed()
        except BaseException:
            family.end_group(stop)
            family.end_strays(stop)
            raise
    # A process that belongs to another user, or is stuck in the kernel, may outlast SIGKILL.
    wait_for_any(exited, until=time.monotonic() + _LINGER_SECONDS)
    ended, completed_at = ends[0] if ends else (time.monotonic(), datetime.now(UTC))
    code = process.returncode
    by_signal = code is not None and code < 0
    return ProcessResult(
        started_at,
        max(started_at, completed_at),
        round((ended - began) * 1000, 3),
        None if by_signal else code,
        _signal_name(-code) if by_signal else None,
        digest,
        cut_by,
    )


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"SIGRTMIN{number - signal.SIGRTMIN:+}"


class _Output:
    """Reads both streams as fast as the tool writes them."""

    def __init__(self, process: "subprocess.Popen[bytes]", listener: Listener) -> None:
        assert process.stdout
        assert process.stderr
        self._open = {
            pipe.fileno(): (stream, pipe)
            for stream, pipe in ((STDOUT, process.stdout), (STDERR, process.stderr))
        }
        self._listener = listener
        self._hash = hashlib.sha256()
        self._digest: str | None = None
        self._abandoned = StopEvent()
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()

    def digest_once_closed(self) -> str | None:
        """None if some process still holds standard output open after a second."""
        self._thread.join(_LINGER_SECONDS)
        self._abandoned.set()
        self._thread.join()
        return self._digest

    def _read(self) -> None:
        poller = select.poll()
        for descriptor in (*self._open, self._abandoned.fileno()):
            poller.register(descriptor, select.POLLIN)
        while self._open:
            # What has been closed is read to its end, however late a busy machine makes us.
            ready = [
                descriptor
                for descriptor, events in poller.poll()
                if descriptor in self._open
                and (events & select.POLLHUP or not self._abandoned.is_set)
            ]
            if not ready:
                break
            for descriptor in ready:
                if not self._take(descriptor):
                    poller.unregister(descriptor)
                    self._open.pop(descriptor)[1].close()
        for _, pipe in self._open.values():
            # A daemon that holds the other end would die of SIGPIPE at its next write.
            with pipe, suppress(OSError):
                subprocess.run(
                    ["/bin/sh", "-c", _DISCARD],
                    stdin=pipe,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd="/",
                    env={"PATH": os.defpath},
                    start_new_session=True,
                    check=False,
                )

    def _take(self, descriptor: int) -> bool:
        stream, data = self._open[descriptor][0], os.read(descriptor, MIB // 16)
        if stream == STDOUT:
            self._hash.update(data)
            if not data:
                self._digest = "sha256:" + self._hash.hexdigest()
        if data:
            self._listener(stream, data)
        return bool(data)
