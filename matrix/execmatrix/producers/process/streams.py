"""The relay between a tool and our own standard streams, which never holds the tool up."""

import os
import select
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from execmatrix.producers.process.signals import StopEvent
from execmatrix.producers.process.supervise import STDERR, STDOUT, Listener
from execmatrix.support.limits import MIB
from execmatrix.support.process import DEVNULL
from execmatrix.support.spool import Spool
from execmatrix.support.text import printable

_STDIN = 0
_BLOCK = MIB // 16
_IN_MEMORY_BYTES = 8 * MIB
_ON_DISK_BYTES = 1024 * MIB
_PATIENCE_ON_STOP_SECONDS = 1.0
_GAP = b"\n[execmatrix: output is left out here, because its reader fell too far behind]\n"


class Relay:
    """A writer of output. What the reader has not yet taken waits in memory, and then on disk."""

    def __init__(self) -> None:
        # Each piece starts with one byte for its descriptor.
        self._waiting = Spool[bytes](_IN_MEMORY_BYTES, bytes, bytes)
        self._unwritten = 0
        self._changed = threading.Condition()
        self._closed: set[int] = set()
        self._is_writing = self._is_mid_line = self._ends_in_gap = False

    def send(self, descriptor: int, data: bytes) -> None:
        with self._changed:
            if descriptor in self._closed:
                return
            self._is_mid_line = not data.endswith(b"\n")
            waiting = self._waiting
            overdrawn = waiting.in_memory + len(data) - _IN_MEMORY_BYTES
            # Memory is overdrawn by much only if the disk refuses more.
            is_full = overdrawn >= (0 if waiting.on_disk > _ON_DISK_BYTES else MIB)
            if is_full and self._ends_in_gap:
                return
            self._ends_in_gap = is_full
            piece = bytes([STDERR]) + _GAP if is_full else bytes([descriptor]) + data
            waiting.append(piece, len(piece))
            self._unwritten += 1
            if not self._is_writing:
                self._is_writing = True
                threading.Thread(target=self._write_all, daemon=True).start()
            self._changed.notify_all()

    def end_line(self) -> None:
        """So that what follows does not run on from a tool's last words."""
        if self._is_mid_line:
            self.send(STDERR, b"\n")

    def drain(self, seconds: float, stop: StopEvent) -> None:
        """Wait that long, at most, for the reader to take everything."""
        until = time.monotonic() + seconds
        with self._changed:
            while self._unwritten and time.monotonic() < until:
                self._changed.wait(0.1)
                if stop.is_set:
                    until = min(until, time.monotonic() + _PATIENCE_ON_STOP_SECONDS)

    def _write_all(self) -> None:
        while True:
            with self._changed:
                if not self._changed.wait_for(lambda: self._waiting, timeout=1):
                    self._is_writing = False
                    return
                piece = self._waiting.popleft()
            try:
                _show(piece[0], piece[1:])
            except OSError:
                self._closed.add(piece[0])
            with self._changed:
                self._unwritten -= 1
                if not self._unwritten:
                    self._changed.notify_all()


def _show(descriptor: int, data: bytes) -> None:
    if sys.platform == "win32" and os.isatty(descriptor):
        # A console would take the bytes for its code page. Python's stream takes them for UTF-8.
        with open(descriptor, "wb", closefd=False) as console:
            console.write(data)
    else:
        write_fully(descriptor, data)


def write_fully(descriptor: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(descriptor, data) :]
        except BlockingIOError:
            select.select([], [descriptor], [])


@contextmanager
def echo_listener(
    relay: Relay, stdout_to: int, label: str | None, shown_key: str | None
) -> Iterator[Listener]:
    """Pass output on: as it is, or by whole lines that get a label or are taken out of JSON."""
    targets = {STDOUT: stdout_to, STDERR: STDERR}
    if label is None and shown_key is None:
        yield lambda stream, data: relay.send(targets[stream], data)
        return
    prefix = b"" if label is None else f"[{printable(label)}] ".encode()
    unfinished = dict.fromkeys(targets, b"")

    def send(stream: int, lines: list[bytes]) -> None:
        if shown_key and stream == STDOUT:
            lines = [shown for line in lines for shown in _shown(line, shown_key)]
        if lines:
            relay.send(targets[stream], b"".join(b"%s%s\n" % (prefix, line) for line in lines))

    def listen(stream: int, data: bytes) -> None:
        lines = (unfinished[stream] + data).split(b"\n")
        unfinished[stream] = lines.pop() if len(lines[-1]) < _BLOCK else b""
        send(stream, lines)

    yield listen
    for stream, line in unfinished.items():
        send(stream, [line] if line else [])


def _shown(line: bytes, key: str) -> list[bytes]:
    """The lines of text that a JSON object holds under this key. Other lines stay as they are."""
    try:
        text: bytes = msgspec.json.decode(line).get(key, "").encode()
    except (ValueError, AttributeError, RecursionError, msgspec.DecodeError):
        return [line]
    return text.splitlines()


class PipedInput:
    """A source of our standard input, unless it is a terminal. Each attempt gets all of it."""

    def __init__(self, attempts: int) -> None:
        self._is_repeated = attempts > 1
        self._blocks: list[bytes] = []
        self._reading = threading.Lock()

    @contextmanager
    def opened(self) -> Iterator[int]:
        if os.isatty(_STDIN):
            yield DEVNULL
        elif not self._is_repeated:
            yield _STDIN
        else:
            theirs, ours = os.pipe()
            threading.Thread(target=self._feed, args=(ours,), daemon=True).start()
            try:
                yield theirs
            finally:
                os.close(theirs)

    def _feed(self, pipe: int) -> None:
        position = 0
        with suppress(OSError):
            while block := self._block_at(position):
                write_fully(pipe, block)
                position += 1
        os.close(pipe)

    def _block_at(self, position: int) -> bytes:
        # An earlier attempt's feeder may hold the lock while it waits for the next block.
        if position == len(self._blocks):
            with self._reading:
                if position == len(self._blocks):
                    self._blocks.append(os.read(_STDIN, _BLOCK))
        return self._blocks[position]
