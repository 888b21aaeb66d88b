"""Passing output on to a reader who may be slow or gone, without ever holding up its writer."""

import os
import select
import threading
import time
from collections import deque
from typing import IO, NamedTuple

from execmatrix.producers.process import STDERR
from execmatrix.producers.stopping import Flag
from execmatrix.support.limits import MIB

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

    def drain(self, seconds: float, stop: Flag) -> None:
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
