"""Cutting a file into pieces that hold whole records, whichever of the three layouts it has."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from execmatrix.support.errors import InputError
from execmatrix.support.limits import MAX_ENTRY_BYTES, MIB

_ALL_BUT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


# Small enough to stay in the processor's cache while it is decoded, checked and encoded again.
_CHUNK_BYTES = 128 * 1024
_READ_AHEAD = 8 * 1024
# Outside an array, valid JSON has a line break between } and { only between two records.
_BETWEEN_LINES = re.compile(rb"\}[ \t\r]*+\n\s*+(?=\{)")
_BETWEEN_ITEMS = re.compile(rb"\}(?=\s*+,\s*+\{)")
# A line with a brace or a zero byte may be what is left of a record.
_BANNER = re.compile(rb"(?:[^{}\0\n]*+\n)*?(?=(?:\xef\xbb\xbf)?[ \t]*+(?:\[\s*+)?\{)")


class BracketDepth:
    """How many brackets are open after the JSON text fed so far.

    A piece must not end inside an escape sequence.
    """

    def __init__(self) -> None:
        self.open = 0
        self.in_string = False

    def feed(self, piece: bytes) -> None:
        if b"\\" in piece:
            piece = piece.replace(b"\\\\", b"").replace(b'\\"', b"")
        # Dropping two neighbouring quotes leaves every bracket on its own side of a string.
        parts = piece.translate(None, _ALL_BUT_STRUCTURE).replace(b'""', b"").split(b'"')
        brackets = b"".join(parts[self.in_string :: 2])
        self.in_string ^= len(parts) % 2 == 0
        self.open += 2 * (brackets.count(b"{") + brackets.count(b"[")) - len(brackets)


class Chunk(NamedTuple):
    """Whole records. A piece of an array is itself an array, with its line breaks in place."""

    data: bytes
    offset: int
    is_array: bool


def skip_banner(stream: BinaryIO) -> None:
    """Go past the lines that a wrapper such as `npm run` prints before the records."""
    stream.seek(0)
    banner = _BANNER.match(stream.read(_READ_AHEAD))
    stream.seek(banner.end() if banner else 0)


def chunks(stream: BinaryIO, name: str) -> Iterator[Chunk]:
    buffer = stream.read(_READ_AHEAD).removeprefix(BOM_UTF8)
    offset = stream.tell() - len(buffer)
    is_array = buffer.lstrip().startswith(b"[")
    while True:
        buffer += stream.read(_CHUNK_BYTES)
        while (end := _last_boundary(buffer, is_array)) is None:
            if len(buffer) > MAX_ENTRY_BYTES:
                problem = f"no record ends within the limit of {MAX_ENTRY_BYTES // MIB} MiB"
                raise InputError(name, problem, LineCounter(stream).line_at(offset))
            if not (more := stream.read(len(buffer))):
                yield Chunk(buffer, offset, is_array)
                return
            buffer += more
        yield Chunk(buffer[:end] + b"]" if is_array else buffer[:end], offset, is_array)
        buffer = buffer[end:].replace(b",", b"[", 1) if is_array else buffer[end:]
        offset += end


def _last_boundary(buffer: bytes, is_array: bool) -> int | None:
    """The end of some record near the end of the buffer."""
    reach = _READ_AHEAD
    while len(buffer) >= _CHUNK_BYTES and reach < 8 * len(buffer):
        start = max(0, len(buffer) - reach)
        depth, fed = BracketDepth(), 0
        for match in (_BETWEEN_ITEMS if is_array else _BETWEEN_LINES).finditer(buffer, start):
            if not is_array:
                return match.end()
            depth.feed(buffer[fed : match.end()])
            fed = match.end()
            if depth.open == 1 and not depth.in_string:
                return fed
        reach *= 8
    return None


class LineCounter:
    """A counter of lines on demand, for offsets that never go back, so valid files skip it."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._offset = 0
        self._line = 1

    def line_at(self, offset: int) -> int:
        resume = self._stream.tell()
        self._stream.seek(self._offset)
        for start in range(self._offset, offset, MIB):
            self._line += self._stream.read(min(MIB, offset - start)).count(b"\n")
        self._offset = offset
        self._stream.seek(resume)
        return self._line
