"""What a waiver changes, and what it does not."""

from execfixtures.case import Json, Scenario
from execfixtures.consumer.model import scenario_for
from execfixtures.consumer.parts import (
    BLOCKERS,
    FUTURE_YEAR,
    PAST_YEAR,
    add,
    among_passes,
    claim,
    claim_on,
    day_in,
    days_after,
)
from execfixtures.records import record, subject_id
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import KINDS, NOT_REAL, TYPICAL


def _waived(rng: SeededRandom, days_left: int) -> Scenario:
    today = day_in(rng, PAST_YEAR if days_left >= 0 else FUTURE_YEAR)
    expires = days_after(today, days_left)
    records = [
        *(record(rng, kind=kind) for kind in KINDS),
        *(record(rng, name, required=False) for name in TYPICAL.values()),
        *(record(rng, artifact=artifact, required=False) for artifact in NOT_REAL),
        record(rng) | {"assumptions": ["weak fairness"]},
    ]
    claims = [claim_on(rng, [evidence], expires) for evidence in records]
    claims += [claim(rng, subject_id(rng), expires=expires), claim(rng, subject_id(rng))]
    return scenario_for(records, claims=claims, today=today)


for label, days in {"next-year": 366, "today": 0, "yesterday": -1, "last-year": -366}.items():
    rule, effect = (
        ("waiver-replaces-unresolved", "only unresolved")
        if days >= 0
        else ("waiver-expires", "nothing")
    )
    text = f"A waiver whose last day is {label.replace('-', ' ')} replaces {effect}."
    add(f"claims/waiver/{label}", rule, text, _waived, ("claims",), days_left=days)


def _waived_blocker(rng: SeededRandom, traits: Json) -> Scenario:
    blocker, today = record(rng, **traits), day_in(rng, FUTURE_YEAR)
    claims = [claim_on(rng, [blocker], days_after(today, 30))]
    return scenario_for(among_passes(rng, blocker), claims=claims, today=today)


for label, traits in BLOCKERS.items():
    text = f"A {label} blocks although the claim that rests on it is waived."
    add(
        f"claims/waiver/blocked-by-{label}",
        "waiver-satisfies-nothing",
        text,
        _waived_blocker,
        ("claims",),
        traits=traits,
    )
