"""What a ledger stores. These shapes are format version 1, which must always open."""

from datetime import datetime
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from execmatrix.contract.vocabulary import Outcome, ReasonCode

Verb: TypeAlias = Literal["add", "claim", "renew", "release", "revise", "complete"]
RefusalCause: TypeAlias = Literal[
    "operation-reused", "task-exists", "task-done", "already-claimed", "stale-revision",
    "unknown-claim", "other-task-claim", "foreign-claim", "replaced-claim", "released-claim",
    "expired-claim", "no-lease", "same-validator", "no-validator", "validator-revised",
]  # fmt: skip


Instant: TypeAlias = Annotated[datetime, Meta(tz=True)]


class Refusal(Exception):
    """An operation that the ledger's rules forbid. The command line prints it and exits 1."""

    def __init__(self, cause: RefusalCause, message: str) -> None:
        super().__init__(cause, message)
        self.cause = cause
        self.message = message

    def __str__(self) -> str:
        return f"refused ({self.cause}): {self.message}"


class LedgerObject(Struct, forbid_unknown_fields=True):
    """The base of every stored shape.

    A key that is not known means damage, and rewriting the entry would lose it.
    """


class Declaration(LedgerObject):
    """A validator. It is private: everything else refers to it by its digest.

    A relative folder is relative to the ledger's.
    """

    command: list[str]
    folder: str
    label: str | None
    timeout_seconds: float | None

    def __repr__(self) -> str:
        return "Declaration(...)"


class TaskClaim(LedgerObject):
    """An actor's hold on a task.

    A soft claim has neither a lease's length nor its end.
    """

    op: str
    actor: str
    generation: int
    claimed_at: Instant
    lease_seconds: float | None
    expires_at: Instant | None
    released_at: Instant | None

    def has_expired(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now


class ValidatorChange(LedgerObject):
    """One link of the chain that leads to the current validator."""

    number: int
    op: str
    actor: str
    at: Instant
    old_digest: str | None
    new_digest: str


class ValidatorRun(LedgerObject):
    """One run of a validator. `refused` says why its result no longer counted when it came."""

    number: int
    op: str
    actor: str
    at: Instant
    validator: str
    outcome: Outcome
    reason: ReasonCode
    refused: RefusalCause | None
    completed: bool


class Task(LedgerObject):
    """A unit of work in the ledger.

    `claim` is the latest one until it is released or replaced, even if its lease has run out.
    """

    id: str
    state: Literal["open", "done"]
    revision: int
    claim: TaskClaim | None
    past_claims: list[TaskClaim]
    validator: str | None
    validator_counter: int
    first_validator: str | None
    history: list[ValidatorChange]
    attempts: list[ValidatorRun]

    def __post_init__(self) -> None:
        digests = [self.first_validator, *(change.new_digest for change in self.history)]
        if (
            [change.old_digest for change in self.history] + [self.validator] != digests
            or [change.number for change in self.history] != list(range(1, len(digests)))
            or self.validator_counter != len(self.history)
        ):
            raise ValueError("its history does not lead to its validator")
        if (self.state == "done") != any(attempt.completed for attempt in self.attempts):
            raise ValueError("its state does not follow from its attempts")


class TaskSnapshot(LedgerObject):
    """The task as an operation left it."""

    verb: Verb
    op: str | None
    task: str
    state: Literal["open", "done"]
    revision: int
    claim: TaskClaim | None
    validator: str | None
    validator_counter: int
    # Only of `complete`.
    attempt: ValidatorRun | None


class Receipt(LedgerObject):
    """An accepted operation: the digest of what was asked, and the first answer."""

    intent: str
    answer: TaskSnapshot


class Reply(Struct, frozen=True):
    """The ledger's answer to an operation.

    A replayed answer is history: it shows the task as the first call left it.
    """

    answer: TaskSnapshot
    replayed: bool = False

    def __bool__(self) -> bool:
        """False only for a `complete` that did not complete its task."""
        return self.answer.attempt is None or self.answer.attempt.completed
