"""Any request whose answer the contract settles."""

from execfixtures.case import Json, Scenario
from execfixtures.consumer.model import scenario_for
from execfixtures.consumer.parts import NAMES, claim, days_after, for_revision, toleration
from execfixtures.dice import Dice
from execfixtures.records import ASSUMPTION, any_record, record, several
from execfixtures.situations import NOT_PASSING, SITUATIONS

_SUBJECTS = ("unit/a", "unit/b", "unit/b[1]", "lint", *NAMES.values())
_PATTERNS = (*_SUBJECTS, "unit/*", "*b*")
_TODAY = "2025-06-15"


def explore(dice: Dice, offered: frozenset[str]) -> Scenario:
    records = several(dice, 8, lambda: any_record(dice, dice.pick(_SUBJECTS)))
    records += several(dice, min(2, len(records)), lambda: dice.pick(records))
    expected = list(dict.fromkeys(several(dice, 2, lambda: dice.pick(_SUBJECTS))))
    claims = several(dice, 4, lambda: _claim(dice)) if "claims" in offered else []
    policy = _policy(dice) if "policy" in offered and dice.flip() else None
    revision = dice.token(40) if "revision" in offered and dice.flip() else None
    # The contract leaves open whether an optional pass is the one that a policy still needs, and
    # what an optional or tolerated record for another revision does. So neither is asked.
    if policy:
        records.append(record(dice, subject="smoke", observed=False))
    if revision:
        stale = several(dice, 1, lambda: record(dice, subject="smoke", observed=dice.flip()))
        records = for_revision(records, revision) + stale
    return scenario_for(
        records, expected=expected, claims=claims, revision=revision, policy=policy, today=_TODAY
    )


def _claim(dice: Dice) -> Json:
    evidence = [dice.pick(_PATTERNS), *several(dice, 2, lambda: dice.pick(_PATTERNS))]
    return claim(dice, *evidence, accepts=dice.pick(([], [ASSUMPTION])), expires=_expiry(dice))


def _policy(dice: Dice) -> Json:
    return {
        "tolerate": several(dice, 4, lambda: _toleration(dice)),
        "optional": several(dice, 2, lambda: dice.pick(_PATTERNS)),
        "minimum": several(
            dice, 1, lambda: {"subject": dice.pick(_PATTERNS), "passes": dice.number(1, 2)}
        ),
    }


def _toleration(dice: Dice) -> Json:
    situation = SITUATIONS[dice.pick(NOT_PASSING)]
    # Whether an entry without a reason covers a damaged source is the gate's own choice.
    names_reason = dice.flip() or situation.outcome == "unresolved"
    return toleration(
        situation.outcome,
        subject=dice.pick((None, None, *_PATTERNS)),
        message=dice.pick((None, None, situation.message, "*the*", "*")),
        reasonCode=situation.reason if names_reason else None,
        expires=_expiry(dice),
    )


def _expiry(dice: Dice) -> str | None:
    return days_after(_TODAY, dice.pick((1, 0, -1))) if dice.flip() else None
