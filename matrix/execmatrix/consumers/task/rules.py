"""The ledger's rules, written once for both stores. Each raises before it changes anything."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

from execmatrix.consumers.task.model import (
    Declaration,
    Receipt,
    Refusal,
    Task,
    TaskClaim,
    TaskSnapshot,
    ValidatorChange,
    ValidatorRun,
)
from execmatrix.consumers.task.requests import Request
from execmatrix.consumers.task.store import Access, Transaction, canonical_digest, transaction

Clock: TypeAlias = Callable[[], datetime]
SYSTEM_CLOCK: Clock = partial(datetime.now, UTC)


class Fence(NamedTuple):
    """The validator that a run starts under. The counter tells A from A to B to A."""

    task: str
    validator: str
    counter: int


@dataclass(frozen=True)
class Operation:
    """One request, applied inside one transaction."""

    ledger: Transaction
    request: Request
    now: datetime

    def first_answer(self) -> TaskSnapshot | None:
        """The answer to replay, if this operation has been accepted before."""
        op = self.request.op
        receipt = None if op is None else self.ledger.receipt(op)
        if receipt is None:
            return None
        if receipt.intent != self.request.intent:
            earlier = f"`{receipt.answer.verb}` on {receipt.answer.task}"
            problem = f"the operation id {op} was already used with another intent, for {earlier}"
            raise Refusal("operation-reused", f"{problem}; choose a new one")
        return receipt.answer

    def answer(self, task: Task, attempt: ValidatorRun | None = None) -> TaskSnapshot:
        return TaskSnapshot(self.request.verb, self.request.op, task.id, task.state, task.revision,
                      task.claim, task.validator, task.validator_counter, attempt)  # fmt: skip

    def accept(self, task: Task, attempt: ValidatorRun | None = None) -> TaskSnapshot:
        """Store the changed task and, in the same write, the operation's receipt."""
        self.save(task)
        answer = self.answer(task, attempt)
        if self.request.op is not None:
            self.ledger.keep_receipt(self.request.op, Receipt(self.request.intent, answer))
        return answer

    def save(self, task: Task) -> None:
        task.revision += 1
        self.ledger.save(task)

    def add(self, declaration: Declaration | None) -> TaskSnapshot:
        task_id = self.request.task
        if self.ledger.has_task(task_id):
            raise Refusal("task-exists", f"the task {task_id} already exists")
        digest = self.ledger.keep_declaration(declaration) if declaration else None
        return self.accept(Task(task_id, "open", 0, None, [], digest, 0, digest, [], []))

    def claim(self, op: str, actor: str, lease: float | None) -> TaskSnapshot:
        task = self.ledger.task(self.request.task)
        _check_open(task)
        if held := task.claim:
            if not held.has_expired(self.now):
                until = f" until {_moment(held.expires_at)}" if held.expires_at else ""
                problem = f"{task.id} is already claimed by {held.actor}{until}"
                if held.actor == actor:
                    problem += f"; go on with --claim {held.op}, or release that"
                raise Refusal("already-claimed", problem)
            task.past_claims.append(held)
        expires_at = None if lease is None else self.now + timedelta(seconds=lease)
        task.claim = TaskClaim(
            op, actor, len(task.past_claims) + 1, self.now, lease, expires_at, None
        )
        return self.accept(task)

    def renew(self) -> TaskSnapshot:
        task = self.ledger.task(self.request.task)
        claim = self.current_claim(task)
        if claim.lease_seconds is None:
            raise Refusal("no-lease", f"{claim.op} is a soft claim, which never expires")
        claim.expires_at = self.now + timedelta(seconds=claim.lease_seconds)
        return self.accept(task)

    def release(self) -> TaskSnapshot:
        task = self.ledger.task(self.request.task)
        if self._own_claim(task).released_at:
            return self.answer(task)
        self.end_claim(task)
        return self.accept(task)

    def revise(self, declaration: Declaration, *, preview: bool) -> TaskSnapshot:
        task = self.ledger.task(self.request.task)
        if self.request.expect_revision != task.revision:
            problem = (
                f"{task.id} is at revision {task.revision}, not {self.request.expect_revision}"
            )
            raise Refusal("stale-revision", f"{problem}; read it again with `task show`")
        claim = self.current_claim(task)
        if task.validator is not None:
            self.ledger.declaration(task.validator)
        digest = canonical_digest(declaration)
        if digest == task.validator:
            raise Refusal("same-validator", f"{task.id} already has this same validator")
        task.validator_counter += 1
        task.history.append(
            ValidatorChange(task.validator_counter, self.request.op or "", claim.actor, self.now,
                            task.validator, digest)
        )  # fmt: skip
        task.validator = digest
        self.renew_if_due(claim)
        if preview:
            task.revision += 1
            return self.answer(task)
        self.ledger.keep_declaration(declaration)
        return self.accept(task)

    def current_claim(self, task: Task) -> TaskClaim:
        """The request's claim, if it lets its actor work on this task now."""
        _check_open(task)
        claim = self._own_claim(task)
        if claim.released_at:
            raise Refusal("released-claim", f"the claim {claim.op} was released; claim it again")
        if claim.has_expired(self.now):
            problem = f"the lease of {claim.op} expired at {_moment(claim.expires_at)}"
            raise Refusal("expired-claim", f"{problem}; claim the task again")
        return claim

    def fence(self) -> Fence:
        task = self.ledger.task(self.request.task)
        self.current_claim(task)
        if task.validator is None:
            raise Refusal(
                "no-validator", f"{task.id} has no validator; bind one with `task revise`"
            )
        return Fence(task.id, task.validator, task.validator_counter)

    def renew_if_due(self, claim: TaskClaim) -> None:
        """Work in the last third of a lease renews it."""
        if claim.expires_at and claim.lease_seconds:
            length = timedelta(seconds=claim.lease_seconds)
            if claim.expires_at - self.now <= length / 3:
                claim.expires_at = self.now + length

    def end_claim(self, task: Task) -> None:
        if task.claim:
            task.claim.released_at = self.now
            task.past_claims.append(task.claim)
            task.claim = None

    def _own_claim(self, task: Task) -> TaskClaim:
        """The request's claim, if it is its actor's and the latest on this task."""
        op, actor = self.request.claim or "", self.request.actor
        claims = [*task.past_claims, *filter(None, [task.claim])]
        claim = next((claim for claim in claims if claim.op == op), None)
        if claim is None:
            receipt = self.ledger.receipt(op)
            if receipt and receipt.answer.verb == "claim":
                problem = f"the claim {op} is for another task, {receipt.answer.task}"
                raise Refusal("other-task-claim", problem)
            problem = f"the claim {op} is unknown; give the --op with which the task was claimed"
            raise Refusal("unknown-claim", problem)
        if claim.actor != actor:
            problem = f"the claim {op} belongs to another actor, {claim.actor}, not to {actor}"
            raise Refusal("foreign-claim", problem)
        if claim is not claims[-1]:
            ended = "was released" if claim.released_at else "expired"
            problem = f"the claim {op} {ended}, and a later one by {claims[-1].actor} replaced it"
            raise Refusal("replaced-claim", problem)
        return claim


@contextmanager
def open_operation(
    path: Path, request: Request, access: Access, clock: Clock
) -> Iterator[Operation]:
    with transaction(path, access) as ledger:
        # Waiting for the lock may have outlasted a lease, so the clock is read only now.
        yield Operation(ledger, request, clock())


def _check_open(task: Task) -> None:
    if task.state == "done":
        raise Refusal("task-done", f"{task.id} is already done")


def _moment(time: datetime | None) -> str:
    return time.isoformat(timespec="seconds") if time else ""
