"""The ledger's operations. Each is one atomic write, or none."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from execmatrix.consumers.task.model import Reply, Task, TaskSnapshot
from execmatrix.consumers.task.requests import Request, Validator, check_lease, check_name
from execmatrix.consumers.task.rules import SYSTEM_CLOCK, Clock, Fence, Operation, open_operation
from execmatrix.consumers.task.store import Access, transaction
from execmatrix.support.files import StrPath

if TYPE_CHECKING:
    from execmatrix.contract.records import Record


class Ledger:
    """Tasks in a JSON file (`.json`) or in SQLite (`.db`), safe for many processes at once.

    `op` is an operation id of the caller's choice: repeating a call with it changes nothing.
    A request that the rules turn down raises `Refusal`.
    """

    def __init__(self, path: StrPath, clock: Clock = SYSTEM_CLOCK) -> None:
        self.path = Path(path)
        self._clock = clock

    @property
    def _folder(self) -> Path:
        return self.path.resolve().parent

    def tasks(self) -> list[Task]:
        """All tasks, oldest first."""
        with transaction(self.path, "read") as ledger:
            return ledger.tasks()

    def show(self, task_id: str) -> Task:
        check_name("task id", task_id)
        with transaction(self.path, "read") as ledger:
            return ledger.task(task_id)

    def records(self, task: Task) -> "list[list[Record]]":
        """The records of each of the task's attempts."""
        with transaction(self.path, "read") as ledger:
            return [ledger.records(task.id, attempt.number) for attempt in task.attempts]

    def add(
        self, task_id: str, validator: Validator | None = None, *, op: str | None = None
    ) -> Reply:
        request = Request("add", task_id, op, content=validator and validator.as_typed)
        declaration = validator.declare(self._folder) if validator else None
        return self._apply(request, lambda operation: operation.add(declaration), "create")

    def claim(self, task_id: str, *, actor: str, op: str, lease: float | None = None) -> Reply:
        """Take a free task: for `lease` seconds, or else until it is released.

        From then on, `op` is the claim's reference.
        """
        check_lease(lease)
        request = Request("claim", task_id, op, actor, content=lease)
        return self._apply(request, lambda operation: operation.claim(op, actor, lease))

    def renew(self, task_id: str, *, actor: str, claim: str, op: str | None = None) -> Reply:
        """Give a live lease its full length again."""
        return self._apply(Request("renew", task_id, op, actor, claim), Operation.renew)

    def release(self, task_id: str, *, actor: str, claim: str, op: str | None = None) -> Reply:
        return self._apply(Request("release", task_id, op, actor, claim), Operation.release)

    def revise(
        self,
        task_id: str,
        validator: Validator,
        *,
        actor: str,
        claim: str,
        op: str,
        expect_revision: int,
        preview: bool = False,
    ) -> Reply:
        """Bind or replace the validator, without running it. A preview writes nothing."""
        request = Request("revise", task_id, op, actor, claim, expect_revision, validator.as_typed)
        revise = partial(
            Operation.revise, declaration=validator.declare(self._folder), preview=preview
        )
        return self._apply(request, revise, "read" if preview else "write")

    def validator(self, task_id: str, *, actor: str, claim: str) -> Validator:
        """The private declaration, for the holder of the current claim."""
        with self._operation(Request("complete", task_id, None, actor, claim), "read") as operation:
            return self._bound(operation)[1]

    def complete(
        self, task_id: str, *, actor: str, claim: str, op: str, show_output: bool = False
    ) -> Reply:
        """Run the validator and keep its records. Only a real pass completes the task.

        Its output may quote its command, so that goes to standard error only with `show_output`.
        """
        # Only this operation needs the producer and the gate.
        from execmatrix.consumers.task import completion

        request = Request("complete", task_id, op, actor, claim)
        with self._operation(request, "read") as operation:
            if first := operation.first_answer():
                return Reply(first, replayed=True)
            fence, validator = self._bound(operation)
        records = completion.run_validator(validator, fence, show_output)
        return completion.conclude(partial(self._operation, request, "write"), fence, records)

    def _bound(self, operation: Operation) -> tuple[Fence, Validator]:
        fence = operation.fence()
        declared = operation.ledger.declaration(fence.validator)
        folder = os.path.normpath(self._folder / declared.folder)
        return fence, Validator(declared.command, folder, declared.label, declared.timeout_seconds)

    def _operation(self, request: Request, access: Access) -> AbstractContextManager[Operation]:
        return open_operation(self.path, request, access, self._clock)

    def _apply(
        self, request: Request, rule: Callable[[Operation], TaskSnapshot], access: Access = "write"
    ) -> Reply:
        with self._operation(request, access) as operation:
            first = operation.first_answer()
            return Reply(first, replayed=True) if first else Reply(rule(operation))
