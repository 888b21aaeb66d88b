"""A run's records so far, and the file that shows them."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from execmatrix.contract.meaning import INCOMPLETE
from execmatrix.contract.records import Record, Subject
from execmatrix.producers.recording import fresh_id
from execmatrix.producers.spool import Spool
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.files import StrPath, atomic_output

_UNFINISHED = "the run has not finished, or it was killed"


class Results:
    """Each check that has not finished is a required, unresolved record, so no state is green."""

    def __init__(self, subjects: Sequence[Subject], output: StrPath | None) -> None:
        self._output = output
        self._attempts: list[list[Spool]] = [[] for _ in subjects]
        self._unfinished = {
            index: Spool([INCOMPLETE.record(fresh_id(), subject, _UNFINISHED)])
            for index, subject in enumerate(subjects)
        }
        self._lock = threading.Lock()
        self._has_news = True
        self.has_overrun = False

    def __iter__(self) -> Iterator[Record]:
        return chain.from_iterable(self._spools())

    def add(self, index: int, records: Spool, *, is_last: bool) -> None:
        with self._lock:
            self._attempts[index].append(records)
            if is_last:
                del self._unfinished[index]
            self._has_news = bool(self._unfinished)

    def _spools(self) -> list[Spool]:
        with self._lock:
            return [*chain.from_iterable(self._attempts), *self._unfinished.values()]

    def begin(self) -> None:
        """Take the file over from an earlier run, even if the disk is too full to write to it."""
        try:
            self.show_progress()
        except ExecmatrixError:
            with suppress(OSError):
                os.truncate(self._output or "", 0)
            raise

    def show_progress(self) -> None:
        # A pipe or a device cannot take back what it was given.
        path = Path(self._output) if self._output else None
        if self._has_news and path and (path.is_file() or path.is_dir() or not path.exists()):
            self._has_news = False
            self.save()

    def save(self) -> None:
        if self._output:
            with atomic_output(self._output) as stream:
                for spool in self._spools():
                    stream.writelines(spool.lines())
