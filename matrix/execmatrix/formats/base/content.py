"""The content of a file: whether it is an archive, its encoding, and where it starts."""

import codecs
import json
import re
from functools import partial
from typing import BinaryIO

from execmatrix.formats.base.rewindable import Rewindable
from execmatrix.formats.base.source import EmptyInput

HEAD_BYTES = 256 * 1024

# Each kind of archive, where its mark stands, and the mark.
_ARCHIVES = (
    ("gzip", 0, b"\x1f\x8b\x08"),
    ("zip", 0, (b"PK\3\4", b"PK\5\6", b"PK\7\x08")),
    ("xz", 0, b"\xfd7zXZ\0"),
    ("bzip2", 4, (b"1AY&SY", b"\x17rE8P\x90")),
    ("tar", 257, (b"ustar\0", b"ustar  \0")),
    ("zstd", 0, b"\x28\xb5\x2f\xfd"),
    ("7z", 0, b"7z\xbc\xaf\x27\x1c"),
    ("RAR", 0, b"Rar!\x1a\x07"),
    ("LZ4", 0, b"\x04\x22\x4d\x18"),
    ("lzip", 0, b"LZIP\1"),
    ("compress", 0, b"\x1f\x9d\x90"),
)
# Those that a pipe appends to text, as UTF-8 decoding leaves their marks.
COMPRESSED_MARKS = tuple(
    (mark if isinstance(mark, bytes) else mark[0]).decode(errors="replace").rstrip("\0")
    for kind, _, mark in _ARCHIVES
    if kind in ("gzip", "zstd", "xz", "bzip2", "zip")
)
# How UTF-16 starts: with its byte order mark, or with two ASCII characters.
_UTF16_STARTS = {
    "utf-16-le": rb"\xff\xfe|(?:[\t-~]\0){2}",
    "utf-16-be": rb"\xfe\xff|(?:\0[\t-~]){2}",
}
# A byte order mark, and the lines with which a package manager announces a script.
_PREAMBLE = rb"(?:\xef\xbb\xbf)?(?:\s*+(?:[>$] |yarn run )[^\n]*+\n)*+\s*+"
_MAX_PREAMBLE_BYTES = 64 * 1024


def archive_kind(stream: BinaryIO) -> str | None:
    stream.seek(0)
    head = stream.read(512)
    stream.seek(0)
    return next((kind for kind, at, mark in _ARCHIVES if head.startswith(mark, at)), None)


def utf16_encoding(head: bytes) -> str | None:
    return next((name for name, start in _UTF16_STARTS.items() if re.match(start, head)), None)


def as_utf8(stream: BinaryIO, name: str) -> BinaryIO:
    """The stream at its start, converted if it is UTF-16, which PowerShell's `>` writes."""
    stream.seek(0)
    head = stream.read(4)
    stream.seek(0)
    if not utf16_encoding(head):
        return stream
    blocks = iter(partial(stream.read, HEAD_BYTES), b"")
    text = codecs.iterdecode(blocks, json.detect_encoding(head), "replace")
    return Rewindable(map(str.encode, text), name, strict=True).buffered()


def head_of(stream: BinaryIO, name: str) -> bytes:
    """The start of the content. Raises EmptyInput if there is none."""
    stream.seek(0)
    head = stream.read(HEAD_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
    while not head and (more := stream.read(HEAD_BYTES)):
        head = more.lstrip()
    stream.seek(0)
    if not head:
        raise EmptyInput(name, "is empty: the tool wrote nothing, or was stopped before it could")
    return head


def json_content(stream: BinaryIO, name: str = "the report") -> tuple[BinaryIO, int]:
    """The stream as UTF-8, and where its JSON starts."""
    stream = as_utf8(stream, name)
    preamble = re.match(_PREAMBLE, stream.read(_MAX_PREAMBLE_BYTES))
    return stream, preamble.end() if preamble else 0
