"""Writing records as JSON Lines."""

import os
import select
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import BinaryIO

from execmatrix.contract.records import ENCODER, Record
from execmatrix.support.files import StrPath, atomic_output

_BATCH = 200
_RECORD_END = b"}\n"
_PIPE_BUF = getattr(select, "PIPE_BUF", 512)  # Windows promises none.


def batched(records: Iterable[Record]) -> Iterator[list[Record]]:
    remaining = iter(records)
    while batch := list(islice(remaining, _BATCH)):
        yield batch


def write_records(records: Iterable[Record], path: StrPath) -> None:
    """Write a file that appears whole or not at all."""
    with atomic_output(path) as stream:
        stream.writelines(map(ENCODER.encode_lines, batched(records)))


def stream_records(records: Iterable[Record], stream: BinaryIO) -> None:
    """Write to an open file or pipe, pausing only inside a record until the last one is out.

    So what a killed or failed writer leaves behind reads as cut off, never as a shorter run.
    """
    stream.flush()
    descriptor = stream.fileno()
    is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
    held_back = b""
    for batch in batched(records):
        data = held_back + ENCODER.encode_lines(batch)
        # A pipe takes PIPE_BUF bytes whole or not at all.
        _write_open_ended(descriptor, data, len(data) if is_file else _PIPE_BUF)
        held_back = _RECORD_END
    while held_back:
        held_back = held_back[os.write(descriptor, held_back) :]


def _write_open_ended(descriptor: int, data: bytes, step: int) -> None:
    view, position, stop = memoryview(data), 0, len(data) - len(_RECORD_END)
    while position < stop:
        end = min(position + step, stop)
        if b"\n" in data[end - 1 : end + 1]:
            end -= len(_RECORD_END)
        try:
            position += os.write(descriptor, view[position:end])
        except BlockingIOError:
            select.select([], [descriptor], [])
        except OSError:
            if position and b"\n" in data[position - 1 : position + 1]:
                # A full disk cut the last write between two records: spoil that end.
                with suppress(OSError):
                    os.ftruncate(descriptor, os.fstat(descriptor).st_size - min(position, 2))
            raise
