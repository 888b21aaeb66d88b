"""The contract's tables, written a second time so that no expectation comes from execmatrix."""

from itertools import starmap
from typing import NamedTuple

STATUSES = ("pass", "fail", "skip", "unsupported", "timeout", "tool-error")
CANDIDATES = (*STATUSES, "invocation-error")
OUTCOMES = (*CANDIDATES, "unresolved")
STAGES = ("planned", "attempted", "launched", "checked")
KINDS = (
    "test", "conformance", "model-check", "proof", "security", "benchmark", "runtime-control",
    "other",
)  # fmt: skip
NOT_REAL = ("synthetic", "test-only")
ARTIFACT_STATUSES = ("real", *NOT_REAL)
PROCESS_FACTS = ("startedAt", "completedAt", "durationMs", "exitCode", "signal", "outputDigest")


class Preset(NamedTuple):
    """A named outcome from which records are built. `ending` is its usual exit code or signal."""

    name: str
    outcome: str
    reason: str
    stage: str | None
    ran: bool | None
    ending: int | str | None
    message: str
    candidates: tuple[str, ...] = ()

    @property
    def has_process(self) -> bool:
        return self.stage not in ("planned", "attempted")


_ALL = tuple(sorted(CANDIDATES))
_ERROR = "invocation-error"

# fmt: off
PRESETS = {preset.name: preset for preset in starmap(Preset, (
    ("pass", "pass", "check-passed", "checked", True, 0, "all assertions held"),
    ("failure-without-cause", "fail", "check-failed", "checked", True, 1,
     "exit code 1 is declared as a failure"),
    ("assertion-failure", "fail", "assertion-failed", "checked", True, 1,
     "assert total == 42, but total is 41"),
    ("counterexample", "fail", "counterexample-found", "checked", True, 0,
     "the invariant breaks after 7 steps"),
    ("findings", "fail", "findings-reported", "checked", True, 1, "2 findings of high severity"),
    ("threshold-exceeded", "fail", "threshold-exceeded", "checked", True, 0,
     "the mean of 310 ms is above 250 ms"),
    ("disabled", "skip", "disabled", "planned", False, None, "the check is switched off"),
    ("declined", "skip", "declined", "launched", False, 0, "runs on Windows only"),
    ("no-checks", "skip", "no-checks", "launched", False, 5, "no test was selected"),
    ("missing-capability", "unsupported", "capability-unavailable", "planned", False, None,
     "this machine has no GPU"),
    ("unsupported-after-launch", "unsupported", "capability-unavailable", "launched", False, 69,
     "the solver lacks the theory of strings"),
    ("timeout-after-launch", "timeout", "deadline-exceeded", "launched", True, "SIGKILL",
     "still running at the deadline"),
    ("process-error", "tool-error", "process-error", "launched", True, 3,
     "the runner reported an internal error"),
    ("crash", "tool-error", "crashed", "launched", True, "SIGSEGV", "segmentation fault"),
    ("setup-error", "tool-error", "setup-error", "launched", True, 1,
     "the database fixture raised an error"),
    ("malformed-output", "tool-error", "malformed-output", "launched", True, 0,
     "the promised report is not well-formed"),
    ("resource-exhausted", "tool-error", "resource-exhausted", "launched", True, 101,
     "the tool ran out of memory"),
    ("missing-tool", _ERROR, "executable-missing", "attempted", False, None,
     "the program is not on the PATH"),
    ("denied-spawn", _ERROR, "spawn-denied", "attempted", False, None,
     "the program is not executable"),
    ("failed-spawn", _ERROR, "spawn-failed", "attempted", False, None,
     "the argument list is too long"),
    ("prohibited-network", _ERROR, "network-prohibited", "planned", False, None,
     "the check needs the network, which is prohibited"),
    ("missing-input", _ERROR, "input-missing", "planned", False, None,
     "a declared input does not exist"),
    ("not-reached", _ERROR, "not-reached", "planned", False, None, "the run ended first"),
    ("cancellation-before-launch", _ERROR, "cancelled", "planned", False, None,
     "told to stop before the launch"),
    ("cancellation", _ERROR, "cancelled", "launched", True, "SIGTERM", "told to stop"),
    ("unexplained-signal", _ERROR, "terminated", "launched", True, "SIGKILL",
     "ended by a signal with no known cause"),
    ("ambiguous-value", "unresolved", "ambiguous-value", "launched", True, 2,
     "exit code 2 has no declared meaning", ("fail", "tool-error")),
    ("unknown-value", "unresolved", "unknown-value", None, None, None,
     "the source uses a word that its format does not have", _ALL),
    ("contradictory", "unresolved", "contradictory", "checked", True, 1,
     "the entry has two different verdicts", ("fail", "pass")),
    ("inconclusive", "unresolved", "inconclusive", "launched", True, 0,
     "the solver gave up", ("timeout", "tool-error", "unsupported")),
    ("expected-failure", "unresolved", "expected-failure", None, None, None,
     "marked as a known failure", ("fail", "skip", "tool-error")),
    ("incomplete", "unresolved", "incomplete", None, None, None,
     "the report ends in the middle of an entry", _ALL),
    ("unreadable-source", "unresolved", "unreadable-source", None, None, None,
     "the file is in no known format", _ALL),
    ("ambiguous-before-launch", "unresolved", "ambiguous-value", "planned", False, None,
     "the source says only that the step did not run", (_ERROR, "skip", "unsupported")),
))}
# fmt: on

NOT_PASSING = [name for name in PRESETS if name != "pass"]
# The first preset with each outcome.
TYPICAL = {
    outcome: next(name for name, preset in PRESETS.items() if preset.outcome == outcome)
    for outcome in OUTCOMES
}
