"""Records that wait until a run's outcome is known, on disk if they are many."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

from execmatrix.contract.io.writer import batched
from execmatrix.contract.records import ENCODER, RECORD_DECODER, Record

_IN_MEMORY_BATCHES = 5


class Spool:
    """Can be read any number of times."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self._batches: list[list[Record] | tuple[int, int]] = []
        self._file: IO[bytes] | None = None
        self.extend(records)

    def __del__(self) -> None:
        if self._file:
            self._file.close()

    def __iter__(self) -> Iterator[Record]:
        return chain.from_iterable(
            batch if isinstance(batch, list) else RECORD_DECODER.decode_lines(self._read(batch))
            for batch in self._batches
        )

    def extend(self, records: Iterable[Record]) -> None:
        for batch in batched(records):
            is_small = len(self._batches) < _IN_MEMORY_BATCHES
            self._batches.append(batch if is_small else self._store(batch) or batch)

    def _store(self, batch: list[Record]) -> tuple[int, int] | None:
        import tempfile  # Slow to import, and only large reports need it.

        data = ENCODER.encode_lines(batch)
        try:
            self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            offset = self._file.tell()
            return (len(data), offset) if self._file.write(data) == len(data) else None
        except OSError:
            return None

    def _read(self, place: tuple[int, int]) -> bytes:
        assert self._file
        return os.pread(self._file.fileno(), *place)
