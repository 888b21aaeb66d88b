"""Variants in which a tool exits, dies, times out, is cancelled or never starts."""

from functools import partial
from itertools import combinations

from execfixtures.producer.oracle import CRASH_SIGNALS, DECLARABLE_REASONS
from execfixtures.producer.plan import Change, CheckPlan, CheckVariants, Step, ToolEnding

ENDINGS = CheckVariants()
OBSTACLES = CheckVariants()
LINGER: Step = ["linger"]
IGNORE: Step = ["sleep", 0]

_LATE = ToolEnding(LINGER, deadline=True)
_CANCELLED = ToolEnding(LINGER, cancel_after=("ready",))


@ENDINGS.declare("exit-zero", rule="exit-zero-is-assumed")
def exit_zero(plan: CheckPlan) -> None:
    """The tool exits 0, and nothing is declared about that code."""
    plan.exits(0)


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
    ENDINGS.add(
        f"exit-{_code}-undeclared",
        "other-exit-is-unresolved",
        f"The tool exits {_code}, which is not declared and only looks like {_lookalike}.",
        partial(CheckPlan.exits, code=_code),
    )

for _status, _reasons in DECLARABLE_REASONS.items():
    ENDINGS.add(
        f"exit-declared-{_status}",
        "declared-exit-decides",
        f"The tool exits with a code that is declared as {_status}, without a reason.",
        partial(CheckPlan.exits, status=_status),
    )
    ENDINGS.add(
        f"exit-zero-declared-{_status}",
        "declared-exit-decides",
        f"The tool exits 0, which is declared as {_status} / {_reasons[-1]}.",
        partial(CheckPlan.exits, code=0, status=_status, reason=_reasons[-1]),
    )
    for _reason in _reasons[1:]:
        ENDINGS.add(
            f"exit-declared-{_reason}",
            "declared-exit-decides",
            f"The tool exits with a code that is declared as {_status} / {_reason}.",
            partial(CheckPlan.exits, status=_status, reason=_reason),
        )


def _dies(signal: str, plan: CheckPlan) -> None:
    plan.ending = ToolEnding(["die", signal])
    # What a shell would make of the signal has a meaning, which does not apply.
    if plan.meanings:
        plan.meanings |= dict.fromkeys(range(129, 144), ("fail", None))


for _signal in (*CRASH_SIGNALS, "SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGPIPE", "SIGXCPU"):
    ENDINGS.add(
        f"dies-by-{_signal.lower()}",
        "crash-is-tool-error" if _signal in CRASH_SIGNALS else "other-signal-is-terminated",
        f"The tool dies by {_signal}, which the producer did not send.",
        partial(_dies, _signal),
    )


def _lingers(ending: ToolEnding, plan: CheckPlan) -> None:
    plan.ending = ending
    if ending.on_term == ["exit", 1]:
        plan.meanings[1] = ("fail", None)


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
    ENDINGS.add(_name, _rule, _description, partial(_lingers, _ending))


@ENDINGS.declare("deadline-with-child", rule="group-ends-with-tool")
def deadline_with_child(plan: CheckPlan) -> None:
    """The tool and a child of it hang past the deadline."""
    plan.steps.append(["fork", "child"])
    plan.ending = _LATE


@ENDINGS.declare("cancelled-with-child", rule="group-ends-with-tool")
def cancelled_with_child(plan: CheckPlan) -> None:
    """The producer is told to stop while the tool and a child of it run."""
    plan.steps.append(["fork", "child"])
    plan.ending = _CANCELLED


@OBSTACLES.declare("disabled", rule="disabled-is-skip")
def disabled(plan: CheckPlan) -> None:
    """The check is not enabled."""
    plan.enabled = False


@OBSTACLES.declare("capability-absent", rule="lack-is-unsupported")
def capability_absent(plan: CheckPlan) -> None:
    """The last capability that the check needs is absent, though one with a longer name is not."""
    need = f"feature-{plan.rng.token(5)}"
    plan.needs.append(need)
    plan.capabilities.append(f"{need}-next")


@OBSTACLES.declare("network-prohibited", rule="network-is-respected")
def network_prohibited(plan: CheckPlan) -> None:
    """The check needs the network, which is prohibited."""
    plan.needs_network, plan.network = True, "prohibited"


@OBSTACLES.declare("input-missing", rule="inputs-must-exist")
def input_missing(plan: CheckPlan) -> None:
    """The last of the declared inputs does not exist."""
    plan.absent_inputs.append(f"{plan.rng.token()}.txt")


@OBSTACLES.declare("executable-missing", rule="failed-launch-is-named")
def executable_missing(plan: CheckPlan) -> None:
    """The program does not exist."""
    plan.launch_fault = "executable-missing"


@OBSTACLES.declare("spawn-denied", rule="failed-launch-is-named")
def spawn_denied(plan: CheckPlan) -> None:
    """The program is a file that nobody may execute."""
    plan.launch_fault = "spawn-denied"


@OBSTACLES.declare("spawn-failed", rule="failed-launch-is-named")
def spawn_failed(plan: CheckPlan) -> None:
    """The system refuses the launch, because an argument is too long."""
    plan.launch_fault = "spawn-failed"


@OBSTACLES.declare("stays-unlaunched", rule="launched-as-asked")
def stays_unlaunched(plan: CheckPlan) -> None:
    """A tool that would pass needs a prohibited network, so it must not even start."""
    network_prohibited(plan)
    plan.version = None


def _both(first: Change, second: Change, plan: CheckPlan) -> None:
    first(plan)
    second(plan)


# The first five are declared in the order in which they decide.
for _first, _second in combinations(OBSTACLES[:5], 2):
    OBSTACLES.add(
        f"{_first.name}-before-{_second.name}",
        _first.rule,
        f"{_first.description} That decides, although {_second.name} applies as well.",
        partial(_both, _first.change, _second.change),
    )


def _by_relative_path(change: Change, plan: CheckPlan) -> None:
    change(plan)
    plan.relative_command = True


for _fault in OBSTACLES[4:6]:
    OBSTACLES.add(
        f"{_fault.name}-by-relative-path",
        _fault.rule,
        f"{_fault.description} Its path is relative to the check's folder.",
        partial(_by_relative_path, _fault.change),
    )
