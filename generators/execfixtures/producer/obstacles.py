"""Situations in which the tool must not start, or cannot."""

from functools import partial
from itertools import combinations

from execfixtures.producer.plan import Change, CheckPlan, CheckVariants

SITUATIONS = CheckVariants()


@SITUATIONS.declare("disabled", rule="disabled-is-skip")
def disabled(draft: CheckPlan) -> None:
    """The check is not enabled."""
    draft.enabled = False


@SITUATIONS.declare("capability-absent", rule="lack-is-unsupported")
def capability_absent(draft: CheckPlan) -> None:
    """The last capability that the check needs is absent, though one with a longer name is not."""
    need = f"feature-{draft.rng.token(5)}"
    draft.needs.append(need)
    draft.capabilities.append(f"{need}-next")


@SITUATIONS.declare("network-prohibited", rule="network-is-respected")
def network_prohibited(draft: CheckPlan) -> None:
    """The check needs the network, which is prohibited."""
    draft.needs_network, draft.network = True, "prohibited"


@SITUATIONS.declare("input-missing", rule="inputs-must-exist")
def input_missing(draft: CheckPlan) -> None:
    """The last of the declared inputs does not exist."""
    draft.absent_inputs.append(f"{draft.rng.token()}.txt")


@SITUATIONS.declare("executable-missing", rule="failed-launch-is-named")
def executable_missing(draft: CheckPlan) -> None:
    """The program does not exist."""
    draft.launch_fault = "executable-missing"


@SITUATIONS.declare("spawn-denied", rule="failed-launch-is-named")
def spawn_denied(draft: CheckPlan) -> None:
    """The program is a file that nobody may execute."""
    draft.launch_fault = "spawn-denied"


@SITUATIONS.declare("spawn-failed", rule="failed-launch-is-named")
def spawn_failed(draft: CheckPlan) -> None:
    """The system refuses the launch, because an argument is too long."""
    draft.launch_fault = "spawn-failed"


@SITUATIONS.declare("stays-unlaunched", rule="launched-as-asked")
def stays_unlaunched(draft: CheckPlan) -> None:
    """A tool that would pass needs a prohibited network, so it must not even start."""
    network_prohibited(draft)
    draft.version = None


def _both(first: Change, second: Change, draft: CheckPlan) -> None:
    first(draft)
    second(draft)


_IN_ORDER = SITUATIONS[:5]
for _first, _second in combinations(_IN_ORDER, 2):
    SITUATIONS.add(
        f"{_first.name}-before-{_second.name}",
        _first.rule,
        f"{_first.description} That decides, although {_second.name} applies as well.",
        partial(_both, _first.change, _second.change),
    )


def _by_relative_path(change: Change, draft: CheckPlan) -> None:
    change(draft)
    draft.relative_command = True


for _fault in SITUATIONS[4:6]:
    SITUATIONS.add(
        f"{_fault.name}-by-relative-path",
        _fault.rule,
        f"{_fault.description} Its path is relative to the check's folder.",
        partial(_by_relative_path, _fault.change),
    )
