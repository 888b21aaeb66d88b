"""A parent for one call of a runner. It hands on output, signals and the exit code."""

import os
import re
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from ..python.execmatrix_watcher import EVENTS, EventFile

STDOUT, STDERR = 1, 2
# It gets each line, with the stream that it came from.
LineListener = Callable[[str, int], None]
COLOUR = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\(B)")
# The suffix of a file with the lines that a relay has handed on, or the ends of long ones.
RELAYED, MAX_KEPT_LINE = ".relayed", 2000
_CHUNK, _MAX_LINE, _POLL_SECONDS = 2**20, 2**24, 0.1


def option(arguments: Sequence[str], *names: str) -> str | None:
    """The last value of one of these options, or the word after it; None if it is not there."""
    value = None
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        name, equals, attached = word.partition("=")
        if name in names:
            value = attached if equals else following
    return value


def show(text: str | bytes, stream: int = STDOUT) -> None:
    data = os.fsencode(text)
    while data:
        select.select([], [stream], [])  # Another program may have made it non-blocking.
        with suppress(BlockingIOError):
            data = data[os.write(stream, data) :]


class ShimCall:
    """One call of a program. A hook that returns without `run` leaves the call as it was."""

    def __init__(self, real: str, arguments: list[str]) -> None:
        self.real, self.arguments = real, arguments
        self.has_folder = EVENTS in os.environ
        self.code: int | None = None
        self.is_interrupted = False
        # Whether the report has the exit code in it already.
        self.is_code_reported = False
        self._stem = Path(os.getenv(EVENTS, ""), os.urandom(8).hex())
        self._events: EventFile | None = None

    def file(self, suffix: str) -> Path:
        return self._stem.with_suffix(suffix)

    def start(self, runner: str, version: str | None = None, **options: bool) -> None:
        """Only the first call counts. It keeps out the runners that this one's tests start."""
        if EVENTS in os.environ:
            try:
                self._events = EventFile(str(self.file(".jsonl")))
            finally:
                del os.environ[EVENTS]
            self.emit("start", runner=runner, version=version, time=time.time(), options=options)

    def emit(self, event: str, **fields: object) -> None:
        if self._events:
            self._events.write({"event": event, **fields})

    def withdraw(self) -> None:
        self.emit("withdraw")

    def report(self, path: Path, format: str) -> None:
        self.emit("report", path=str(path.relative_to(self._stem.parent)), format=format)

    def copy_report(self, theirs: Path, format: str, since: float) -> bool:
        """A later call may overwrite the user's report. One from an earlier call is left out."""
        if not theirs.is_file() or theirs.stat().st_mtime < since:
            return False
        copy = self.file(f".{os.urandom(4).hex()}")
        copy.write_bytes(theirs.read_bytes())
        self.report(copy, format)
        return True

    def started_at(self) -> float:
        """By the clock that dates files. Ask straight after `start`."""
        return self.file(".jsonl").stat().st_mtime

    def run(
        self,
        arguments: Sequence[str],
        listener: LineListener,
        *,
        shows_stdout: bool = False,
        merges: bool = False,
        idle: Callable[[], None] = lambda: None,
    ) -> int:
        """With `shows_stdout` that is the listener's job; otherwise it gets lines without colour.

        With `merges`, standard error counts as standard output, as it does where both lead to
        one place. `idle` is called when all that was written to standard output has been heard.
        """
        merges = merges or (not shows_stdout and os.path.sameopenfile(STDOUT, STDERR))
        errors = subprocess.STDOUT if merges else None if shows_stdout else subprocess.PIPE
        child = subprocess.Popen(
            [self.real, *arguments], stdout=subprocess.PIPE, stderr=errors, close_fds=False
        )
        self._forward_signals(child)
        pipes = {n: pipe for n, pipe in ((STDOUT, child.stdout), (STDERR, child.stderr)) if pipe}
        rests = dict.fromkeys(pipes, b"")

        def hear(data: bytes, stream: int) -> None:
            text = os.fsdecode(data)
            try:
                listener(text if shows_stdout else COLOUR.sub("", text), stream)
            except BrokenPipeError:
                raise
            except Exception as error:
                self.emit("error", word="listener-error", message=repr(error))
                show(data if shows_stdout else b"")

        def read(stream: int) -> bytes:
            pipe = pipes.get(stream)
            if not (pipe and select.select([pipe], [], [], 0)[0]):
                return b""
            if not (data := os.read(pipe.fileno(), _CHUNK)):
                pipes.pop(stream).close()
            return data

        # A process that a test leaves behind may keep the pipes open, so we await no end of file.
        has_ended = False
        while pipes and not has_ended:
            select.select(list(pipes.values()), [], [], _POLL_SECONDS)
            has_ended = child.poll() is not None
            output = read(STDOUT)
            # What the runner said on standard error before this output is heard before it.
            for stream, data in ((STDERR, read(STDERR)), (STDOUT, output)):
                try:
                    show(b"" if shows_stdout else data, stream)
                    *lines, rest = (rests.get(stream, b"") + data).split(b"\n")
                    rests[stream] = rest[:_MAX_LINE]
                    self._keep(lines)
                    for line in lines:
                        hear(line + b"\n", stream)
                except OSError:  # Our reader has left, and the runner is to notice.
                    if stream in pipes:
                        pipes.pop(stream).close()
            if STDOUT not in pipes or not select.select([pipes[STDOUT]], [], [], 0)[0]:
                with suppress(OSError):
                    idle()
        self.code = child.wait()
        for stream, rest in rests.items():
            if rest:
                hear(rest, stream)
        return self.code

    def _keep(self, lines: list[bytes]) -> None:
        """The check's output is read for runners too, and must not show this one again."""
        if lines and self._events:
            with suppress(OSError), self.file(RELAYED).open("ab") as file:
                file.writelines(line[-MAX_KEPT_LINE:] + b"\n" for line in lines)

    def _forward_signals(self, child: "subprocess.Popen[bytes]") -> None:
        def forward(number: int, _: object) -> None:
            self.is_interrupted = True
            # A terminal interrupts the runner too, and a second time would mean more.
            if number != signal.SIGINT:
                child.send_signal(number)

        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, forward)


def main() -> NoReturn:
    name, real, *arguments = sys.argv[1:]
    relay = ShimCall(real, arguments)
    try:
        import_module(f"{__package__}.{name.partition('-')[0]}").hook(relay)
    except Exception as error:
        with suppress(OSError):
            relay.start(name)
        relay.emit("error", word="listener-error", message=repr(error))
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these.
        signal.signal(number, signal.SIG_DFL)
    if relay.code is None:
        try:
            os.execvp(relay.real, [relay.real, *relay.arguments])
        except OSError as error:
            sys.exit(f"{relay.real}: {error.strerror}")
    if relay.code < 0:
        with suppress(OSError):
            signal.signal(-relay.code, signal.SIG_DFL)
        os.kill(os.getpid(), -relay.code)
    if not relay.is_interrupted:
        relay.emit("end", exit=None if relay.is_code_reported else relay.code)
    sys.exit(relay.code)
