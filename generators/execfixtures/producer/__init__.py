"""The producer's cases: every situation, required and optional, with traits spread over them."""

from collections import Counter
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

from execfixtures.case import Cases, Scenario
from execfixtures.producer import endings, facts, obstacles, oracle, reports
from execfixtures.producer.plan import TRAITS, CheckPlan, CheckVariant, passing_plan
from execfixtures.producer.scenario import scenario_of
from execfixtures.seeded_random import SeededRandom

_WITHOUT_REPORT = [*endings.SITUATIONS, *obstacles.SITUATIONS, *facts.SITUATIONS]
# Each takes a second or more, and has an outcome that other situations reach both ways.
_SLOW = ("deadline-ignored", "leaves-a-deaf-child", "takes-a-while", "output-stays-open")
_PLAIN = {trait: options[0] for trait, options in TRAITS.items()}


def _draft(
    situation: CheckVariant, required: bool, traits: Mapping[str, Any], rng: SeededRandom
) -> CheckPlan:
    draft = passing_plan(rng, required, traits)
    situation.change(draft)
    return draft


def _build(
    situation: CheckVariant, required: bool, traits: Mapping[str, Any], rng: SeededRandom
) -> Scenario:
    return scenario_of(_draft(situation, required, traits, rng))


def _rarest_traits(met: Counter[Hashable], conditions: list[Hashable]) -> dict[str, Any]:
    """The traits that have met these conditions least often, the first condition counting most.

    A lie that is told only for one reason or outcome, and one trait, then still meets a case.
    """
    traits: dict[str, Any] = {}
    for trait, options in TRAITS.items():
        chosen = min(options, key=lambda option: [met[c, trait, option] for c in conditions])
        met.update((condition, trait, chosen) for condition in conditions)
        traits[trait] = chosen
        conditions = [*conditions, (trait, chosen)]
    return traits


def _cases() -> Cases:
    cases = Cases("producer")
    # Counted apart, so that a producer which reads no report meets the whole spread too.
    for situations, needs in ((_WITHOUT_REPORT, ()), (reports.SITUATIONS, ("junit",))):
        met: Counter[Hashable] = Counter()
        for situation in situations:
            row = oracle.row_of_run(_draft(situation, True, _PLAIN, SeededRandom(0, "")))
            outcome, reason = (row.outcome, row.reason) if row else ("report", "report")
            for required in (True,) if situation.name in _SLOW else (True, False):
                conditions: list[Hashable] = [(outcome, reason), outcome, (outcome, required)]
                build = partial(_build, situation, required, _rarest_traits(met, conditions))
                name = f"{situation.name}/{'required' if required else 'optional'}"
                cases.add(name, situation.rule, situation.description, build, needs)
    return cases


CASES = _cases()


def explore(rng: SeededRandom, offered: frozenset[str]) -> Scenario:
    """Several situations at once, on a check with any traits."""
    traits = {trait: rng.pick(options) for trait, options in TRAITS.items()}
    draft = passing_plan(rng, not rng.flip(), traits)
    groups = [endings.SITUATIONS, facts.SITUATIONS, facts.SITUATIONS]
    if "junit" in offered and rng.flip():
        groups.insert(0, reports.SITUATIONS)
    for group in groups:
        if rng.flip():
            rng.pick(group).change(draft)
    if rng.number(0, 4) == 4:
        rng.pick(obstacles.SITUATIONS).change(draft)
    if oracle.is_left_open(draft):
        draft.report = None
    return scenario_of(draft)
