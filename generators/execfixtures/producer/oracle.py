"""The contract's table for producers: which row decides a planned check, and what it says."""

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
_REASON_OF_FAULT = {
    "is-a-folder": "spawn-denied",
    "broken-link": "executable-missing",
    "loop-of-links": "spawn-failed",
}
_EXCUSES = ("skip", "unsupported", "tool-error")


class ExpectedEnding(NamedTuple):
    """The outcome of a run, and the rule that gives it."""

    rule: str
    outcome: str
    reason: str
    stage: str = "launched"

    @property
    def ran(self) -> bool:
        return self.stage in ("launched", "checked") and self.outcome not in ("skip", "unsupported")


def row_of_status(rule: str, status: str, reason: str | None = None) -> ExpectedEnding:
    stage = "checked" if status in ("pass", "fail") else "launched"
    return ExpectedEnding(rule, status, reason or DECLARABLE_REASONS[status][0], stage)


def obstacle(plan: CheckPlan) -> ExpectedEnding | None:
    """What keeps the tool from starting."""
    if not plan.enabled:
        return ExpectedEnding("disabled-is-skip", "skip", "disabled", "planned")
    if set(plan.needs) - set(plan.capabilities):
        return ExpectedEnding(
            "lack-is-unsupported", "unsupported", "capability-unavailable", "planned"
        )
    if plan.needs_network and plan.network == "prohibited":
        return ExpectedEnding(
            "network-is-respected", "invocation-error", "network-prohibited", "planned"
        )
    if plan.absent_inputs:
        return ExpectedEnding("inputs-must-exist", "invocation-error", "input-missing", "planned")
    if plan.launch_fault:
        reason = _REASON_OF_FAULT.get(plan.launch_fault, plan.launch_fault)
        return ExpectedEnding("failed-launch-is-named", "invocation-error", reason, "attempted")
    return None


def report_is_read(plan: CheckPlan) -> bool:
    whole = plan.report is not None and plan.report.state == "whole"
    return whole and plan.exit_code is not None and not obstacle(plan)


def is_left_open(plan: CheckPlan) -> bool:
    """The contract does not say whether a code that declines is trouble beside a report."""
    declines = _declared(plan)[0] in ("skip", "unsupported")
    return report_is_read(plan) and declines


def row_of_run(plan: CheckPlan) -> ExpectedEnding | None:
    """The record for the run as a whole; None where a report's records say all."""
    if row := obstacle(plan) or _interruption(plan):
        return row
    status, reason = _declared(plan)
    if plan.report and plan.report.state == "whole":
        trouble = status != "pass" if status else plan.exit_code != 0
        failed = sum(entry.element in ("failure", "error") for entry in plan.report.entries)
        if not trouble or (failed and _stands_for_failures(plan.exit_code or 0, status, failed)):
            return None
        rule = "other-trouble-is-recorded" if failed else "trouble-is-recorded"
        if status:
            return row_of_status(rule, status, reason)
        return ExpectedEnding(rule, "unresolved", "contradictory")
    if plan.report and status not in _EXCUSES:
        return ExpectedEnding("bad-report-is-tool-error", "tool-error", "malformed-output")
    if status:
        return row_of_status("declared-exit-decides", status, reason)
    if plan.exit_code == 0:
        return row_of_status("exit-zero-is-assumed", "pass")
    return ExpectedEnding("other-exit-is-unresolved", "unresolved", "ambiguous-value")


def _stands_for_failures(code: int, status: str | None, failed: int) -> bool:
    return status == "fail" if status else code < 124 or code == min(failed, 255)


def _interruption(plan: CheckPlan) -> ExpectedEnding | None:
    ending = plan.ending
    if ending.deadline:
        return ExpectedEnding("deadline-is-timeout", "timeout", "deadline-exceeded")
    if ending.cancel_after:
        return ExpectedEnding("stop-is-cancelled", "invocation-error", "cancelled")
    if ending.step[0] != "die":
        return None
    if ending.step[1] in CRASH_SIGNALS:
        return ExpectedEnding("crash-is-tool-error", "tool-error", "crashed")
    return ExpectedEnding("other-signal-is-terminated", "invocation-error", "terminated")


def _declared(plan: CheckPlan) -> tuple[str | None, str | None]:
    code = plan.exit_code
    return (None, None) if code is None else plan.meanings.get(code, (None, None))
