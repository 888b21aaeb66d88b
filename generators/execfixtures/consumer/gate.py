"""The verdict without a policy. A blocked case has one blocker, so nothing else covers for it."""

from itertools import product

from execfixtures.case import Json, Scenario
from execfixtures.consumer.model import scenario_for
from execfixtures.consumer.parts import (
    BLOCKERS,
    CASES,
    LONG_RUN,
    NAMES,
    add,
    among_passes,
    assorted,
    attempts,
    unusual_passes_of,
)
from execfixtures.records import edited, nth, record, subject_id
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import KINDS, NOT_PASSING, NOT_REAL, PRESETS, TYPICAL

_FACTS = {"with-facts": True, "without-facts": False}


def _one(rng: SeededRandom, traits: Json, place: int = 1, changes: Json | None = None) -> Scenario:
    odd = edited(record(rng, **traits), changes or {})
    return scenario_for(among_passes(rng, odd, place=place))


def _alone(rng: SeededRandom, traits: Json) -> Scenario:
    return scenario_for([record(rng, **traits)])


def _rule_against(traits: Json) -> str:
    return (
        "only-real-satisfies" if traits.get("preset", "pass") == "pass" else "only-pass-satisfies"
    )


def _blocks(
    name: str, description: str, turn: int, changes: Json | None = None, **traits: object
) -> None:
    rule = _rule_against(traits)
    add(f"blocks/{name}", rule, description, _one, traits=traits, place=turn % 3, changes=changes)


for kind, (facts, observed) in product(KINDS, _FACTS.items()):
    text = f"One real pass of the kind {kind} is enough."
    add(
        f"opens/{kind}/{facts}",
        "gate-opens",
        text,
        _alone,
        traits={"kind": kind, "observed": observed},
    )

for turn, (name, (facts, observed)) in enumerate(product(NOT_PASSING, _FACTS.items())):
    text = f"A required {PRESETS[name].outcome} / {PRESETS[name].reason} blocks."
    _blocks(f"{name}/{facts}", text, turn, preset=name, observed=observed)

for turn, (name, artifact) in enumerate(product(NOT_PASSING, NOT_REAL)):
    text = f"A record with the reason {PRESETS[name].reason} blocks although it is {artifact}."
    _blocks(
        f"{name}/{artifact}",
        text,
        turn,
        preset=name,
        artifact=artifact,
        kind=nth(KINDS, turn),
        observed=turn % 3 == 0,
    )

for turn, ((label, traits), kind) in enumerate(product(BLOCKERS.items(), KINDS)):
    text = f"A required {label} of the kind {kind} blocks."
    _blocks(f"kind/{kind}/{label}", text, turn, **traits, kind=kind, observed=turn % 2 == 0)

for turn, (label, traits) in enumerate(BLOCKERS.items()):
    text = f"A {label} blocks under a non-ASCII name too."
    _blocks(f"name/non-ascii-{label}", text, turn, **traits, subject=f"größe/{turn}")

for turn, (label, name) in enumerate(NAMES.items()):
    text = f"A subject with a {label} name blocks like any other."
    _blocks(f"name/{label}", text, turn, preset=nth(NOT_PASSING, 5 * turn), subject=name)

# Facts that tempt a gate to overrule the outcome.
_MISLEADING: dict[str, tuple[str, Json]] = {
    "timeout-that-exits-0": ("timeout-after-launch", {"signal": None, "exitCode": 0}),
    "failure-without-duration": ("assertion-failure", {"durationMs": 0}),
    "failure-at-first-hand": ("assertion-failure", {"origin": None}),
    "failure-called-passed": ("assertion-failure", {"origin.value": "passed"}),
    "failure-called-flaky": ("assertion-failure", {"reason.message": "flaky, passed on retry"}),
    "failure-configured-away": ("findings", {"configuration": {"allowFailure": True}}),
    "pass-or-skip": ("ambiguous-value", {"candidates": ["pass", "skip"], "exitCode": 0}),
}
for turn, (label, (name, changes)) in enumerate(_MISLEADING.items()):
    _blocks(
        label,
        "Only the outcome counts, whatever else the record says.",
        turn,
        changes,
        preset=name,
    )

for label, traits in BLOCKERS.items():
    add(
        f"blocks/alone/{label}",
        _rule_against(traits),
        f"A lone {label} blocks.",
        _alone,
        traits=traits,
    )


@CASES.case("opens/unusual-passes", rule="gate-opens")
def unusual_passes(rng: SeededRandom) -> Scenario:
    """A real pass counts, whatever its name, message, exit code or duration."""
    named = [record(rng, subject=name) for name in NAMES.values()]
    return scenario_for(unusual_passes_of(rng) + named)


@CASES.case("opens/repeated-subject", rule="gate-opens")
def repeated_subject(rng: SeededRandom) -> Scenario:
    """One subject may pass several times."""
    subject = subject_id(rng)
    return scenario_for([record(rng, subject=subject) for _ in range(3)])


def _long_run(rng: SeededRandom, last: str) -> Scenario:
    passes = [record(rng, observed=False) for _ in range(LONG_RUN)]
    return scenario_for([*passes, record(rng, last)])


add("opens/long-run", "gate-opens", "Over a thousand passes satisfy.", _long_run, last="pass")
add(
    "blocks/long-run",
    "only-pass-satisfies",
    "One failure after a thousand passes blocks.",
    _long_run,
    last="assertion-failure",
)


@CASES.case("nothing-required/no-record", rule="needs-required-record")
def no_record(rng: SeededRandom) -> Scenario:
    """An empty input blocks."""
    return scenario_for([])


for label, traits in {"real-pass": {}, "skip": BLOCKERS["skip"]}.items():
    text = f"An optional {label} is not enough."
    add(
        f"nothing-required/{label}",
        "needs-required-record",
        text,
        _alone,
        traits=traits | {"required": False},
    )


def _optional(rng: SeededRandom, all_traits: list[Json]) -> Scenario:
    optional = (record(rng, **traits, required=False) for traits in all_traits)
    return scenario_for([*optional, record(rng, observed=False)])


for name in NOT_PASSING:
    all_traits = [{"preset": name, "observed": observed} for observed in _FACTS.values()]
    all_traits += assorted(name)
    text = f"An optional {PRESETS[name].outcome} / {PRESETS[name].reason} does not block."
    add(f"optional/{name}", "optional-never-blocks", text, _optional, all_traits=all_traits)


@CASES.case("optional/every-sort", rule="optional-never-blocks")
def every_sort_of_optional(rng: SeededRandom) -> Scenario:
    """No optional record blocks, whatever its outcome, kind and artifact status."""
    sorts = product(TYPICAL.values(), KINDS, ("real", *NOT_REAL))
    return _optional(
        rng, [{"preset": s, "kind": k, "artifact": a, "observed": False} for s, k, a in sorts]
    )


def _retried(rng: SeededRandom, all_traits: tuple[Json, ...]) -> Scenario:
    return scenario_for(attempts(rng, *all_traits))


for label, traits in BLOCKERS.items():
    for order, pair in {"later": (traits, {}), "earlier": ({}, traits)}.items():
        text = f"A subject's {order} pass does not cancel its {label}."
        add(
            f"same-subject/{order}-pass/{label}",
            "pass-cancels-nothing",
            text,
            _retried,
            all_traits=pair,
        )
