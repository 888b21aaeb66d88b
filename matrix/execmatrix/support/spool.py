"""The one spill buffer: items wait in memory up to a size, and in a temporary file beyond it."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import IO, Generic, NamedTuple, TypeVar

Item = TypeVar("Item")


class _Spilled(NamedTuple):
    """Where an item lies in the file."""

    offset: int
    size: int


class Spool(Generic[Item]):
    """A queue that can also be read any number of times. What the disk refuses stays in memory."""

    def __init__(
        self, memory_bytes: int, dump: Callable[[Item], bytes], load: Callable[[bytes], Item]
    ) -> None:
        self.in_memory = self.on_disk = 0
        self._memory_bytes, self._dump, self._load = memory_bytes, dump, load
        self._items = deque[tuple[Item | _Spilled, int]]()
        self._file: IO[bytes] | None = None
        self._position_lock = threading.Lock()

    def __del__(self) -> None:
        if self._file:
            self._file.close()

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Item]:
        return (self._loaded(item) for item, _ in self._items)

    def dumped(self) -> Iterator[bytes]:
        """Each item as bytes, without loading those that are on disk."""
        for item, _ in self._items:
            yield self._read(item) if isinstance(item, _Spilled) else self._dump(item)

    def append(self, item: Item, size: int) -> None:
        """`size` is about how much memory the item takes."""
        if self.in_memory + size > self._memory_bytes and (spilled := self._spill(item)):
            self._items.append((spilled, 0))
        else:
            self.in_memory += size
            self._items.append((item, size))

    def popleft(self) -> Item:
        item, size = self._items.popleft()
        self.in_memory -= size
        if not self._items:
            self.on_disk = 0
        return self._loaded(item)

    def _loaded(self, item: Item | _Spilled) -> Item:
        return self._load(self._read(item)) if isinstance(item, _Spilled) else item

    def _spill(self, item: Item) -> _Spilled | None:
        import tempfile  # Slow to import, and only large inputs need it.

        data = self._dump(item)
        try:
            with self._position_lock:
                self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                offset = self._file.seek(self.on_disk, os.SEEK_SET)
                if self._file.write(data) < len(data):
                    return None
        except OSError:
            return None
        self.on_disk += len(data)
        return _Spilled(offset, len(data))

    def _read(self, place: _Spilled) -> bytes:
        assert self._file
        with self._position_lock:
            self._file.seek(place.offset)
            return self._file.read(place.size)
