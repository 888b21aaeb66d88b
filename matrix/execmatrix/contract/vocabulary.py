"""The contract's words, and the table that says which of them go together."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

Status = Literal["pass", "fail", "skip", "unsupported", "timeout", "tool-error"]
Candidate = Literal[Status, "invocation-error"]
Outcome = Literal[Candidate, "unresolved"]
Stage = Literal["planned", "attempted", "launched", "checked"]
Kind = Literal[
    "test",
    "conformance",
    "model-check",
    "proof",
    "security",
    "benchmark",
    "runtime-control",
    "other",
]
ArtifactStatus = Literal["real", "synthetic", "test-only"]
ReasonCode = Literal[
    "check-passed",
    "check-failed", "assertion-failed", "counterexample-found", "findings-reported",
    "threshold-exceeded",
    "disabled", "declined", "no-checks",
    "capability-unavailable",
    "deadline-exceeded",
    "process-error", "crashed", "setup-error", "malformed-output", "resource-exhausted",
    "executable-missing", "spawn-denied", "spawn-failed", "network-prohibited", "input-missing",
    "not-reached", "cancelled", "terminated",
    "ambiguous-value", "unknown-value", "contradictory", "inconclusive", "expected-failure",
    "incomplete", "unreadable-source",
]  # fmt: skip

STATUSES: tuple[Status, ...] = get_args(Status)
CANDIDATES: tuple[Candidate, ...] = get_args(Candidate)
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
STAGES: tuple[Stage, ...] = get_args(Stage)
KINDS: tuple[Kind, ...] = get_args(Kind)

BEFORE_LAUNCH: tuple[Stage, ...] = ("planned", "attempted")


class OutcomeRow(NamedTuple):
    """One line of the contract's table of outcomes and reasons."""

    outcome: Outcome
    ran: tuple[bool | None, ...]
    stages: tuple[Stage | None, ...]
    reasons: tuple[ReasonCode, ...]


OUTCOME_TABLE = (
    OutcomeRow("pass", (True,), ("checked",), ("check-passed",)),
    OutcomeRow("fail", (True,), ("checked",), (
        "check-failed", "assertion-failed", "counterexample-found", "findings-reported",
        "threshold-exceeded",
    )),
    OutcomeRow("skip", (False,), ("planned", "launched"), ("disabled", "declined", "no-checks")),
    OutcomeRow("unsupported", (False,), ("planned", "launched"), ("capability-unavailable",)),
    OutcomeRow("timeout", (True,), ("launched",), ("deadline-exceeded",)),
    OutcomeRow("tool-error", (True,), ("launched",), (
        "process-error", "crashed", "setup-error", "malformed-output", "resource-exhausted",
    )),
    OutcomeRow("invocation-error", (False,), ("attempted",), (
        "executable-missing", "spawn-denied", "spawn-failed",
    )),
    OutcomeRow("invocation-error", (False,), ("planned",), (
        "network-prohibited", "input-missing", "not-reached", "cancelled",
    )),
    OutcomeRow("invocation-error", (True,), ("launched",), ("cancelled", "terminated")),
    OutcomeRow("unresolved", (None, False, True), (None, *STAGES), (
        "ambiguous-value", "unknown-value", "contradictory", "inconclusive", "expected-failure",
        "incomplete", "unreadable-source",
    )),
)  # fmt: skip

OUTCOME_OF_REASON: Mapping[ReasonCode, Outcome] = {
    reason: row.outcome for row in OUTCOME_TABLE for reason in row.reasons
}
