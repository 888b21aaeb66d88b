"""Writing a JSON array of any length, an item a line."""

from collections.abc import Iterable
from typing import BinaryIO

import msgspec


def write_items(items: Iterable[object], stream: BinaryIO) -> None:
    separator = b"\n"
    stream.write(b"[")
    for item in items:
        stream.write(separator + msgspec.json.encode(item))
        separator = b",\n"
    stream.write(b"\n]")
