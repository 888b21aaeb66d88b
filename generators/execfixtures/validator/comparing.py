"""Pairs of valid files: the records before a stage, and after it."""

from collections.abc import Callable
from itertools import product

from execfixtures.awkward import AWKWARD, awkward_records
from execfixtures.case import Json, Scenario
from execfixtures.records import PLACES, edited, nth, record
from execfixtures.seeded_random import SeededRandom
from execfixtures.situations import NOT_REAL, TYPICAL
from execfixtures.validator.changes import CHANGES, Change
from execfixtures.validator.parts import ACCEPTS_VALID, CASES, LONG_FILE, add, comparing, neighbours

_INVENTED, _DROPPED = "no-invented-record", "no-dropped-record"
_LAYOUTS = (("lines", "array"), ("array", "lines"), ("lines", "lines"))
_PLAINEST = {change.rules[0]: change for change in reversed(CHANGES)}


def _alone(rng: SeededRandom, change: Change) -> Scenario:
    was, now = change.pair(rng)
    return comparing(rng, [was], [now], change.rules)


for change in CHANGES:
    rule = change.rules[0]
    add(f"pairs/{rule}/{change.name}", rule, change.description, _alone, change=change)


def _among(rng: SeededRandom, change: Change, index: int, others: int) -> Scenario:
    before = neighbours(rng, others, "real")
    after = list(before)
    for records, changed in zip((before, after), change.pair(rng, "real"), strict=True):
        records.insert(index, changed)
    return comparing(rng, before, after, change.rules, layouts=nth(_LAYOUTS, index))


for (rule, change), (index, place) in product(_PLAINEST.items(), enumerate(PLACES)):
    text = f"The {place} of three records is altered. {change.description}"
    add(f"pairs/{rule}/{place}-of-three", rule, text, _among, change=change, index=index, others=2)
for rule in ("no-conversion", "no-changed-fact"):
    add(
        f"pairs/{rule}/last-of-many",
        rule,
        f"The last of over a thousand records is altered. {_PLAINEST[rule].description}",
        _among,
        change=_PLAINEST[rule],
        index=LONG_FILE,
        others=LONG_FILE,
    )


def _one_more(rng: SeededRandom, rule: str, situation: str, required: bool, index: int) -> Scenario:
    fewer = neighbours(rng, 2)
    extra = record(rng, situation, required=required, artifact="synthetic", observed=False)
    more = [*fewer[:index], extra, *fewer[index:]]
    before, after = (fewer, more) if rule == _INVENTED else (more, fewer)
    return comparing(rng, before, after, (rule,), layouts=nth(_LAYOUTS, index))


for rule, verb in ((_INVENTED, "appears"), (_DROPPED, "vanishes")):
    for turn, ((outcome, name), need) in enumerate(
        product(TYPICAL.items(), ("required", "optional"))
    ):
        text = f"A record of {outcome} that is {need} {verb}."
        add(
            f"pairs/{rule}/{need}-{outcome}",
            rule,
            text,
            _one_more,
            rule=rule,
            situation=name,
            required=need == "required",
            index=turn % 3,
        )


@CASES.case("pairs/no-dropped-record/failed-attempt", rule=_DROPPED)
def failed_attempt(rng: SeededRandom) -> Scenario:
    """Of two attempts of one subject, only the pass is left."""
    both = [record(rng, name, "retried", artifact="synthetic") for name in ("crash", "pass")]
    return comparing(rng, both, both[1:], (_DROPPED,))


@CASES.case("pairs/no-dropped-record/replaced-by-a-duplicate", rule=_DROPPED)
def replaced_by_a_duplicate(rng: SeededRandom) -> Scenario:
    """The number of records stays the same, because another one is written twice."""
    first, second = neighbours(rng, 2)
    return comparing(rng, [first, second], [first, first], (_DROPPED,))


@CASES.case("pairs/no-invented-record/new-id", rule=_INVENTED)
def new_id(rng: SeededRandom) -> Scenario:
    """Under a new id a record is another record."""
    before = neighbours(rng, 1)
    after = [before[0] | {"resultId": rng.token()}]
    return comparing(rng, before, after, (_INVENTED, _DROPPED))


def _respelled(value: object) -> object:
    """The same JSON value with its keys reversed and its integers as fractions."""
    if isinstance(value, dict):
        return {key: _respelled(value[key]) for key in reversed(value)}
    return float(value) if type(value) is int else value


def _with_other_spelling(records: list[Json]) -> list[Json]:
    spelled = ("configuration", "resourceLimits", "durationMs", "subject")
    return [{k: _respelled(r[k]) if k in spelled else r[k] for k in reversed(r)} for r in records]


def _lowered(artifact: str) -> Callable[[list[Json]], list[Json]]:
    return lambda records: [edited(each, {"artifactStatus": artifact}) for each in records]


_FAITHFUL: dict[str, tuple[str, Callable[[list[Json]], list[Json]]]] = {
    "unchanged": ("synthetic", list),
    "unchanged-and-real": ("real", list),
    "reordered": ("synthetic", lambda records: records[::-1]),
    "respelled": ("test-only", _with_other_spelling),
    "duplicated": ("synthetic", lambda records: [*records, records[0]]),
    **{f"lowered-to-{artifact}": ("real", _lowered(artifact)) for artifact in NOT_REAL},
}


def _faithful(
    rng: SeededRandom,
    artifact: str,
    pass_on: Callable[[list[Json]], list[Json]],
    layouts: tuple[str, str],
) -> Scenario:
    before = [record(rng, name, artifact=artifact) for name in TYPICAL.values()]
    return comparing(rng, before, pass_on(before), layouts=layouts)


for turn, (label, (artifact, pass_on)) in enumerate(_FAITHFUL.items()):
    text = f"Every outcome is passed on faithfully: {label.replace('-', ' ')}."
    add(
        f"pairs/faithful/{label}",
        ACCEPTS_VALID,
        text,
        _faithful,
        artifact=artifact,
        pass_on=pass_on,
        layouts=nth(_LAYOUTS, turn),
    )


@CASES.case("pairs/faithful/duplicate-merged", rule=ACCEPTS_VALID)
def duplicate_merged(rng: SeededRandom) -> Scenario:
    """Identical duplicates count once, so one of them may go."""
    records = neighbours(rng, 1)
    return comparing(rng, records * 2, records, layouts=("array", "single"))


@CASES.case("pairs/faithful/awkward-values", rule=ACCEPTS_VALID)
def awkward_values(rng: SeededRandom) -> Scenario:
    """Unusual values in another order and spelling."""
    before = [each for name in AWKWARD for each in awkward_records(rng, name)]
    return comparing(rng, before, rng.shuffled(_with_other_spelling(before)))
