"""The consumer role of the conformance protocol, answered by the ledger's completion operation."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from execmatrix.consumers.task.completion import conclude
from execmatrix.consumers.task.ledger import Ledger
from execmatrix.consumers.task.requests import Request, Validator
from execmatrix.consumers.task.rules import SYSTEM_CLOCK, open_operation
from execmatrix.contract.records import Record


class CompletionParticipant:
    """A consumer that tries to complete one claimed task, each time in a new store."""

    def __init__(self, suffix: str) -> None:
        self._suffix = suffix
        self._request = Request("complete", "case", "complete", "harness", "claim")
        with self._scratch_ledger() as ledger:
            # The records take the place of this validator's run.
            ledger.add("case", Validator(["false"], ledger.path.parent))
            ledger.claim("case", actor="harness", op="claim")
            with open_operation(ledger.path, self._request, "read", SYSTEM_CLOCK) as operation:
                self._fence = operation.fence()
            self._claimed = ledger.path.read_bytes()

    def decide(self, records: list[Record], expect: Sequence[str]) -> tuple[bool, list[Record]]:
        """Whether these records complete the task, and what the store then holds."""
        with self._scratch_ledger() as ledger:
            ledger.path.write_bytes(self._claimed)
            begin_write = partial(open_operation, ledger.path, self._request, "write", SYSTEM_CLOCK)
            conclude(begin_write, self._fence, records, expect)
            task = ledger.show("case")
            return task.state == "done", ledger.records(task)[0]

    @contextmanager
    def _scratch_ledger(self) -> Iterator[Ledger]:
        # Each commit waits for the disk, which a store that is thrown away can do without.
        in_memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
        with tempfile.TemporaryDirectory(prefix="execmatrix-", dir=in_memory) as folder:
            yield Ledger(Path(folder, f"ledger{self._suffix}"))
