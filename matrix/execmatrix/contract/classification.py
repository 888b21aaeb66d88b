"""What a word or an observation stands for, and the record that says no more than that."""

from dataclasses import dataclass
from typing import Any

from execmatrix.contract.records import (
    ExecutionResult,
    InvocationError,
    Producer,
    Reason,
    Record,
    ResourceLimits,
    Subject,
    Tool,
    Unresolved,
)
from execmatrix.contract.vocabulary import (
    CANDIDATES,
    OUTCOME_TABLE,
    Candidate,
    Outcome,
    ReasonCode,
    Stage,
)
from execmatrix.version import VERSION

EXECMATRIX = Producer("execmatrix", VERSION)
NO_TOOL = Tool(None, None, None)
EXIT_ZERO_MEANS_PASS = "exit-zero-means-pass"


# Compared by identity, so that a reader's hot loop can use one as a key cheaply.
@dataclass(frozen=True, eq=False, slots=True)
class Classification:
    """An outcome with its reason and stage. Build one with `exactly` or `one_of`."""

    outcome: Outcome
    reason: ReasonCode
    stage: Stage | None
    ran: bool | None
    candidates: tuple[Candidate, ...] = ()
    required: bool = True
    assumptions: tuple[str, ...] = ()

    def record(
        self, result_id: str, subject: Subject, message: str | None = None, **facts: Any
    ) -> Record:
        """A record of this classification, in which every fact not given is unobserved."""
        fields: dict[str, Any] = {
            "result_id": result_id,
            "producer": EXECMATRIX,
            "subject": subject,
            "stage": self.stage,
            "ran": self.ran,
            "required": self.required,
            "reason": Reason(self.reason, message),
            "started_at": None,
            "completed_at": None,
            "duration_ms": None,
            "exit_code": None,
            "signal": None,
            "tool": NO_TOOL,
            "input_digests": {},
            "output_digest": None,
            "configuration": {},
            "resource_limits": ResourceLimits(None),
            "assumptions": self.assumptions,
            "limitations": (),
            "artifact_status": "real",
            "origin": None,
            **facts,
        }
        if self.outcome == "unresolved":
            return Unresolved(self.candidates, **fields)
        if self.outcome == "invocation-error":
            return InvocationError(**fields)
        return ExecutionResult(self.outcome, **fields)


def exactly(
    reason: ReasonCode, stage: Stage | None = None, *, assumptions: tuple[str, ...] = ()
) -> Classification:
    """The one outcome that has this reason.

    Where the contract allows two stages the default is `launched`, or `planned` for `disabled`.
    """
    fitting = [
        Classification(row.outcome, reason, allowed, row.ran[0], assumptions=assumptions)
        for row in OUTCOME_TABLE
        for allowed in row.stages
        if reason in row.reasons and stage in (None, allowed) and row.outcome != "unresolved"
    ]
    if not fitting:
        raise ValueError(f"no single outcome has the reason {reason} at the stage {stage}")
    return fitting[0 if reason == "disabled" else -1]


def one_of(
    *candidates: Candidate,
    reason: ReasonCode = "ambiguous-value",
    stage: Stage | None = None,
    ran: bool | None = None,
) -> Classification:
    """Unresolved among these outcomes; with none given, among all seven."""
    possible = tuple(sorted(set(candidates or CANDIDATES)))
    return Classification("unresolved", reason, stage, ran, possible, reason != "expected-failure")


PASSED = exactly("check-passed")
NO_CHECKS = exactly("no-checks")
UNKNOWN_WORD = one_of(reason="unknown-value")
CONTRADICTORY = one_of(reason="contradictory")
INCOMPLETE = one_of(reason="incomplete")
UNREADABLE = one_of(reason="unreadable-source")
