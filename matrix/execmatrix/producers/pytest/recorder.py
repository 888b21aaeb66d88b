"""`pytest --execmatrix=FILE`: the hook's listener and judge, both inside pytest."""

import sys
from pathlib import Path
from typing import Any

import pytest

from execmatrix.contract.meaning import NO_CHECKS
from execmatrix.contract.records import Subject
from execmatrix.producers.hooks.events import StartEvent, event_of
from execmatrix.producers.hooks.judge import EventJudge
from execmatrix.producers.hooks.python.execmatrix_pytest import Listener
from execmatrix.producers.provenance import checkout_of
from execmatrix.producers.pytest.journal import Journal
from execmatrix.producers.stopping import Flag
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.secrets import Masker


class Recorder:
    """Writes each record as its test ends. Raises ExecmatrixError if the file cannot be used."""

    def __init__(self, path: Path, config: "pytest.Config") -> None:
        self._journal = Journal(path, Subject("pytest run", "test", None))
        checkout = checkout_of(str(config.invocation_params.dir), Flag(), output=path)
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
