"""A records file that grows during a run, and reads as unfinished until the run is over."""

import io
import shutil
from pathlib import Path

from execmatrix.contract.codec import ENCODER
from execmatrix.contract.records import Record, Subject
from execmatrix.contract.sequence import closed
from execmatrix.producers.results import Results
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.files import atomic_output


class Journal:
    """Its first line is an unresolved record. Another run's journal at the path is another file."""

    def __init__(self, path: Path, subject: Subject) -> None:
        # /dev/stdout may lead to a file that has no name, such as the one pytest captures into.
        if path.exists() and not path.resolve().is_file():
            raise ExecmatrixError(f"{path} is not a regular file")
        self._path = path = path.resolve()
        self._problem: str | None = None
        self._count = 0
        self._last: Record | None = None
        while True:
            unfinished = Results([subject], path)
            unfinished.begin()
            self._first_line = ENCODER.encode_lines(unfinished)
            try:
                self._file = io.FileIO(path, "r+")
            except OSError as error:
                raise ExecmatrixError(f"{path}: cannot be opened: {error.strerror}") from None
            if self._file.read(len(self._first_line)) == self._first_line:
                return
            self._file.close()

    def append(self, record: Record) -> None:
        """The next of one sequence. It is with the system on return, so a kill cannot lose it."""
        self._count, self._last = self._count + 1, record
        line = ENCODER.encode(record) + b"\n"
        try:
            while line and not self._problem:
                line = line[self._file.write(line) :]
        except OSError as error:
            self._problem = error.strerror

    def complete(self) -> None:
        """Close the sequence and drop the first line, if every record was written."""
        with self._file:
            if self._problem:
                raise ExecmatrixError(f"{self._path}: cannot be written: {self._problem}")
            assert self._last
            last_line = ENCODER.encode(self._last) + b"\n"
            self._file.truncate(self._file.tell() - len(last_line))
            self._file.seek(len(self._first_line))
            with atomic_output(self._path) as stream:
                shutil.copyfileobj(self._file, stream)
                stream.write(ENCODER.encode(closed(self._last, self._count)) + b"\n")
