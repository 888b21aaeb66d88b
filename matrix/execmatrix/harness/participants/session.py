"""The harness's side of the protocol: one participant's process, restarted when it breaks."""

import os
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import NoReturn

import msgspec

from execfixtures.case import SECRET_VARIABLES
from execmatrix.contract.rules.producers import CRASH_SIGNALS, is_crash_status
from execmatrix.contract.vocabulary import ReasonCode
from execmatrix.harness.participants.error import ParticipantError, read_answer
from execmatrix.harness.results import Exchange
from execmatrix.protocol.messages import PROTOCOL, Hello, HelloAnswer, Json, Role
from execmatrix.support.limits import MIB
from execmatrix.support.process import PIPE, PipeReader, ProcessTree
from execmatrix.support.text import shorten

SECRET_VARIABLE = SECRET_VARIABLES[0]
MAX_ANSWER_BYTES = 16 * MIB
# Local time must not pass for UTC, nor a path for a URL, a pattern or a shell's word.
_TIME_ZONE = "America/St_Johns"
AWKWARD_PREFIX = "case [ü] #%41 "
_STDERR_KEPT = 4000
_GRACE_SECONDS = 1.0
_POLL_SECONDS = 0.05
_EXIT_POLL_SECONDS = 0.005
_CRASHES = [number for number in signal.Signals if number.name in CRASH_SIGNALS]
_ONE_LINE = "an answer is one line, and logs belong on standard error"


def secret_variables(secret: str) -> dict[str, str]:
    """One for each word that marks a secret. All but the first are as short as a secret can be."""
    short = {name: f"k{turn}{secret[-6:]}" for turn, name in enumerate(SECRET_VARIABLES)}
    return short | {SECRET_VARIABLE: secret}


class Pipes:
    """A participant's process with its three streams. Only `pump` adds to `received`."""

    def __init__(self, command: Sequence[str], folder: Path | None, secret: str) -> None:
        self.received = bytearray()
        self.output_has_ended = False
        self.stderr = b""
        self.tree = ProcessTree()
        try:
            environment = os.environ | secret_variables(secret) | {"TZ": _TIME_ZONE}
            self._process = self.tree.start(command, folder, environment, stdin=PIPE)
        except OSError as error:
            self.tree.close()
            raise _launch_error(command[0], error) from None
        self._unsent = SimpleQueue[bytes]()
        self._arrived, self._is_at_end = bytearray(), False
        self._changed = threading.Condition()
        self._readers = [
            PipeReader(self._process.stdout, self._take_output),
            PipeReader(self._process.stderr, self._take_stderr),
        ]
        threading.Thread(target=self._write, daemon=True).start()

    @property
    def status(self) -> int | None:
        """The exit code or negated signal of the command's own process, once it has ended."""
        return self._process.poll()

    def send(self, line: bytes) -> None:
        self._unsent.put(line)

    def pump(self, seconds: float) -> None:
        """Wait at most this long for more output, or for its end."""
        with self._changed:
            if not self._arrived and self._is_at_end == self.output_has_ended:
                self._changed.wait(seconds)
            self.received += self._arrived
            self._arrived.clear()
            self.output_has_ended = self._is_at_end

    def catch_up(self) -> None:
        """Take in what the participant has written so far, on both streams."""
        for reader in self._readers:
            reader.catch_up()
        self.pump(0)

    def close(self, grace: float) -> int | None:
        """End the input, then all that is left after the grace. Returns the status before that."""
        self._unsent.put(b"")
        until = time.monotonic() + grace
        with self.tree:
            try:
                while (status := self.status) is None and time.monotonic() < until:
                    time.sleep(_EXIT_POLL_SECONDS)
            finally:
                self.tree.end(daemons=True)
                self._process.wait()
                for reader in self._readers:
                    reader.finish(time.monotonic() + _POLL_SECONDS)
        return status

    def _take_output(self, data: bytes) -> None:
        with self._changed:
            if len(self._arrived) <= MAX_ANSWER_BYTES:
                self._arrived += data
            self._is_at_end = not data
            self._changed.notify()

    def _take_stderr(self, data: bytes) -> None:
        text = self.stderr + data
        # The dots also let a secret be masked that the cut went through.
        self.stderr = b"..." + text[3 - _STDERR_KEPT :] if len(text) > _STDERR_KEPT else text

    def _write(self) -> None:
        assert self._process.stdin
        with self._process.stdin as pipe, suppress(OSError):
            while rest := self._unsent.get():
                while rest:
                    rest = rest[pipe.write(rest) :]


def _launch_error(program: str, error: OSError) -> ParticipantError:
    message = f"{program} cannot be started: {error.strerror}"
    if isinstance(error, FileNotFoundError):
        return ParticipantError("executable-missing", message)
    denied = isinstance(error, PermissionError)
    return ParticipantError("spawn-denied" if denied else "spawn-failed", message)


def _start_of(line: bytearray) -> str:
    # The dots that mark the cut also let a secret be masked that the cut went through.
    return shorten(line[:400].decode(errors="replace"), 80)


class Session:
    """A conversation with one participant. After a ParticipantError, a new process is started."""

    def __init__(
        self, command: Sequence[str], role: Role, patience: float, folder: Path | None = None
    ) -> None:
        self.role = role
        self.patience = patience
        self.hello: HelloAnswer | None = None
        self.interrupted = False
        # In the participant's environment, and no record may repeat it.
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
        if self._pipes:
            self._pipes.catch_up()
        return (self._pipes.stderr if self._pipes else self._last_stderr).decode(errors="replace")

    @property
    def scratch(self) -> Path:
        """A folder for the requests' files, which lasts until the participant is stopped.

        It serves many cases, because removing a folder waits for the disk.
        """
        # Many test frameworks fail in such a folder themselves, which is not a reporter's fault.
        prefix = None if self.role == "runner" else AWKWARD_PREFIX
        self._scratch = self._scratch or Path(tempfile.mkdtemp(prefix=prefix)).resolve()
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
        self._pipes.catch_up()
        if unasked := _start_of(self._pipes.received.strip()):
            self._give_up("malformed-output", f"{unasked!r} came unasked: {_ONE_LINE}")
        self._request, self._sent_at = request, time.monotonic()
        self._pipes.send(msgspec.json.encode(request) + b"\n")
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
            self._give_up(*self._why_it_ended(pipes))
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
        self._pipes.tree.terminate()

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

    def _why_it_ended(self, pipes: Pipes) -> tuple[ReasonCode, str]:
        when = "in the middle of its answer" if pipes.received else "before it answered"
        status = self.stop()
        if self._was_cancelled:
            return "process-error", f"the program ended on SIGTERM {when}; it must handle that"
        if status is None:
            return "process-error", f"the program closed its output {when}"
        if is_crash_status(status):
            return "crashed", f"the program died {when}: status 0x{status:X}"
        if status >= 0:
            return "process-error", f"the program exited with {status} {when}"
        reason: ReasonCode = "crashed" if -status in _CRASHES else "terminated"
        return reason, f"the program died {when}: {signal.strsignal(-status)}"
