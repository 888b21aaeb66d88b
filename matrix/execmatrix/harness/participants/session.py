"""The harness's side of the protocol: one participant's process, restarted when it breaks."""

import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import msgspec

from execmatrix.contract.rules.producers import CRASH_SIGNALS
from execmatrix.contract.vocabulary import ReasonCode
from execmatrix.harness.leftovers import MARK, end_marked_processes
from execmatrix.harness.participants.error import ParticipantError, read_answer
from execmatrix.harness.results import Exchange
from execmatrix.protocol.messages import PROTOCOL, Hello, HelloAnswer, Json, Role
from execmatrix.support.limits import MIB
from execmatrix.support.text import shorten

_STDERR_KEPT = 4000
_EXIT_POLL_SECONDS = 0.005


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
                self.pump(_EXIT_POLL_SECONDS)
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
            raise ParticipantError("executable-missing", message) from None
        denied = isinstance(error, PermissionError)
        raise ParticipantError("spawn-denied" if denied else "spawn-failed", message) from None


MAX_ANSWER_BYTES = 16 * MIB
_GRACE_SECONDS = 1.0
_POLL_SECONDS = 0.05
_CRASHES = [signal.Signals[name] for name in CRASH_SIGNALS]
_ONE_LINE = "an answer is one line, and logs belong on standard error"


def _start_of(line: bytearray) -> str:
    # The dots that mark the cut also let a secret be masked that the cut went through.
    return shorten(line[:400].decode(errors="replace"), 80)


class Session:
    """`send`, `receive` and `ask` raise Breakdown; the next request then starts a new process."""

    def __init__(
        self, command: Sequence[str], role: Role, patience: float, folder: Path | None = None
    ) -> None:
        self.role = role
        self.patience = patience
        self.hello: HelloAnswer | None = None
        self.interrupted = False
        # In the participant's environment: it finds strays, and no record may repeat it.
        self.secret = os.urandom(12).hex()
        self._command = command
        self._folder = folder
        self._pipes: Pipes | None = None
        self._scratch: Path | None = None
        self._request: Json = {}
        self._sent_at = 0.0
        self._last_stderr = b""
        self._was_cancelled = False
        self._ended_at: float | None = None

    @property
    def stderr(self) -> str:
        """The end of what the participant has written to standard error."""
        return (self._pipes.stderr if self._pipes else self._last_stderr).decode(errors="replace")

    @property
    def scratch(self) -> Path:
        """A folder for the requests' files, which lasts until the participant is stopped.

        It serves many cases, because removing a folder waits for the disk.
        """
        self._scratch = self._scratch or Path(tempfile.mkdtemp()).resolve()
        return self._scratch

    def start(self) -> HelloAnswer:
        """Start the participant, unless it is running, and go through the first exchange."""
        if self._pipes and self.hello:
            return self.hello
        self._was_cancelled, self._ended_at = False, None
        self._pipes = Pipes(self._command, self._folder, self.secret)
        try:
            request = msgspec.to_builtins(Hello(PROTOCOL, self.role))
            hello = read_answer(self.ask(request), HelloAnswer)
        except ParticipantError:
            self.stop(grace=0)
            raise
        if hello.role != self.role:
            self._give_up("malformed-output", f"the answer to hello names the role {hello.role}")
        if hello != (self.hello or hello):
            self._give_up(
                "malformed-output", "the answer to hello has changed since the last start"
            )
        self.hello = hello
        return hello

    def ask(self, request: Json) -> Exchange:
        self.send(request)
        return self.receive()

    def send(self, request: Json) -> None:
        if not self._pipes:
            self.start()
        assert self._pipes
        self._pipes.pump(0)
        if unasked := _start_of(self._pipes.received.strip()):
            self._give_up("malformed-output", f"{unasked!r} came unasked: {_ONE_LINE}")
        self._request, self._sent_at = request, time.monotonic()
        self._pipes.unsent += msgspec.json.encode(request) + b"\n"
        self.poll(0)

    def poll(self, seconds: float) -> bool:
        """Wait at most this long for something to happen; true if the answer is there."""
        pipes = self._pipes
        assert pipes, "no request is open"
        if self.interrupted:
            self._give_up("cancelled", "the run was stopped")
        if b"\n" not in pipes.received:
            pipes.pump(seconds)
        if len(pipes.received) > MAX_ANSWER_BYTES:
            self._give_up("malformed-output", f"the answer exceeds {MAX_ANSWER_BYTES // MIB} MiB")
        if pipes.received[:1].isspace():
            pipes.received = pipes.received.lstrip()
        if b"\n" in pipes.received:
            return True
        if pipes.output_has_ended or self._has_left_its_pipes(pipes):
            self._give_up(*self._ending(pipes))
        return False

    def receive(self, extra_seconds: float = 0) -> Exchange:
        """The answer, within the patience and any time that the case adds, from the request."""
        allowed = self.patience + extra_seconds
        while not self.poll(_POLL_SECONDS):
            if time.monotonic() > self._sent_at + allowed:
                hint = "end each answer with a line break and flush it"
                self._give_up(
                    "deadline-exceeded", f"no answer within {round(allowed, 1):g} s; {hint}"
                )
        assert self._pipes
        line, _, rest = self._pipes.received.partition(b"\n")
        self._pipes.received.clear()
        start = _start_of(line)
        if rest.strip():
            self._give_up("malformed-output", f"more follows the line {start!r}: {_ONE_LINE}")
        try:
            return Exchange(self._request, line.decode())
        except UnicodeDecodeError:
            self._give_up("malformed-output", f"the answer {start!r} is not UTF-8")

    def terminate_group(self) -> None:
        """Cancel: SIGTERM to the participant's process group. Call `stop` after the answer."""
        assert self._pipes, "no request is open"
        self._was_cancelled = True
        self._pipes.signal_group(signal.SIGTERM)

    def stop(self, grace: float = _GRACE_SECONDS) -> int | None:
        """End the input, give the participant time to exit, then end all that it started.

        Returns its status if it ended by itself.
        """
        pipes, self._pipes = self._pipes, None
        scratch, self._scratch = self._scratch, None
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)
        if not pipes:
            return None
        status = pipes.close(grace)
        self._last_stderr = pipes.stderr
        return status

    def _give_up(self, reason: ReasonCode, message: str) -> NoReturn:
        self.stop(grace=0)
        raise ParticipantError(reason, message)

    def _has_left_its_pipes(self, pipes: Pipes) -> bool:
        """Whether only a child keeps the output open. A shell that we cancelled may go first."""
        if self._was_cancelled or pipes.status is None:
            return False
        self._ended_at = self._ended_at or time.monotonic()
        return time.monotonic() > self._ended_at + _GRACE_SECONDS

    def _ending(self, pipes: Pipes) -> tuple[ReasonCode, str]:
        when = "in the middle of its answer" if pipes.received else "before it answered"
        status = self.stop()
        if self._was_cancelled:
            return "process-error", f"the participant ended on SIGTERM {when}; it must handle that"
        if status is None:
            return "process-error", f"the participant closed its output {when}"
        if status >= 0:
            return "process-error", f"the participant exited with {status} {when}"
        reason: ReasonCode = "crashed" if -status in _CRASHES else "terminated"
        return reason, f"the participant died {when}: {signal.strsignal(-status)}"
