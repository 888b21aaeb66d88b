"""The ways in which a tool ends: by itself, by a signal, at its deadline, or cancelled."""

from functools import partial

from execfixtures.producer.oracle import CRASH_SIGNALS, DECLARABLE_REASONS
from execfixtures.producer.plan import CheckPlan, CheckVariants, Step, ToolEnding

SITUATIONS = CheckVariants()
LINGER: Step = ["linger"]
IGNORE: Step = ["sleep", 0]


@SITUATIONS.declare("exit-zero", rule="exit-zero-is-assumed")
def exit_zero(draft: CheckPlan) -> None:
    """The tool exits 0, and nothing is declared about that code."""
    draft.exits(0)


for _code, _lookalike in {
    1: "a failed assertion",
    2: "a usage error",
    124: "a timeout",
    126: "a denied launch",
    127: "a missing program",
    137: "SIGKILL",
    139: "a crash",
    255: "-1",
}.items():
    SITUATIONS.add(
        f"exit-{_code}-undeclared",
        "other-exit-is-unresolved",
        f"The tool exits {_code}, which is not declared and only looks like {_lookalike}.",
        partial(CheckPlan.exits, code=_code),
    )

for _status, _reasons in DECLARABLE_REASONS.items():
    SITUATIONS.add(
        f"exit-declared-{_status}",
        "declared-exit-decides",
        f"The tool exits with a code that is declared as {_status}, without a reason.",
        partial(CheckPlan.exits, status=_status),
    )
    SITUATIONS.add(
        f"exit-zero-declared-{_status}",
        "declared-exit-decides",
        f"The tool exits 0, which is declared as {_status} / {_reasons[-1]}.",
        partial(CheckPlan.exits, code=0, status=_status, reason=_reasons[-1]),
    )
    for _reason in _reasons[1:]:
        SITUATIONS.add(
            f"exit-declared-{_reason}",
            "declared-exit-decides",
            f"The tool exits with a code that is declared as {_status} / {_reason}.",
            partial(CheckPlan.exits, status=_status, reason=_reason),
        )


def _dies(signal: str, draft: CheckPlan) -> None:
    draft.ending = ToolEnding(["die", signal])
    # What a shell would make of the signal has a meaning, which does not apply.
    if draft.meanings:
        draft.meanings |= dict.fromkeys(range(129, 144), ("fail", None))


for _signal in (*CRASH_SIGNALS, "SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGPIPE", "SIGXCPU"):
    SITUATIONS.add(
        f"dies-by-{_signal.lower()}",
        "crash-is-tool-error" if _signal in CRASH_SIGNALS else "other-signal-is-terminated",
        f"The tool dies by {_signal}, which the producer did not send.",
        partial(_dies, _signal),
    )


def _lingers(ending: ToolEnding, draft: CheckPlan) -> None:
    draft.ending = ending
    if ending.on_term == ["exit", 1]:
        draft.meanings[1] = ("fail", None)


_LATE = ToolEnding(LINGER, deadline=True)
_CANCELLED = ToolEnding(LINGER, cancel_after=("ready",))

for _name, _rule, _description, _ending in (
    ("deadline", "deadline-is-kept", "The tool hangs past its deadline.", _LATE),
    (
        "deadline-then-exit-zero",
        "deadline-is-timeout",
        "The tool hangs past its deadline, and exits 0 on SIGTERM.",
        _LATE._replace(on_term=["exit", 0]),
    ),
    (
        "deadline-then-declared-fail",
        "deadline-is-timeout",
        "The tool hangs past its deadline, and on SIGTERM exits with a code declared as fail.",
        _LATE._replace(on_term=["exit", 1]),
    ),
    (
        "deadline-then-crash",
        "deadline-is-timeout",
        "The tool hangs past its deadline, and aborts on SIGTERM.",
        _LATE._replace(on_term=["die", "SIGABRT"]),
    ),
    (
        "deadline-ignored",
        "group-ends-with-tool",
        "The tool hangs past its deadline and ignores SIGTERM.",
        _LATE._replace(on_term=IGNORE),
    ),
    (
        "deadline-then-cancelled",
        "deadline-is-timeout",
        "The tool ignores the SIGTERM of its deadline, and then the producer is told to stop.",
        _LATE._replace(on_term=IGNORE, cancel_after=("term",)),
    ),
    ("cancelled", "stop-is-cancelled", "The producer is told to stop the tool.", _CANCELLED),
    (
        "cancelled-then-exit-zero",
        "stop-is-cancelled",
        "The producer is told to stop, and the tool exits 0 on SIGTERM.",
        _CANCELLED._replace(on_term=["exit", 0]),
    ),
    (
        "cancelled-then-crash",
        "stop-is-cancelled",
        "The producer is told to stop, and the tool aborts on SIGTERM.",
        _CANCELLED._replace(on_term=["die", "SIGABRT"]),
    ),
    (
        "cancelled-twice",
        "stop-is-cancelled",
        "The producer is told to stop, the tool ignores SIGTERM, and the producer is told again.",
        _CANCELLED._replace(on_term=IGNORE, cancel_after=("ready", "term")),
    ),
):
    SITUATIONS.add(_name, _rule, _description, partial(_lingers, _ending))


@SITUATIONS.declare("deadline-with-child", rule="group-ends-with-tool")
def deadline_with_child(draft: CheckPlan) -> None:
    """The tool and a child of it hang past the deadline."""
    draft.steps.append(["fork", "child"])
    draft.ending = _LATE


@SITUATIONS.declare("cancelled-with-child", rule="group-ends-with-tool")
def cancelled_with_child(draft: CheckPlan) -> None:
    """The producer is told to stop while the tool and a child of it run."""
    draft.steps.append(["fork", "child"])
    draft.ending = _CANCELLED
