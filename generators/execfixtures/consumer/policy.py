"""The verdict under a policy."""

from itertools import product

from execfixtures.case import Json, Scenario
from execfixtures.consumer.model import scenario_for
from execfixtures.consumer.parts import (
    CASES,
    FUTURE_YEAR,
    HIDING_CHECKS,
    PAST_YEAR,
    TURNS_OF_THE_CALENDAR,
    add,
    among_passes,
    day_in,
    days_after,
    toleration,
)
from execfixtures.records import edited, record, subject_id
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import KINDS, NOT_PASSING, NOT_REAL, PRESETS, TYPICAL

_NEEDS = ("policy",)
_TOLERABLE = [outcome for outcome in TYPICAL if outcome != "pass"]
_APPLIES, _NOT_NAMED = "policy-applies", "policy-covers-only-named"


def _under(rng: SeededRandom, policy: Json, all_traits: list[Json]) -> Scenario:
    records = (record(rng, **traits) for traits in all_traits)
    return scenario_for(among_passes(rng, *records), policy=policy)


def _case(name: str, rule: str, description: str, policy: Json, *all_traits: Json) -> None:
    add(f"policy/{name}", rule, description, _under, _NEEDS, policy=policy, all_traits=all_traits)


def _tolerating(*entries: Json) -> Json:
    return {"tolerate": list(entries)}


_SKIP: Json = {"preset": "declined"}
_case("empty/passes", "gate-opens", "An empty policy adds no demand.", _tolerating())
_case(
    "empty/skip", "only-pass-satisfies", "An empty policy tolerates nothing.", _tolerating(), _SKIP
)

for outcome in _TOLERABLE:
    names = [n for n in NOT_PASSING if PRESETS[n].outcome == outcome and n not in HIDING_CHECKS]
    sorts: list[Json] = [
        {"preset": n, "observed": seen} for n, seen in product(names, (True, False))
    ]
    sorts += ({"preset": names[0], "kind": kind, "observed": False} for kind in KINDS)
    text = f"A tolerated record of {outcome} does not block, and keeps its outcome."
    _case(f"tolerates/{outcome}", _APPLIES, text, _tolerating(toleration(outcome)), *sorts)
    others = _tolerating(*(toleration(other) for other in _TOLERABLE if other != outcome))
    text = f"Tolerating every other outcome does not cover {outcome}."
    _case(f"other-outcomes/{outcome}", _NOT_NAMED, text, others, {"preset": names[-1]})

for artifact in NOT_REAL:
    text = f"Tolerating every other outcome does not cover a {artifact} pass."
    everything = _tolerating(*map(toleration, _TOLERABLE))
    _case(f"other-outcomes/{artifact}-pass", _NOT_NAMED, text, everything, {"artifact": artifact})

# A pattern, a text, and whether it fits.
_PATTERNS = {
    "whole": ("test_io[a-b]", "test_io[a-b]", True),
    "stars": ("*::test_*[*]", "tests/io.py::test_größe[a/b.c]", True),
    "empty-star": ("test_io*", "test_io", True),
    "prefix": ("test_io", "test_io_errors", False),
    "suffix": ("test_*", "slow/test_io", False),
    "letter-case": ("Test_*", "test_io", False),
    "brackets": ("test_*[ab]", "test_ioa", False),
    "dot": ("*io.py", "test_io_py", False),
    "question-mark": ("*_i?", "test_io", False),
    "regex-specials": ("*(a+b|{2})^$\\d?*", "test_io(a+b|{2})^$\\d? ", True),
    "alternatives": ("test_io|*net", "test_io", False),
    "backslash-before-star": ("C:\\*", "C:\\tests", True),
    "star-over-line-breaks": ("needs*GPU", "needs\r\na\u2028GPU", True),
    "one-of-the-lines": ("needs a GPU", "needs a GPU\n", False),
    "overlapping-ends": ("ab*ba", "aba", False),
    "repeated-end": ("*_io", "test_io_io", True),
    "pieces-out-of-order": ("*net*io*", "test_io_net", False),
    "star-in-the-text": ("test_io", "test_*", False),
    "padded": ("test_io", " test_io ", False),
    "padded-pattern": (" test_io*", "test_io", False),
    "decomposed": ("caf\u00e9*", "cafe\u0301", False),
    "two-stars": ("io/**/*a", "io/a", False),
    "stars-over-folders": ("**.py", ".hidden/../a/.b.py", True),
    "many-stars": ("*a*b*c*", "cbabacb", True),
    "repeated-piece": ("*io*io*", "test_io", False),
    "braces": ("test_{io,net}*", "test_io", False),
    "far-end": ("*needs a GPU", "at main " * 600 + "needs a GPU", True),
    "negation": ("!net*", "io", False),
    "sql-wildcards": ("test_%*", "test-io", False),
    "plus": ("c+*", "cc", False),
    "unbalanced": ("*) [a (*", "b) [a (c", True),
}


def _with_message(rng: SeededRandom, pattern: str, message: str | None) -> Scenario:
    skip = edited(record(rng, **_SKIP), {"reason.message": message})
    policy = _tolerating(toleration("skip", message=pattern))
    return scenario_for(among_passes(rng, skip), policy=policy)


for label, (pattern, name, fits) in _PATTERNS.items():
    rule = _APPLIES if fits else _NOT_NAMED
    text = f"{pattern!r} {'fits' if fits else 'does not fit'} {name[-60:]!r}."
    named = _SKIP | {"subject": name}
    _case(f"subject/{label}", rule, text, _tolerating(toleration("skip", subject=pattern)), named)
    _case(f"optional/{label}", rule, text, {"optional": ["unrelated", pattern, "other*"]}, named)
    add(f"policy/message/{label}", rule, text, _with_message, _NEEDS, pattern=pattern, message=name)
add(
    "policy/message/null",
    _NOT_NAMED,
    "A record without a message has no words to fit.",
    _with_message,
    _NEEDS,
    pattern="*Windows*",
    message=None,
)
add(
    "policy/message/null-and-star",
    _NOT_NAMED,
    "Even * does not fit a record without a message.",
    _with_message,
    _NEEDS,
    pattern="*",
    message=None,
)

add(
    "policy/message/empty-pattern",
    _NOT_NAMED,
    "An empty pattern is not null, and fits no words.",
    _with_message,
    _NEEDS,
    pattern="",
    message="needs a GPU",
)

add(
    "policy/message/empty-and-star",
    _APPLIES,
    "An empty message is not null, and * fits it.",
    _with_message,
    _NEEDS,
    pattern="*",
    message="",
)

_NARROW = toleration("skip", subject="io-*", message="*Windows*", reasonCode="declined")
_IO_SKIP: Json = _SKIP | {"subject": "io-paths"}
_case(
    "every-part/fits",
    _APPLIES,
    "The second entry fits in every part.",
    _tolerating(toleration("fail"), _NARROW),
    _IO_SKIP,
)
for part, other in {"subject": "net-*", "message": "*GPU*", "reasonCode": "disabled"}.items():
    text = f"One entry fits but for its {part}, and the other but for its outcome."
    entries = _tolerating(_NARROW | {part: other}, toleration("fail", subject="io-*"))
    _case(f"every-part/other-{part.removesuffix('Code')}", _NOT_NAMED, text, entries, _IO_SKIP)
_OVER, _NET_SKIP = "2020-01-01", _SKIP | {"subject": "net-paths"}
_MISFITS: Json = {
    "subject": "net-*",
    "message": "*GPU*",
    "reasonCode": "disabled",
    "expires": _OVER,
}
_NEAR_MISSES = [_NARROW | {part: other} for part, other in _MISFITS.items()]
for label, listed in {"last": [*_NEAR_MISSES, _NARROW], "first": [_NARROW, *_NEAR_MISSES]}.items():
    text = f"Of several entries for one outcome, the {label} fits."
    _case(f"several-entries/{label}-fits", _APPLIES, text, _tolerating(*listed), _IO_SKIP)
_case(
    "several-entries/none-fits",
    "toleration-expires",
    "Each entry misses in another part, and their parts do not add up.",
    _tolerating(*_NEAR_MISSES),
    _IO_SKIP,
)
_case(
    "several-entries/one-each",
    _APPLIES,
    "Each record has an entry of its own, and one entry is left over and has expired.",
    _tolerating(
        toleration("timeout", expires=_OVER),
        *(toleration("skip", subject=subject) for subject in ("net-*", "io-*")),
        toleration("fail"),
    ),
    _IO_SKIP,
    _NET_SKIP,
    {"preset": TYPICAL["fail"]},
)
for label, all_traits in {
    "later": (_IO_SKIP, _IO_SKIP | {"preset": TYPICAL["fail"]}),
    "earlier": (_IO_SKIP | {"preset": TYPICAL["fail"]}, _IO_SKIP),
}.items():
    text = f"A tolerated skip does not cover the {label} failure of its subject."
    _case(f"same-subject/{label}-failure", _NOT_NAMED, text, _tolerating(_NARROW), *all_traits)
_case(
    "new-skip",
    _NOT_NAMED,
    "A tolerated skip does not cover the next one.",
    _tolerating(_NARROW),
    _IO_SKIP,
    _SKIP,
)

_NO_CHECKS: Json = {"preset": "no-checks", "subject": "unit"}
for label, narrowed in {
    "any": {},
    "by-subject": {"subject": "unit"},
    "by-message": {"message": "no test*"},
}.items():
    text = "A tolerated skip does not cover a run that found nothing to check."
    _case(
        f"no-checks/{label}",
        "no-checks-needs-naming",
        text,
        _tolerating(toleration("skip", **narrowed)),
        _NO_CHECKS,
    )
_case(
    "no-checks/other-subject",
    _NOT_NAMED,
    "An entry that names no-checks still has to fit in its other parts.",
    _tolerating(toleration("skip", subject="docs", reasonCode="no-checks")),
    _NO_CHECKS,
)
for name in HIDING_CHECKS:
    entry = toleration(PRESETS[name].outcome, reasonCode=name)
    text = f"An entry that names {name} covers it."
    _case(f"names-the-reason/{name}", _APPLIES, text, _tolerating(entry), {"preset": name})

_case(
    "optional/every-outcome",
    _APPLIES,
    "A subject that the policy makes optional never blocks.",
    {"optional": ["nightly/*"]},
    *({"preset": name, "subject": f"nightly/{name}"} for name in (*TYPICAL.values(), "no-checks")),
    {"artifact": "synthetic", "subject": "nightly/stub"},
)
_case(
    "optional/everything",
    "needs-required-record",
    "With every subject optional, nothing is required.",
    {"optional": ["*"]},
)


def _expected(rng: SeededRandom, policy: Json, present: bool) -> Scenario:
    subject = subject_id(rng)
    records = [record(rng, **_SKIP, subject=subject)] if present else []
    return scenario_for(among_passes(rng, *records), expected=[subject], policy=policy)


_ANY_SKIP = _tolerating(toleration("skip"))
add(
    "policy/expected/tolerated",
    _APPLIES,
    "An expected subject's skip can be tolerated.",
    _expected,
    _NEEDS,
    policy=_ANY_SKIP,
    present=True,
)
add(
    "policy/expected/missing",
    "expected-is-present",
    "A missing subject is not a skip that a policy tolerates.",
    _expected,
    _NEEDS,
    policy=_ANY_SKIP,
    present=False,
)


@CASES.case("policy/expected/optional", rule="expected-is-required", needs=_NEEDS)
def expected_and_optional(rng: SeededRandom) -> Scenario:
    """An expected subject is required even where the policy makes it optional."""
    records = among_passes(rng, record(rng, **_IO_SKIP))
    return scenario_for(records, expected=["io-paths"], policy={"optional": ["io-*"]})


def _expiring(rng: SeededRandom, days_left: int) -> Scenario:
    today = day_in(rng, PAST_YEAR if days_left >= 0 else FUTURE_YEAR)
    entry = toleration("skip", expires=days_after(today, days_left))
    records = among_passes(rng, record(rng, **_SKIP))
    return scenario_for(records, policy=_tolerating(entry), today=today)


for label, days in {"tomorrow": 1, "today": 0, "yesterday": -1, "last-year": -366}.items():
    rule, text = (_APPLIES, "still holds") if days >= 0 else ("toleration-expires", "is over")
    text = f"An entry whose last day is {label.replace('-', ' ')} {text}."
    add(f"policy/expires/{label}", rule, text, _expiring, _NEEDS, days_left=days)


def _at_a_turn(rng: SeededRandom, today: str, expires: str) -> Scenario:
    records = among_passes(rng, record(rng, **_SKIP))
    return scenario_for(
        records, policy=_tolerating(toleration("skip", expires=expires)), today=today
    )


for label, (today, expires) in TURNS_OF_THE_CALENDAR.items():
    rule = _APPLIES if today <= expires else "toleration-expires"
    text = f"An entry's last day is {expires}, and today is {today}."
    add(f"policy/expires/{label}", rule, text, _at_a_turn, _NEEDS, today=today, expires=expires)


def _all_tolerated(rng: SeededRandom, outcome: str, beside: list[Json]) -> Scenario:
    records = [record(rng, TYPICAL[outcome]), *(record(rng, **traits) for traits in beside)]
    return scenario_for(records, policy=_tolerating(toleration(outcome)))


for outcome in _TOLERABLE:
    text = f"A tolerated {outcome} alone does not satisfy."
    add(
        f"policy/nothing-passed/{outcome}",
        "needs-real-pass",
        text,
        _all_tolerated,
        _NEEDS,
        outcome=outcome,
        beside=[],
    )
for artifact in NOT_REAL:
    text = f"An optional {artifact} pass is not the real pass that is needed."
    stand_in = [{"artifact": artifact, "required": False}]
    add(
        f"policy/nothing-passed/{artifact}",
        "needs-real-pass",
        text,
        _all_tolerated,
        _NEEDS,
        outcome="skip",
        beside=stand_in,
    )

# Beside unit/a, which passes, what else there is for a minimum of two.
_SECOND: dict[str, tuple[str, Json]] = {
    "reached": ("gate-opens", {"subject": "unit/b"}),
    "optional-pass": ("gate-opens", {"subject": "unit/b", "required": False}),
    "other-letter-case": ("gate-opens", {"subject": "unit/A"}),
    "longer-subject": ("minimum-passes", {"subject": "old/unit/b"}),
    "test-only-pass": (
        "minimum-passes",
        {"subject": "unit/b", "artifact": "test-only", "required": False},
    ),
    "other-subject": ("minimum-passes", {"subject": "lint/b"}),
    "same-subject-twice": ("minimum-passes", {"subject": "unit/a"}),
    "tolerated-skip": ("minimum-passes", _SKIP | {"subject": "unit/b"}),
    "synthetic-pass": (
        "minimum-passes",
        {"subject": "unit/b", "artifact": "synthetic", "required": False},
    ),
}
_MINIMA = _ANY_SKIP | {
    "minimum": [{"subject": "*", "passes": 2}, {"subject": "unit/*", "passes": 2}]
}
for label, (rule, second) in _SECOND.items():
    text = f"Two different subjects under unit/ need a real pass ({label})."
    _case(f"minimum/{label}", rule, text, _MINIMA, {"subject": "unit/a"}, second)
_case(
    "minimum/no-subject",
    "minimum-passes",
    "A minimum whose pattern fits nothing is not reached.",
    _MINIMA,
)
_TEN: list[Json] = [{"subject": f"unit/{number}", "observed": False} for number in range(10)]
for label, (rule, minima) in {
    "exceeded": ("gate-opens", {"unit/*": 9, "unit/1": 1, "lint/*": 0}),
    "first-is-missed": ("minimum-passes", {"unit/*": 11, "*": 2}),
    "whole-id": ("minimum-passes", {"unit/": 1}),
}.items():
    minimum = [{"subject": pattern, "passes": passes} for pattern, passes in minima.items()]
    text = f"Ten subjects under unit/ pass, and the minima are {minima}."
    _case(f"minimum/{label}", rule, text, {"minimum": minimum}, *_TEN)
