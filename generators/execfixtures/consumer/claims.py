"""Cases for claim states and waivers. One case may ask about many claims."""

from collections.abc import Sequence
from itertools import permutations, product

from execfixtures.case import Json, Scenario
from execfixtures.consumer.model import scenario_for
from execfixtures.consumer.parts import (
    BLOCKERS,
    CASES,
    FUTURE_YEAR,
    LONG_RUN,
    NAMES,
    PAST_YEAR,
    TURNS_OF_THE_CALENDAR,
    add,
    among_passes,
    assorted,
    attempts,
    claim,
    claim_on,
    day_in,
    days_after,
    for_revision,
    toleration,
    unusual_passes_of,
)
from execfixtures.records import ASSUMPTION, edited, nth, record, subject_id
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import KINDS, NOT_PASSING, NOT_REAL, PRESETS, TYPICAL

_NEEDS = ("claims",)


def _one_claim_each(rng: SeededRandom, groups: Sequence[Sequence[Json]]) -> Scenario:
    """Each group holds the traits of one claim's records."""
    evidence = [[record(rng, **traits) for traits in group] for group in groups]
    claims = [claim_on(rng, records) for records in evidence]
    return scenario_for([r for records in evidence for r in records], claims=claims)


def _case(name: str, rule: str, description: str, groups: Sequence[Sequence[Json]]) -> None:
    add(f"claims/{name}", rule, description, _one_claim_each, _NEEDS, groups=groups)


_BOTH = (True, False)
_case(
    "kind/each",
    "state-from-kind",
    "Each kind gives its state, from required and optional passes.",
    [[{"kind": k, "required": r, "observed": o}] for k, r, o in product(KINDS, _BOTH, _BOTH)],
)
_case(
    "kind/weakest",
    "state-from-kind",
    "Of several kinds the weakest counts, in whatever order.",
    [
        [{"kind": kind, "observed": False} for kind in kinds]
        for kinds in (*product(KINDS, KINDS), ("proof", "test", "model-check"))
    ],
)
_case(
    "kind/misleading-names",
    "state-from-kind",
    "A subject's name does not decide the state.",
    [
        [{"kind": kind, "subject": f"{name}/{turn}"}]
        for turn, (kind, name) in enumerate(
            [
                ("test", "proof/z3-proved"),
                ("test", "model-check/tla"),
                ("test", "runtime-control"),
                ("proof", "tests/test_lemma.py"),
                ("other", "tests/test_api.py"),
            ]
        )
    ],
)
for outcome in list(TYPICAL)[1:]:
    names = [name for name in NOT_PASSING if PRESETS[name].outcome == outcome]
    alone = [[{"preset": n, "required": r, "observed": r}] for n, r in product(names, _BOTH)]
    of_kind = [[{"preset": names[0], "kind": kind, "observed": False}] for kind in KINDS]
    varied = [[traits] for name in names for traits in assorted(name)]
    beside_a_pass = [[{}, {"preset": names[0], "required": required}] for required in _BOTH]
    text = f"No {outcome} is evidence, alone or beside a pass, required or not."
    _case(
        f"evidence/{outcome}",
        "evidence-is-real-pass",
        text,
        [*alone, *of_kind, *varied, *beside_a_pass, [{}]],
    )
for artifact in NOT_REAL:
    _case(
        f"evidence/{artifact}",
        "evidence-is-real-pass",
        f"No {artifact} pass is evidence.",
        [[{"artifact": artifact, "kind": k, "required": r}] for k, r in product(KINDS, _BOTH)]
        + [[{}, {"artifact": artifact}]],
    )
_case(
    "evidence/same-subject",
    "evidence-is-real-pass",
    "A pass does not cancel its subject's other record.",
    [
        [{"subject": f"{name}/{step}"}, {"subject": f"{name}/{step}", "preset": name}][::step]
        for name, step in product(TYPICAL.values(), (1, -1))
    ],
)
_DISQUALIFIERS: list[Json] = [
    *({"preset": name, "required": r} for name, r in product(NOT_PASSING, _BOTH)),
    *({"artifact": artifact, "required": r} for artifact, r in product(NOT_REAL, _BOTH)),
    *({"preset": "crash", "artifact": artifact} for artifact in NOT_REAL),
    *({"preset": "declined", "kind": kind} for kind in KINDS),
    {"kind": "other"},
]
_case(
    "evidence/none-is-overlooked",
    "evidence-is-real-pass",
    "A record of any sort spoils a piece of evidence that also has a real pass.",
    [
        [traits | {"subject": f"piece/{turn}", "observed": False} for traits in ({}, spoiler)]
        for turn, spoiler in enumerate(_DISQUALIFIERS)
    ],
)


@CASES.case("claims/kind/under-a-pattern", rule="state-from-kind", needs=_NEEDS)
def kinds_under_a_pattern(rng: SeededRandom) -> Scenario:
    """The weakest kind counts within one piece too, and within one subject."""
    pairs = list(permutations(("proof", "model-check", "test", "runtime-control", "other"), 2))
    records = [
        record(rng, subject=f"{turn}/{kind if turn % 2 else 'same'}", kind=kind, observed=False)
        for turn, kinds in enumerate(pairs)
        for kind in kinds
    ]
    return scenario_for(records, claims=[claim(rng, f"{turn}/*") for turn in range(len(pairs))])


@CASES.case("claims/evidence/retried", rule="evidence-is-real-pass", needs=(*_NEEDS, "policy"))
def retried(rng: SeededRandom) -> Scenario:
    """A check that passed only when it was retried opens the gate, but is no evidence."""
    records = attempts(rng, {"preset": TYPICAL["fail"]}, {})
    return scenario_for(records, claims=[claim_on(rng, records)], policy={"flaky": True})


@CASES.case("claims/evidence/unusual-passes", rule="state-from-kind", needs=_NEEDS)
def unusual_passes(rng: SeededRandom) -> Scenario:
    """A real pass is evidence, whatever its message, exit code or duration."""
    records = unusual_passes_of(rng)
    return scenario_for(records, claims=[claim_on(rng, [each]) for each in records])


@CASES.case("claims/evidence/under-a-pattern", rule="evidence-is-real-pass", needs=_NEEDS)
def under_a_pattern(rng: SeededRandom) -> Scenario:
    """All records that a pattern fits are evidence, down to the last optional one."""
    records = [record(rng, subject=f"api/{n}", observed=False) for n in range(LONG_RUN)]
    records += [record(rng, "declined", "api/last", required=False), record(rng, subject="ui")]
    return scenario_for(records, claims=[claim(rng, piece) for piece in ("api/*", "api/1*", "*")])


@CASES.case("claims/evidence/tolerated", rule="evidence-is-real-pass", needs=(*_NEEDS, "policy"))
def tolerated(rng: SeededRandom) -> Scenario:
    """What a policy tolerates or makes optional is still not evidence."""
    skips = [record(rng, "declined", "unit/b"), record(rng, "crash", "lint/b")]
    records = [record(rng, subject="unit/a"), record(rng, subject="lint/a"), *skips]
    policy = {"tolerate": [toleration("skip")], "optional": ["lint/*"]}
    claims = [claim(rng, piece) for piece in ("unit/*", "lint/*", "*/a")]
    return scenario_for(records, claims=claims, policy=policy)


@CASES.case("claims/missing/pieces", rule="evidence-is-present", needs=_NEEDS)
def missing_pieces(rng: SeededRandom) -> Scenario:
    """Each piece needs a record, wherever it stands in the list."""
    there, gone = subject_id(rng), subject_id(rng)
    lists = [[gone], [there, gone], [gone, there], [there, f"{gone}*"], [there], [there, there]]
    claims = [claim(rng, *pieces) for pieces in lists]
    return scenario_for([record(rng, subject=there)], claims=claims)


@CASES.case("claims/missing/no-evidence", rule="evidence-is-present", needs=_NEEDS)
def no_evidence(rng: SeededRandom) -> Scenario:
    """A claim that names no evidence is unresolved, not vacuously proved."""
    return scenario_for([record(rng, kind="proof")], claims=[claim(rng)])


@CASES.case("claims/missing/no-record", rule="evidence-is-present", needs=_NEEDS)
def no_record(rng: SeededRandom) -> Scenario:
    """Without records even * has nothing to rest on."""
    return scenario_for([], claims=[claim(rng, "*")])


@CASES.case("claims/missing/patterns", rule="evidence-is-present", needs=_NEEDS)
def patterns(rng: SeededRandom) -> Scenario:
    """A piece is a whole id, letter for letter, in which only * is special."""
    misses = ["io", "io/", "read[a]", "IO/*", "io/read[a]*b", "*/rea?[a]", "io.read*", "*/rea[d]*"]
    misses += ("io/read[a]|x*", "io/re*ead[a]", "*read*io*", "io/read\\[a\\]", "*line")
    hits = ["io/read[a]", "io/*", "*[a]", "i*r*]", "io/read[a]*", *NAMES.values()]
    hits += (" two*break ", "*(c)|^$?]\\d*", "Tests*🙂", "very*long")
    records = [record(rng, subject=name) for name in ("io/read[a]", *NAMES.values())]
    return scenario_for(records, claims=[claim(rng, piece) for piece in (*misses, *hits)])


@CASES.case("claims/assumptions", rule="assumptions-accepted", needs=_NEEDS)
def assumptions(rng: SeededRandom) -> Scenario:
    """Every assumption of every record must be accepted, word for word."""
    fair, bounded = "weak fairness", f"at most {rng.number(2, 9)} nodes"
    resting = [[], [ASSUMPTION], [fair], [fair, bounded]]
    accepting = [[], [ASSUMPTION], [fair], [bounded], [bounded, fair], ["weak", f"{bounded}!"]]
    accepting += (["*", fair.upper(), f"{fair} ", f"{fair}, {bounded}"], [fair, bounded, "more"])
    records: list[Json] = [
        record(rng, kind=kind, required=turn % 3 != 1) | {"assumptions": rests_on}
        for turn, (kind, rests_on) in enumerate(product(KINDS, resting))
    ]
    names = [r["subject"]["id"] for r in records]
    claims = [claim(rng, name, accepts=accepts) for name, accepts in product(names, accepting)]
    claims.append(claim(rng, *names[:3]))
    return scenario_for(records, claims=claims)


@CASES.case("claims/revision", rule="evidence-fits-revision", needs=(*_NEEDS, "revision"))
def revision(rng: SeededRandom) -> Scenario:
    """Evidence for another revision, or for none, does not count."""
    demanded = rng.token(40)
    nearly = demanded[:-1] + ("1" if demanded.endswith("0") else "0")
    sorts = product((demanded, nearly, None), _BOTH, ("test", "proof"))
    records = [
        edited(record(rng, kind=kind, required=required), {"subject.revision": checked})
        for checked, required, kind in sorts
    ]
    records += for_revision([record(rng, subject=records[0]["subject"]["id"])], None)
    groups = [*([r] for r in records[:-1]), [records[1], records[4]]]
    return scenario_for(records, claims=[claim_on(rng, g) for g in groups], revision=demanded)


@CASES.case("claims/many", rule="every-claim-answered", needs=_NEEDS)
def many(rng: SeededRandom) -> Scenario:
    """Each of many claims gets its state, and unresolved ones do not block the gate."""
    records = [record(rng, kind=kind) for kind in KINDS]
    claims = [claim_on(rng, [nth(records, turn)]) for turn in range(120)]
    claims += (claim(rng, subject_id(rng)) | {"id": name} for name in NAMES.values())
    return scenario_for(records, claims=claims)


def _waived_for(rng: SeededRandom, days_left: int) -> Scenario:
    today = day_in(rng, PAST_YEAR if days_left >= 0 else FUTURE_YEAR)
    return _waived(rng, today, days_after(today, days_left))


def _waived(rng: SeededRandom, today: str, expires: str) -> Scenario:
    records = [
        *(record(rng, kind=kind) for kind in KINDS),
        *(record(rng, name, required=False) for name in TYPICAL.values()),
        *(record(rng, artifact=artifact, required=False) for artifact in NOT_REAL),
        record(rng) | {"assumptions": ["weak fairness"]},
    ]
    claims = [claim_on(rng, [evidence], expires) for evidence in records]
    claims += [claim(rng, subject_id(rng), expires=expires), claim(rng, subject_id(rng))]
    claims += [claim(rng, expires=expires), claim_on(rng, records[: len(KINDS) - 1], expires)]
    return scenario_for(records, claims=claims, today=today)


for label, days in {"next-year": 366, "today": 0, "yesterday": -1, "last-year": -366}.items():
    rule, effect = (
        ("waiver-replaces-unresolved", "only unresolved")
        if days >= 0
        else ("waiver-expires", "nothing")
    )
    text = f"A waiver whose last day is {label.replace('-', ' ')} replaces {effect}."
    add(f"claims/waiver/{label}", rule, text, _waived_for, ("claims",), days_left=days)
for label, (today, expires) in TURNS_OF_THE_CALENDAR.items():
    rule = "waiver-replaces-unresolved" if today <= expires else "waiver-expires"
    text = f"A waiver's last day is {expires}, and today is {today}."
    add(f"claims/waiver/{label}", rule, text, _waived, _NEEDS, today=today, expires=expires)


@CASES.case("claims/waiver/each-its-own", rule="waiver-expires", needs=_NEEDS)
def each_its_own_waiver(rng: SeededRandom) -> Scenario:
    """Claims on one missing subject have waivers that hold, that are over, and none."""
    subject, days = subject_id(rng), ("2021-01-01", "2071-01-01", None, "2021-01-01")
    return scenario_for(among_passes(rng), claims=[claim(rng, subject, expires=d) for d in days])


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
