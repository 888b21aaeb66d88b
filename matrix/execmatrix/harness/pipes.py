"""A participant's process and its three pipes, none of which can ever block the harness."""

import os
import select
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from execmatrix.harness.breakdown import Breakdown
from execmatrix.harness.leftovers import MARK, end_marked_processes
from execmatrix.support.limits import MIB

_STDERR_KEPT = 4000
_POLL_SECONDS = 0.005


class Pipes:
    """`pump` moves bytes from `unsent`, and into `received` and `stderr`."""

    def __init__(self, command: Sequence[str], folder: Path | None, secret: str) -> None:
        self.unsent = bytearray()
        self.received = bytearray()
        self.stderr = b""
        self._secret = secret
        self._process = process = _launch(command, folder, secret)
        assert process.stdin
        assert process.stdout
        assert process.stderr
        self._stdin = process.stdin
        self._stdout = process.stdout.fileno()
        self._readable = {self._stdout, process.stderr.fileno()}
        for pipe in (self._stdin.fileno(), *self._readable):
            os.set_blocking(pipe, False)

    @property
    def output_has_ended(self) -> bool:
        return self._stdout not in self._readable

    @property
    def status(self) -> int | None:
        """The exit code or negated signal of the command's own process, once it has ended."""
        return self._process.poll()

    def pump(self, seconds: float) -> None:
        """Wait at most this long for a pipe to be ready."""
        poller = select.poll()
        for pipe in self._readable:
            poller.register(pipe, select.POLLIN)
        if self.unsent:
            poller.register(self._stdin, select.POLLOUT)
        for pipe, _ in poller.poll(seconds * 1000):
            if pipe not in self._readable:
                self._write(pipe)
            elif not (data := os.read(pipe, MIB)):
                self._readable.remove(pipe)
            elif pipe == self._stdout:
                self.received += data
            else:
                self.stderr += data
                if len(self.stderr) > _STDERR_KEPT:
                    # The dots also let a secret be masked that the cut went through.
                    self.stderr = b"..." + self.stderr[-_STDERR_KEPT:]

    def signal_group(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)

    def close(self, grace: float) -> int | None:
        """End the input, then all that is left after the grace. Returns the status before that."""
        self.unsent.clear()
        self._stdin.close()
        until = time.monotonic() + grace
        try:
            while (status := self.status) is None and time.monotonic() < until:
                self.pump(_POLL_SECONDS)
                self.received.clear()
        finally:
            self.signal_group(signal.SIGKILL)
            end_marked_processes(self._secret)
            with self._process:
                self.pump(0)
        return status

    def _write(self, pipe: int) -> None:
        try:
            del self.unsent[: os.write(pipe, self.unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self.unsent.clear()


def _launch(command: Sequence[str], folder: Path | None, secret: str) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=folder,
            env=os.environ | {MARK: secret},
            start_new_session=True,
        )
    except OSError as error:
        message = f"{command[0]} cannot be started: {error.strerror}"
        if isinstance(error, FileNotFoundError):
            raise Breakdown("executable-missing", message) from None
        denied = isinstance(error, PermissionError)
        raise Breakdown("spawn-denied" if denied else "spawn-failed", message) from None
