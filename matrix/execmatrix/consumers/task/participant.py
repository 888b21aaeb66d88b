"""The consumer role of the conformance protocol, answered by the ledger's completion step."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from execmatrix.consumers.task.completion import conclude
from execmatrix.consumers.task.ledger import Ledger
from execmatrix.consumers.task.requests import Request, Validator
from execmatrix.consumers.task.rules import SYSTEM_CLOCK, step_on
from execmatrix.contract.records import Record


def decide(suffix: str, records: list[Record], expect: Sequence[str]) -> tuple[bool, list[Record]]:
    """Whether these records complete a task in a new store, and what the store then holds."""
    with tempfile.TemporaryDirectory(prefix="execmatrix-") as folder:
        ledger = Ledger(Path(folder, f"ledger{suffix}"))
        # The records take the place of this validator's run.
        ledger.add("case", Validator(["false"], folder))
        ledger.claim("case", actor="harness", op="claim")
        request = Request("complete", "case", "complete", "harness", "claim")
        with step_on(ledger.path, request, "read", SYSTEM_CLOCK) as step:
            fence = step.fence()
        conclude(
            partial(step_on, ledger.path, request, "write", SYSTEM_CLOCK), fence, records, expect
        )
        task = ledger.show("case")
        return task.state == "done", ledger.records(task)[0]
