"""A seekable stream over content that is produced only once, and never written to disk."""

import io
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO, cast

from execmatrix.support.errors import InputError
from execmatrix.support.limits import MIB

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

BLOCK_BYTES = 256 * 1024
MAX_HELD_BYTES = 512 * MIB
# What lies beyond is held compressed.
_PLAIN_BYTES = 8 * MIB


class Rewindable(io.RawIOBase):
    """A stream that takes blocks as it is read. It ends where they fail, and `damage` says why.

    If it is `strict`, a read raises the damage instead.
    """

    def __init__(self, blocks: Iterator[bytes], name: str, *, strict: bool = False) -> None:
        self.damage: InputError | None = None
        self._blocks, self._name, self._strict = blocks, name, strict
        self._held: list[bytes] = []
        self._starts = [0]
        self._position = self._held_bytes = 0
        self._current = -1, b""

    def buffered(self) -> BinaryIO:
        return cast(BinaryIO, io.BufferedReader(self))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        while whence == io.SEEK_END and self._take():
            pass
        self._position = max(0, offset + (0, self._position, self._starts[-1])[whence])
        return self._position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        while self._position >= self._starts[-1]:
            if not self._take():
                return 0
        index = bisect_right(self._starts, self._position) - 1
        start, view = self._starts[index], memoryview(buffer)
        if self._current[0] != index:
            held = self._held[index]
            self._current = index, held if start < _PLAIN_BYTES else zlib.decompress(held)
        data = memoryview(self._current[1])[self._position - start :][: len(view)]
        view[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _take(self) -> bool:
        if self._held_bytes > MAX_HELD_BYTES:
            limit = f"the limit of {MAX_HELD_BYTES // MIB} MiB"
            self.damage = InputError(self._name, f"needs more memory than {limit}; unpack it first")
        try:
            block = None if self.damage else next(self._blocks, None)
        except InputError as error:
            block, self.damage = None, error
        if self.damage and self._strict:
            raise self.damage
        if block is None:
            return False
        start = self._starts[-1]
        self._current = len(self._held), block
        self._held.append(block if start < _PLAIN_BYTES else zlib.compress(block, 1))
        self._held_bytes += len(self._held[-1])
        self._starts.append(start + len(block))
        return True
