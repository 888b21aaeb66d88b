"""The buffer in which records wait until a run's outcome is known."""

from collections.abc import Iterable, Iterator
from itertools import chain

from execmatrix.contract.io.writer import batched
from execmatrix.contract.records import ENCODER, RECORD_DECODER, Record
from execmatrix.support.limits import MIB
from execmatrix.support.spool import Spool

_RECORD_BYTES = 1024
_MEMORY_BYTES = 4 * MIB


class RecordSpool:
    """A list of records that spills to disk, and can be read any number of times."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self._batches = Spool[list[Record]](
            _MEMORY_BYTES, ENCODER.encode_lines, RECORD_DECODER.decode_lines
        )
        self.count = 0
        self.extend(records)

    def __iter__(self) -> Iterator[Record]:
        return chain.from_iterable(self._batches)

    def extend(self, records: Iterable[Record]) -> None:
        for batch in batched(records):
            self._batches.append(batch, len(batch) * _RECORD_BYTES)
            self.count += len(batch)

    def encoded(self) -> Iterator[bytes]:
        """The records as blocks of JSON Lines."""
        return self._batches.dumped()
