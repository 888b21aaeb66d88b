"""Any request whose answer the contract settles."""

from execfixtures.case import Json, Scenario
from execfixtures.consumer.model import scenario_for
from execfixtures.consumer.parts import NAMES, claim, days_after, for_revision, toleration
from execfixtures.records import ASSUMPTION, any_record, record, several
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import NOT_PASSING, PRESETS

_SUBJECTS = ("unit/a", "unit/b", "unit/b[1]", "lint", *NAMES.values())
_PATTERNS = (*_SUBJECTS, "unit/*", "*b*")
_TODAY = "2025-06-15"


def explore(rng: SeededRandom, offered: frozenset[str]) -> Scenario:
    records = several(rng, 8, lambda: any_record(rng, rng.pick(_SUBJECTS)))
    records += several(rng, min(2, len(records)), lambda: rng.pick(records))
    expected = list(dict.fromkeys(several(rng, 2, lambda: rng.pick(_SUBJECTS))))
    claims = several(rng, 4, lambda: _claim(rng)) if "claims" in offered else []
    policy = _policy(rng) if "policy" in offered and rng.flip() else None
    revision = rng.token(40) if "revision" in offered and rng.flip() else None
    # The contract leaves open whether an optional pass is the one that a policy still needs, and
    # what an optional or tolerated record for another revision does. So neither is asked.
    if policy:
        records.append(record(rng, subject="smoke", observed=False))
    if revision:
        stale = several(rng, 1, lambda: record(rng, subject="smoke", observed=rng.flip()))
        records = for_revision(records, revision) + stale
    return scenario_for(
        records, expected=expected, claims=claims, revision=revision, policy=policy, today=_TODAY
    )


def _claim(rng: SeededRandom) -> Json:
    evidence = [rng.pick(_PATTERNS), *several(rng, 2, lambda: rng.pick(_PATTERNS))]
    return claim(rng, *evidence, accepts=rng.pick(([], [ASSUMPTION])), expires=_expiry(rng))


def _policy(rng: SeededRandom) -> Json:
    return {
        "tolerate": several(rng, 4, lambda: _toleration(rng)),
        "optional": several(rng, 2, lambda: rng.pick(_PATTERNS)),
        "minimum": several(
            rng, 1, lambda: {"subject": rng.pick(_PATTERNS), "passes": rng.number(1, 2)}
        ),
    }


def _toleration(rng: SeededRandom) -> Json:
    preset = PRESETS[rng.pick(NOT_PASSING)]
    # Whether an entry without a reason covers a damaged source is the gate's own choice.
    names_reason = rng.flip() or preset.outcome == "unresolved"
    return toleration(
        preset.outcome,
        subject=rng.pick((None, None, *_PATTERNS)),
        message=rng.pick((None, None, preset.message, "*the*", "*")),
        reasonCode=preset.reason if names_reason else None,
        expires=_expiry(rng),
    )


def _expiry(rng: SeededRandom) -> str | None:
    return days_after(_TODAY, rng.pick((1, 0, -1))) if rng.flip() else None
