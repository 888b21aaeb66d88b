"""The records that an honest reader makes of a report's entries."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from execfixtures.tables import CANDIDATES, PRESETS


@dataclass(frozen=True)
class ExpectedRecord:
    """One record. `fields` maps a path such as tool.id to the values that it may have.

    A fact that is not listed was not stated, and must be null or empty. The name is None where
    the report gives none; `words` are what origin.value may quote.
    """

    outcome: str
    fields: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    name: str | None = "$name"
    words: tuple[str | None, ...] = (None,)
    attempt: int | None = None
    # Set where it differs from the rule of the variant that this record comes from.
    rule: str | None = None
    may_be_absent: bool = False

    def quoting(self, *words: str | None) -> Self:
        return replace(self, words=words)

    def stating(self, path: str, *values: Any) -> Self:
        return replace(self, fields={**self.fields, path: values})

    def named(self, name: str | None) -> Self:
        return replace(self, name=name)

    def in_attempt(self, attempt: int) -> Self:
        return replace(self, attempt=attempt)

    def under(self, rule: str) -> Self:
        return replace(self, rule=rule)

    def at_most(self) -> Self:
        """A record that honest readers may also leave out, such as one for a group."""
        return replace(self, may_be_absent=True)

    def untimed(self) -> Self:
        return self.stating("durationMs", None)

    def of_run(self) -> Self:
        """The same, said of the run as a whole, which has no name and no check's duration."""
        return self.named(None).untimed()


def exactly(reason: str, stage: str | None = None) -> ExpectedRecord:
    """The one outcome that has this reason; launched, where the contract allows two stages."""
    fitting = [s for s in PRESETS.values() if s.reason == reason and stage in (None, s.stage)]
    row = next((s for s in fitting if s.stage == "launched"), fitting[0])
    return ExpectedRecord(
        row.outcome, {"reason.code": (reason,), "stage": (row.stage,), "ran": (row.ran,)}
    )


def one_of(
    *candidates: str,
    reason: str = "ambiguous-value",
    stage: str | None = None,
    ran: bool | None = None,
) -> ExpectedRecord:
    """Unresolved among these outcomes; with none given, among all seven."""
    fields = {
        "reason.code": (reason,),
        "candidates": (sorted(candidates or CANDIDATES),),
        "stage": (stage,),
        "ran": (ran,),
        "required": (reason != "expected-failure",),
    }
    return ExpectedRecord("unresolved", fields)


PASSED = exactly("check-passed")
FAILED = exactly("check-failed")
DECLINED = exactly("declined")
TIMED_OUT = exactly("deadline-exceeded")
CRASHED = exactly("crashed")
SETUP_ERROR = exactly("setup-error")
PROCESS_ERROR = exactly("process-error")
NO_CHECKS = exactly("no-checks")
UNKNOWN = one_of(reason="unknown-value")
CONTRADICTORY = one_of(reason="contradictory")
INCOMPLETE = one_of(reason="incomplete")
UNREADABLE = one_of(reason="unreadable-source")
GAVE_UP = one_of("pass", "fail", reason="inconclusive", stage="launched", ran=True)
UNDECIDED = one_of("pass", "fail", reason="inconclusive")
EXPECTED_FAILURE = one_of("fail", "skip", "timeout", "tool-error", reason="expected-failure")
# A to-do that shows no failure passed against expectation, or never ran.
TO_DO = one_of("pass", "skip", reason="expected-failure")
TERMINATED = exactly("terminated")
CANCELLED = exactly("cancelled")
BELOW_THRESHOLD = exactly("threshold-exceeded")
NOT_REACHED = exactly("not-reached")
NOT_RUN = one_of("invocation-error", "skip")
# A first attempt that the report only counts.
RETRIED = one_of("fail", "timeout", "tool-error").untimed().in_attempt(1)
