"""The harness's side of the protocol: one participant's process, restarted when it breaks."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from execmatrix.harness.answers import read_answer
from execmatrix.harness.breakdown import Breakdown
from execmatrix.harness.leftovers import MARK, end_marked_processes
from execmatrix.harness.transcript import Exchange
from execmatrix.protocol.messages import PROTOCOL, Hello, HelloAnswer, Json, Role
from execmatrix.support.limits import MIB

MAX_ANSWER_BYTES = 16 * MIB
_STDERR_KEPT = 4000
_GRACE_SECONDS = 1.0
_POLL_SECONDS = 0.05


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
        self._process: subprocess.Popen[bytes] | None = None
        self._request: Json = {}
        self._unsent = memoryview(b"")
        self._received = bytearray()
        self._stderr = b""

    @property
    def stderr(self) -> str:
        """The end of what the participant has written to standard error."""
        return self._stderr.decode(errors="replace")

    def start(self) -> HelloAnswer:
        """Start the participant, unless it is running, and go through the first exchange."""
        if self._process and self.hello:
            return self.hello
        self._launch()
        try:
            hello = read_answer(self.ask(msgspec.to_builtins(Hello(1, self.role))), HelloAnswer)
            if hello.role != self.role or hello != (self.hello or hello):
                problem = f"is not the same {self.role} of protocol {PROTOCOL} that was asked for"
                raise Breakdown("malformed-output", f"the answer to hello {problem}")
        except Breakdown:
            self.stop()
            raise
        self.hello = hello
        return hello

    def ask(self, request: Json) -> Exchange:
        self.send(request)
        return self.receive()

    def send(self, request: Json) -> None:
        if not self._process:
            self.start()
        self._request = request
        self._unsent = memoryview(msgspec.json.encode(request) + b"\n")
        self._pump(0)

    def poll(self, seconds: float) -> bool:
        """Wait at most this long for something to happen; true if the answer is there."""
        if b"\n" not in self._received:
            self._pump(seconds)
        return b"\n" in self._received

    def receive(self, extra_seconds: float = 0) -> Exchange:
        """The answer to the last request, within the patience and any time that the case adds."""
        allowed = self.patience + extra_seconds
        deadline = time.monotonic() + allowed
        while not self.poll(_POLL_SECONDS):
            if time.monotonic() > deadline:
                self.stop(grace=0)
                hint = "end each answer with a line break and flush it"
                raise Breakdown("deadline-exceeded", f"no answer within {allowed:g} s; {hint}")
        line, _, rest = self._received.partition(b"\n")
        self._received.clear()
        try:
            if rest.strip():
                raise ValueError("more than one line; logs belong on standard error")
            return Exchange(self._request, line.decode())
        except ValueError as error:
            self.stop(grace=0)
            start = line[:80].decode(errors="replace")
            raise Breakdown(
                "malformed-output", f"the answer {start!r} is unreadable: {error}"
            ) from None

    def terminate_group(self) -> None:
        """Cancel: SIGTERM to the participant's process group. Call `stop` after the answer."""
        self._signal_group(signal.SIGTERM)

    def stop(self, grace: float = _GRACE_SECONDS) -> None:
        """End the input, give the participant time to exit, then end all that it started."""
        if not (process := self._process):
            return
        assert process.stdin
        assert process.stderr
        process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(grace)
        self._signal_group(signal.SIGKILL)
        end_marked_processes(self.secret)
        with process:
            self._keep_stderr(process.stderr.read(MIB))
        self._process = None
        self._received.clear()

    def _launch(self) -> None:
        pipe = subprocess.PIPE
        try:
            self._process = process = subprocess.Popen(
                self._command,
                bufsize=0,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=self._folder,
                env=os.environ | {MARK: self.secret},
                start_new_session=True,
            )
        except OSError as error:
            message = f"{self._command[0]} cannot be started: {error.strerror}"
            if isinstance(error, FileNotFoundError):
                raise Breakdown("executable-missing", message) from None
            denied = isinstance(error, PermissionError)
            raise Breakdown("spawn-denied" if denied else "spawn-failed", message) from None
        self._stderr = b""
        for stream in (process.stdin, process.stdout, process.stderr):
            assert stream
            os.set_blocking(stream.fileno(), False)

    def _pump(self, seconds: float) -> None:
        process = self._process
        assert process
        assert process.stdin
        assert process.stdout
        assert process.stderr
        if self.interrupted:
            self.stop(grace=0)
            raise Breakdown("cancelled", "the run was stopped")
        with selectors.PollSelector() as selector:
            selector.register(process.stdout, selectors.EVENT_READ)
            if not process.stderr.closed:
                selector.register(process.stderr, selectors.EVENT_READ)
            if self._unsent:
                selector.register(process.stdin, selectors.EVENT_WRITE)
            selector.select(seconds)
        if self._unsent:
            try:
                self._unsent = self._unsent[process.stdin.write(self._unsent) or 0 :]
            except BrokenPipeError:
                self._unsent = memoryview(b"")
        self._keep_stderr(process.stderr.read(MIB))
        data = process.stdout.read(MIB)
        self._received += data or b""
        if len(self._received) > MAX_ANSWER_BYTES:
            self.stop(grace=0)
            raise Breakdown("malformed-output", f"the answer exceeds {MAX_ANSWER_BYTES // MIB} MiB")
        if data == b"" and b"\n" not in self._received:
            self.stop()
            raise _ended_early(process.returncode)

    def _keep_stderr(self, data: bytes | None) -> None:
        self._stderr = (self._stderr + (data or b""))[-_STDERR_KEPT:]

    def _signal_group(self, number: signal.Signals) -> None:
        if self._process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, number)


def _ended_early(status: int) -> Breakdown:
    if status >= 0:
        return Breakdown(
            "process-error", f"the participant exited with {status} before it answered"
        )
    ending = signal.strsignal(-status)
    return Breakdown("crashed", f"the participant closed its output before it answered: {ending}")
