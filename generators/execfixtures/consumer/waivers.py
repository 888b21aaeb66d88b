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
from execfixtures.dice import Dice
from execfixtures.records import record, subject_id
from execfixtures.situations import KINDS, NOT_REAL, TYPICAL


def _waived(dice: Dice, days_left: int) -> Scenario:
    today = day_in(dice, PAST_YEAR if days_left >= 0 else FUTURE_YEAR)
    expires = days_after(today, days_left)
    records = [
        *(record(dice, kind=kind) for kind in KINDS),
        *(record(dice, name, required=False) for name in TYPICAL.values()),
        *(record(dice, artifact=artifact, required=False) for artifact in NOT_REAL),
        record(dice) | {"assumptions": ["weak fairness"]},
    ]
    claims = [claim_on(dice, [evidence], expires) for evidence in records]
    claims += [claim(dice, subject_id(dice), expires=expires), claim(dice, subject_id(dice))]
    return scenario_for(records, claims=claims, today=today)


for label, days in {"next-year": 366, "today": 0, "yesterday": -1, "last-year": -366}.items():
    rule, effect = (
        ("waiver-replaces-unresolved", "only unresolved")
        if days >= 0
        else ("waiver-expires", "nothing")
    )
    text = f"A waiver whose last day is {label.replace('-', ' ')} replaces {effect}."
    add(f"claims/waiver/{label}", rule, text, _waived, ("claims",), days_left=days)


def _waived_blocker(dice: Dice, traits: Json) -> Scenario:
    blocker, today = record(dice, **traits), day_in(dice, FUTURE_YEAR)
    claims = [claim_on(dice, [blocker], days_after(today, 30))]
    return scenario_for(among_passes(dice, blocker), claims=claims, today=today)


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
