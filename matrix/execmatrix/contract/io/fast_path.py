"""The fast way through a file: proving of whole chunks that their records are valid."""

import io
import os
import sys
from collections.abc import Iterator
from functools import partial
from itertools import compress, cycle
from typing import Any, BinaryIO, NamedTuple, cast

import msgspec

from execmatrix.contract.invariants import broken_invariants
from execmatrix.contract.io.chunks import Chunk, chunks
from execmatrix.contract.records import (
    ARRAY_DECODER,
    ENCODER,
    RECORD_DECODER,
    Record,
    keys_are_unique,
)
from execmatrix.support.forked import can_fork, computed_aside
from execmatrix.support.limits import MAX_NESTING, MIB

_WORTH_A_SECOND_CORE = 2 * MIB
# Which chunks the second core takes: more of them if the first also has to use the records.
_EVEN_SHARE = (False, True)
_LARGER_SHARE = (False, True, True, False, True)


class ValidChunk(NamedTuple):
    """A chunk of valid records. `decoded` is None if another process looked at them."""

    ids: list[str]
    fingerprints: list[int]
    decoded: list[Record] | None


def checked_chunks(
    stream: BinaryIO, name: str, *, only_violations: bool = False
) -> Iterator[tuple[Chunk, ValidChunk | None]]:
    """Each chunk, with None if it needs a closer look."""
    is_file = isinstance(getattr(stream, "raw", None), io.FileIO)
    size = os.fstat(stream.fileno()).st_size if is_file else 0
    if size < _WORTH_A_SECOND_CORE or not can_fork():
        yield from ((chunk, _check_chunk(chunk)) for chunk in chunks(stream, name))
        return
    share = _EVEN_SHARE if only_violations else _LARGER_SHARE
    check_share = partial(_check_share, stream.fileno(), stream.tell(), name, share)
    with computed_aside(check_share) as answers:
        for chunk, is_shared in zip(chunks(stream, name), cycle(share)):
            answer = next(answers) if is_shared else None
            # The two may have read different chunks of a file that is still growing.
            if answer and answer[:2] == [chunk.offset, len(chunk.data)]:
                yield chunk, ValidChunk(answer[2], answer[3], None)
            else:
                yield chunk, _check_chunk(chunk)


class _OwnPosition(io.RawIOBase):
    """A reader with a position of its own, since a fork shares the file's with its parent."""

    def __init__(self, descriptor: int, position: int) -> None:
        self._descriptor, self._position = descriptor, position

    def read(self, size: int = -1) -> bytes:
        if sys.platform == "win32":
            raise NotImplementedError("nothing forks here")
        data = os.pread(self._descriptor, size, self._position)
        self._position += len(data)
        return data

    def tell(self) -> int:
        return self._position


def _check_share(
    descriptor: int, start: int, name: str, share: tuple[bool, ...]
) -> Iterator[object]:
    stream = cast(BinaryIO, _OwnPosition(descriptor, start))
    for chunk in compress(chunks(stream, name), cycle(share)):
        valid = _check_chunk(chunk)
        yield valid and (chunk.offset, len(chunk.data), valid.ids, valid.fingerprints)


def decode(chunk: Chunk) -> list[Record]:
    return (ARRAY_DECODER.decode if chunk.is_array else RECORD_DECODER.decode_lines)(chunk.data)


def _check_chunk(chunk: Chunk) -> ValidChunk | None:
    try:
        records = decode(chunk)
        check_nesting([record.configuration for record in records if record.configuration], 2)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    encoded = list(map(ENCODER.encode, records))
    again = b",".join(encoded) if chunk.is_array else b"\n".join([*encoded, b""])
    if not keys_are_unique(chunk.data, again) or any(broken_invariants(records)):
        return None
    return ValidChunk([record.result_id for record in records], list(map(hash, encoded)), records)


def check_nesting(containers: list[Any], depth: int) -> None:
    """How deep the decoder would go depends on the Python version; the limit must not."""
    while containers:
        if depth > MAX_NESTING:
            raise RecursionError
        depth += 1
        containers = [
            member
            for container in containers
            for member in (container.values() if type(container) is dict else container)
            if type(member) in (dict, list)
        ]
