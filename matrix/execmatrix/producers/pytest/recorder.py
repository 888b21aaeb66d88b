"""`pytest --execmatrix=FILE`: the hook's listener and judge, both inside pytest."""

import io
import shutil
import sys
from pathlib import Path
from typing import Any

import pytest

from execmatrix.contract.classification import NO_CHECKS
from execmatrix.contract.io.sequence import closed
from execmatrix.contract.records import ENCODER, Record, Subject
from execmatrix.producers.hooks.events import StartEvent, event_of
from execmatrix.producers.hooks.judge import EventJudge
from execmatrix.producers.hooks.python.execmatrix_pytest import Listener
from execmatrix.producers.process.signals import StopEvent
from execmatrix.producers.provenance import checkout_of
from execmatrix.producers.results_file import ResultsFile
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.files import atomic_output
from execmatrix.support.secrets import Masker


class Journal:
    """The results file while pytest runs.

    Its first line is an unresolved record. Another run's journal at the path is another file.
    """

    def __init__(self, path: Path, subject: Subject) -> None:
        # /dev/stdout may lead to a file that has no name, such as the one pytest captures into.
        if path.exists() and not path.resolve().is_file():
            raise ExecmatrixError(f"{path} is not a regular file")
        self._path = path = path.resolve()
        self._problem: str | None = None
        self._count = 0
        self._last: Record | None = None
        while True:
            unfinished = ResultsFile([subject], path)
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
            # Ours is closed first, since Windows does not replace a file that is open.
            with atomic_output(self._path) as stream, self._file:
                shutil.copyfileobj(self._file, stream)
                stream.write(ENCODER.encode(closed(self._last, self._count)) + b"\n")


class Recorder:
    """The writer of each record as its test ends. An unusable file raises ExecmatrixError."""

    def __init__(self, path: Path, config: "pytest.Config") -> None:
        self._journal = Journal(path, Subject("pytest run", "test", None))
        checkout = checkout_of(str(config.invocation_params.dir), stop=StopEvent(), output=path)
        start = StartEvent("pytest", pytest.__version__)
        masker = Masker([str(word) for word in config.invocation_params.args])
        self._judge = EventJudge(start, masker.mask, checkout.revision, checkout.limitations)
        config.add_cleanup(self._close)  # Cleanups run in reverse, so after the listener's.
        self._listener = Listener(config, self._take)

    def _take(self, fields: dict[str, Any]) -> None:
        if record := self._judge.take(event_of(fields)):
            self._journal.append(record)

    def _close(self) -> None:
        for record in self._judge.closing_records():
            self._journal.append(record)
        if not self._judge.count:
            self._journal.append(self._judge.record(NO_CHECKS, "pytest ran no test"))
        try:
            self._journal.complete()
        except ExecmatrixError as error:
            if session := self._listener.session:
                session.exitstatus = session.exitstatus or pytest.ExitCode.INTERNAL_ERROR
            print(f"execmatrix: {error}", file=sys.stderr)
