"""Connecting a tool to our own standard streams, without ever holding it up."""

import os
import select
import subprocess
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

import msgspec

from execmatrix.producers.process.signals import StopEvent
from execmatrix.producers.process.supervise import STDERR, STDOUT, Listener
from execmatrix.support.limits import MIB
from execmatrix.support.text import printable

_IN_MEMORY_BYTES = 8 * MIB
_ON_DISK_BYTES = 1024 * MIB
_PATIENCE_ON_STOP_SECONDS = 1.0
_GAP = b"\n[execmatrix: output is left out here, because its reader fell too far behind]\n"


class _Stored(NamedTuple):
    size: int
    offset: int


class Relay:
    """What the reader has not yet taken waits in memory, and then on disk."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[int, bytes | _Stored]] = deque()
        self._changed = threading.Condition()
        self._in_memory = self._on_disk = 0
        self._store: IO[bytes] | None = None
        self._closed: set[int] = set()
        self._is_writing = self._is_mid_line = False

    def send(self, descriptor: int, data: bytes) -> None:
        with self._changed:
            if descriptor in self._closed:
                return
            self._is_mid_line = not data.endswith(b"\n")
            piece: bytes | _Stored | None = data
            if self._in_memory > _IN_MEMORY_BYTES and not (piece := self._stored(data)):
                if self._waiting[-1][1] is _GAP:
                    return
                descriptor, piece = STDERR, _GAP
            assert piece is not None
            self._in_memory += len(piece) if isinstance(piece, bytes) else 0
            self._waiting.append((descriptor, piece))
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
            while self._waiting and time.monotonic() < until:
                self._changed.wait(0.1)
                if stop.is_set:
                    until = min(until, time.monotonic() + _PATIENCE_ON_STOP_SECONDS)

    def _stored(self, data: bytes) -> _Stored | None:
        import tempfile  # Slow to import, and only a slow reader needs it.

        try:
            self._store = self._store or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            if self._on_disk > _ON_DISK_BYTES:
                return None
            if os.pwrite(self._store.fileno(), data, self._on_disk) < len(data):
                return None
        except OSError:
            return None
        self._on_disk += len(data)
        return _Stored(len(data), self._on_disk - len(data))

    def _write_all(self) -> None:
        while True:
            with self._changed:
                if not self._changed.wait_for(lambda: self._waiting, timeout=1):
                    self._is_writing = False
                    return
                descriptor, piece = self._waiting[0]
            try:
                if isinstance(piece, bytes):
                    write_fully(descriptor, piece)
                elif self._store:
                    write_fully(descriptor, os.pread(self._store.fileno(), *piece))
            except OSError:
                self._closed.add(descriptor)
            with self._changed:
                self._waiting.popleft()
                self._in_memory -= len(piece) if isinstance(piece, bytes) else 0
                if not self._waiting:
                    self._on_disk = 0
                    self._changed.notify_all()


def write_fully(descriptor: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(descriptor, data) :]
        except BlockingIOError:
            select.select([], [descriptor], [])


_STDIN = 0
_BLOCK = MIB // 16


@contextmanager
def echoed(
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
    """Our standard input, unless it is a terminal. Every attempt gets all of it."""

    def __init__(self, attempts: int) -> None:
        self._is_repeated = attempts > 1
        self._blocks: list[bytes] = []
        self._reading = threading.Lock()

    @contextmanager
    def opened(self) -> Iterator[int]:
        if os.isatty(_STDIN):
            yield subprocess.DEVNULL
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
