"""Reading the probe's journal, and telling which of its processes still live."""

import os
import time
from collections.abc import Collection
from pathlib import Path

import msgspec

from execmatrix.harness.breakdown import Breakdown
from execmatrix.harness.witness.evidence import Event
from execmatrix.harness.witness.probe import JOURNAL

_POLL_SECONDS = 0.005


class Journal:
    """A new, empty journal. Leaving the `with` block ends every probe that still lingers."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / JOURNAL
        self._file = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666)
        self._read = 0
        self._events: list[Event] = []
        self._beats: dict[int, Event] = {}

    def __enter__(self) -> "Journal":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._path.unlink(missing_ok=True)
            self.survivors(1)
        finally:
            os.close(self._file)

    def events(self) -> list[Event]:
        """All so far, in order, but only the last heartbeat of each process."""
        data = os.pread(self._file, os.fstat(self._file).st_size, self._read)
        for line in data[: data.rfind(b"\n") + 1].splitlines(keepends=True):
            self._read += len(line)
            event = _event(line)
            if event.what == "alive":
                self._beats[event.pid] = event
            else:
                self._events.append(event)
        return sorted([*self._events, *self._beats.values()], key=lambda event: event.at)

    def survivors(self, seconds: float, spared: Collection[str] = ()) -> list[str]:
        """Who still lives after this time. It is not spent on waiting for those who are spared."""
        until = time.monotonic() + seconds
        while True:
            alive = [e.who for e in self.events() if e.what == "start" and self._lives(e.pid)]
            if set(alive) <= set(spared) or time.monotonic() > until:
                return alive
            time.sleep(_POLL_SECONDS)

    def _lives(self, pid: int) -> bool:
        os.lseek(self._file, pid, os.SEEK_SET)
        try:
            os.lockf(self._file, os.F_TEST, 1)
        except OSError:
            return True
        return False


def _event(line: bytes) -> Event:
    try:
        return msgspec.json.decode(line, type=Event)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise Breakdown("setup-error", f"something else has written to {JOURNAL}") from None
