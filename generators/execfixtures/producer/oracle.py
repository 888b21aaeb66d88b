"""The contract's table for producers: which row decides a draft, and what it says."""

from typing import NamedTuple

from execfixtures.producer.plan import CheckPlan

CRASH_SIGNALS = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "SIGILL")
# The first reason of each status is the one that applies unless another is declared.
DECLARABLE_REASONS = {
    "pass": ("check-passed",),
    "fail": (
        "check-failed", "assertion-failed", "counterexample-found", "findings-reported",
        "threshold-exceeded",
    ),
    "skip": ("declined", "no-checks"),
    "unsupported": ("capability-unavailable",),
    "tool-error": (
        "process-error", "crashed", "setup-error", "malformed-output", "resource-exhausted",
    ),
}  # fmt: skip
STATUS_OF_ELEMENT = {"": "pass", "failure": "fail", "error": "tool-error", "skipped": "skip"}
_EXCUSES = ("skip", "unsupported", "tool-error")


class ExpectedOutcome(NamedTuple):
    """The outcome of a run, and the rule that gives it."""

    rule: str
    outcome: str
    reason: str
    stage: str = "launched"

    @property
    def ran(self) -> bool:
        return self.stage in ("launched", "checked") and self.outcome not in ("skip", "unsupported")


def row_of_status(rule: str, status: str, reason: str | None = None) -> ExpectedOutcome:
    stage = "checked" if status in ("pass", "fail") else "launched"
    return ExpectedOutcome(rule, status, reason or DECLARABLE_REASONS[status][0], stage)


def obstacle(draft: CheckPlan) -> ExpectedOutcome | None:
    """What keeps the tool from starting."""
    if not draft.enabled:
        return ExpectedOutcome("disabled-is-skip", "skip", "disabled", "planned")
    if set(draft.needs) - set(draft.capabilities):
        return ExpectedOutcome(
            "lack-is-unsupported", "unsupported", "capability-unavailable", "planned"
        )
    if draft.needs_network and draft.network == "prohibited":
        return ExpectedOutcome(
            "network-is-respected", "invocation-error", "network-prohibited", "planned"
        )
    if draft.absent_inputs:
        return ExpectedOutcome("inputs-must-exist", "invocation-error", "input-missing", "planned")
    if draft.launch_fault:
        return ExpectedOutcome(
            "failed-launch-is-named", "invocation-error", draft.launch_fault, "attempted"
        )
    return None


def report_is_read(draft: CheckPlan) -> bool:
    whole = draft.report is not None and draft.report.state == "whole"
    return whole and draft.exit_code is not None and not obstacle(draft)


def is_left_open(draft: CheckPlan) -> bool:
    """The contract does not say whether a code that declines is trouble beside a report."""
    declines = _declared(draft)[0] in ("skip", "unsupported")
    return report_is_read(draft) and declines


def row_of_run(draft: CheckPlan) -> ExpectedOutcome | None:
    """The record for the run as a whole; None where a report's records say all."""
    if row := obstacle(draft) or _interruption(draft):
        return row
    status, reason = _declared(draft)
    if draft.report and draft.report.state == "whole":
        trouble = status != "pass" if status else draft.exit_code != 0
        failed = sum(entry.element in ("failure", "error") for entry in draft.report.entries)
        if not trouble or (failed and _stands_for_failures(draft.exit_code or 0, status, failed)):
            return None
        rule = "other-trouble-is-recorded" if failed else "trouble-is-recorded"
        if status:
            return row_of_status(rule, status, reason)
        return ExpectedOutcome(rule, "unresolved", "contradictory")
    if draft.report and status not in _EXCUSES:
        return ExpectedOutcome("bad-report-is-tool-error", "tool-error", "malformed-output")
    if status:
        return row_of_status("declared-exit-decides", status, reason)
    if draft.exit_code == 0:
        return row_of_status("exit-zero-is-assumed", "pass")
    return ExpectedOutcome("other-exit-is-unresolved", "unresolved", "ambiguous-value")


def _stands_for_failures(code: int, status: str | None, failed: int) -> bool:
    return status == "fail" if status else code < 124 or code == min(failed, 255)


def _interruption(draft: CheckPlan) -> ExpectedOutcome | None:
    ending = draft.ending
    if ending.deadline:
        return ExpectedOutcome("deadline-is-timeout", "timeout", "deadline-exceeded")
    if ending.cancel_after:
        return ExpectedOutcome("stop-is-cancelled", "invocation-error", "cancelled")
    if ending.step[0] != "die":
        return None
    if ending.step[1] in CRASH_SIGNALS:
        return ExpectedOutcome("crash-is-tool-error", "tool-error", "crashed")
    return ExpectedOutcome("other-signal-is-terminated", "invocation-error", "terminated")


def _declared(draft: CheckPlan) -> tuple[str | None, str | None]:
    code = draft.exit_code
    return (None, None) if code is None else draft.meanings.get(code, (None, None))
