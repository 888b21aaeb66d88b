"""The verdict under a policy that tolerates retries."""

from execfixtures.case import Json, Scenario
from execfixtures.consumer.model import scenario_for
from execfixtures.consumer.parts import (
    add,
    among_passes,
    attempts,
)
from execfixtures.dice import Dice


def _retried(dice: Dice, all_traits: list[Json], flaky: bool = True) -> Scenario:
    return scenario_for(among_passes(dice, *attempts(dice, *all_traits)), policy={"flaky": flaky})


_FAIL: Json = {"situation": "assertion-failure"}
_APPLIES, _NO_LATER_PASS = "policy-applies", "flaky-needs-later-pass"
_RETRIES: dict[str, tuple[str, list[Json]]] = {
    "fail-then-pass": (_APPLIES, [_FAIL, {}]),
    "fail-twice-then-pass": (_APPLIES, [_FAIL, _FAIL, {}]),
    "fail-only": (_NO_LATER_PASS, [_FAIL]),
    "fail-twice": (_NO_LATER_PASS, [_FAIL, _FAIL]),
    "pass-then-fail": (_NO_LATER_PASS, [{}, _FAIL]),
    "fail-pass-fail": (_NO_LATER_PASS, [_FAIL, {}, _FAIL]),
    "fail-then-synthetic-pass": (
        _NO_LATER_PASS,
        [_FAIL, {"artifact": "synthetic", "required": False}],
    ),
    "skip-then-pass": (_NO_LATER_PASS, [{"situation": "declined"}, {}]),
}
for label, (rule, all_traits) in _RETRIES.items():
    text = f"With flaky, {label.replace('-', ' ')} {'satisfies' if rule == _APPLIES else 'blocks'}."
    add(f"policy/flaky/{label}", rule, text, _retried, ("policy",), all_traits=all_traits)
add(
    "policy/flaky/off",
    "pass-cancels-nothing",
    "Without flaky, a later pass excuses nothing.",
    _retried,
    ("policy",),
    all_traits=[_FAIL, {}],
    flaky=False,
)
