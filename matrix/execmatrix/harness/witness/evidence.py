"""What a case expects, and what the harness saw. Times are microseconds since 1970."""

from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from execmatrix.contract.violation import shown
from execmatrix.contract.vocabulary import Outcome, ReasonCode, Stage
from execmatrix.harness.platforms import Platform
from execmatrix.harness.results import Finding
from execmatrix.protocol.messages import Check, Json

# The grace between SIGTERM and SIGKILL, as the guide bounds it.
MIN_GRACE_MS, MAX_GRACE_MS = 50, 5000


class EvidenceObject(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """A JSON object with exactly these keys."""


class ProbePlan(EvidenceObject, frozen=True):
    """What the probe and the harness do. Without a tool, the command's program is not the probe."""

    tool: str | None
    steps: list[list[Any]]
    version_steps: list[list[Any]]
    repeated_files: dict[str, int]
    file_ages: dict[str, int]
    links: dict[str, str]
    rehearsal: bool
    deadline_passes: bool
    cancel_after: list[str]
    runs: int
    restart: bool


class ExpectedOutcome(EvidenceObject, frozen=True):
    """An outcome, and the rule that gives it."""

    rule: str
    outcome: Outcome
    reason: ReasonCode
    stage: Stage
    ran: bool


class ExpectedTest(EvidenceObject, frozen=True):
    """One test of a report."""

    name: str
    classname: str
    element: str | None
    duration_ms: float | None
    row: ExpectedOutcome


class ExpectedAnswer(EvidenceObject, frozen=True):
    """What a producer's answer must hold.

    `entries` is None unless a report is read; `run` is None where its records say all.
    """

    folder: str
    launched: bool
    run: ExpectedOutcome | None
    entries: list[ExpectedTest] | None
    report_digest: str | None
    input_digests: dict[str, str]
    output_digest: str
    version: str | None
    token: str
    password: str | None


class ProducerExpectation(EvidenceObject, frozen=True):
    """A producer case's `expected`: the probe's plan and the answer that must follow."""

    plan: ProbePlan
    expected: ExpectedAnswer = field(name="truth")


class JournalEvent(Struct, frozen=True, array_like=True):
    """One line of the journal. A start has the folder and the arguments, in hexadecimal."""

    who: str
    pid: int
    what: str
    at: int
    detail: int | str | list[str]


class Execution(EvidenceObject, frozen=True):
    """One request. `drift` is how far the clock was set meanwhile; `alive` outlived the answer."""

    sent: int
    cancelled: int | None
    answered: int
    drift: int
    journal: list[JournalEvent]
    alive: list[str]

    def events(self, who: str, *whats: str) -> list[JournalEvent]:
        return [e for e in self.journal if e.who == who and (not whats or e.what in whats)]

    def was_ready_within(self, timeout_ms: float) -> bool:
        """Whether the tool was ready before the deadline, wherever the producer began to count."""
        earliest = self.sent + timeout_ms * 1000 - self.slack
        return any(event.at < earliest for event in self.events("tool", "ready"))

    @property
    def slack(self) -> int:
        """Many runtimes count whole milliseconds, once at each end."""
        return 2000 + self.drift


class Observed(EvidenceObject, frozen=True):
    """What the harness saw during one case.

    `private` holds those of the harness's private values that the answers repeat.

    `report_digest` is set where the harness put its secret into the report. `left_out` holds the
    features that the producer does not claim, whose facts it may leave null or empty.
    """

    stretch: int
    longest_argument: Annotated[int, Meta(gt=0, le=1 << 24)]
    interpreter: str
    private: dict[str, str]
    executions: list[Execution]
    report_digest: str | None = None
    left_out: list[str] = []
    platform: Platform = "posix"


class Evidence(Struct, frozen=True):
    """Everything that one answer is judged by."""

    check: Check
    plan: ProbePlan
    expected: ExpectedAnswer
    observed: Observed
    seen: Execution

    @property
    def is_stopped(self) -> bool:
        """Whether the producer has to stop the tool."""
        return self.plan.deadline_passes or bool(self.plan.cancel_after)

    @property
    def earliest_stop(self) -> float:
        """Before this time the producer has no reason to signal the tool."""
        if self.plan.deadline_passes:
            return self.seen.sent + (self.check.timeout_ms or 0) * 1000 - self.seen.slack
        return (self.seen.cancelled or self.seen.sent) - self.seen.slack

    @property
    def grace_may_be_over(self) -> bool:
        return self.seen.answered >= self.earliest_stop + MIN_GRACE_MS * 1000


def among(rule: str, record: Json, field: str, *true: object) -> Iterator[Finding]:
    """A finding unless the field, such as `reason.code`, has one of these values."""
    name, _, member = field.partition(".")
    got = record[name][member] if member else record.get(name)
    if got not in true:
        yield Finding(rule, field, " or ".join(dict.fromkeys(map(shown, true))), shown(got))
