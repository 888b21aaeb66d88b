"""Pairs of valid files to compare, and the changes that only a comparison can find."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

from execfixtures.case import Json, Scenario
from execfixtures.records import (
    ABSENT,
    AWKWARD,
    PLACES,
    awkward_records,
    edited,
    nth,
    record,
    with_preset,
)
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import NOT_REAL, PRESETS, TYPICAL
from execfixtures.validator.builders import (
    ACCEPTS_VALID,
    CASES,
    LONG_FILE,
    Rules,
    add,
    compare_scenario,
    neighbours,
)

INVENTED, CHANGED, DROPPED = "no-invented-fact", "no-changed-fact", "no-dropped-fact"
_DIGEST = "sha256:" + "5e" * 32

# Each fact that may be null, with a value that no generated record has.
_NULLABLE: Json = {
    "producer.version": "99.0.0", "subject.revision": "f" * 40, "reason.message": "looks fine",
    "startedAt": "2023-01-01T00:00:00Z", "completedAt": "2030-01-01T00:00:00Z", "durationMs": 0,
    "exitCode": 0, "signal": "SIGINT", "tool.id": "tox", "tool.version": "99.0.0",
    "tool.source": "bin/tox", "outputDigest": _DIGEST, "resourceLimits.timeoutMs": 1,
    "origin.locator": "/other", "origin.value": "ok", "stage": "checked", "ran": False,
}  # fmt: skip
_EMPTY: Json = {
    "inputDigests": {}, "configuration": {}, "assumptions": [], "limitations": [], "origin": None,
}  # fmt: skip
_OTHER_VALUES: dict[str, tuple[str, object, object]] = {
    "producer.id": ("producer.id", "one", "another"),
    "subject.id": ("subject.id", "größe", "grosse"),
    "subject.kind": ("subject.kind", "test", "proof"),
    "made-optional": ("required", True, False),
    "made-required": ("required", False, True),
    "reason.code": ("reason.code", "assertion-failed", "check-failed"),
    "origin.format": ("origin.format", "junit", "tap"),
    "origin.digest": ("origin.digest", "sha256:" + "a1" * 32, _DIGEST),
    "inputDigests": ("inputDigests.lockfile", "sha256:" + "a1" * 32, _DIGEST),
    "true-for-1": ("configuration.workers", 1, True),
    "text-for-number": ("configuration.workers", 1, "1"),
    "deep-in-configuration": ("configuration.jobs", [{"os": "linux"}], [{"os": "macos"}]),
    "rounded-duration": ("durationMs", 12.0004, 12),
    "neighbouring-large-number": ("configuration.seed", 2**53 - 1, 2**53 - 2),
    "last-digit-of-a-fraction": ("durationMs", 0.1 + 0.2, 0.3),
    "false-for-0": ("configuration.workers", 0, False),
    "list-for-object": ("configuration.jobs", {"0": "a"}, ["a"]),
    "under-a-built-in-key": ("configuration.__proto__", "a", "b"),
    "composed-letter": ("subject.id", "cafe\u0301", "caf\u00e9"),
    "letter-case": ("tool.id", "PyTest", "pytest"),
    "cut-to-milliseconds": ("startedAt", "2023-01-01T00:00:00.123456Z", "2023-01-01T00:00:00.123Z"),
    "regrouped-list": ("limitations", ["a,b", "c"], ["a", "b,c"]),
    "trimmed-message": ("reason.message", "expected 2\n", "expected 2"),
    "respelled-time": ("startedAt", "2023-01-01T01:00:00+01:00", "2023-01-01T00:00:00Z"),
    "reordered-list": ("limitations", ["b", "a"], ["a", "b"]),
    "reordered-extension": ("configuration.jobs", [1, 2], [2, 1]),
    "last-of-a-long-message": ("reason.message", "at main " * 200 + "1", "at main " * 200 + "2"),
    "extension-named-like-a-field": ("configuration.artifactStatus", "real", "synthetic"),
    "test-only-for-synthetic": ("artifactStatus", "synthetic", "test-only"),
}
_LAYOUTS = (("lines", "array"), ("array", "lines"), ("lines", "lines"))


class Change(NamedTuple):
    """An edit that keeps a record valid, so that only a comparison finds it.

    `before` and `after` are edits to one record; `becomes` moves it to another preset.
    """

    rules: Rules
    name: str
    description: str
    preset: str
    before: Json
    after: Json
    becomes: str | None = None

    def pair(self, rng: SeededRandom, artifact: str = "synthetic") -> tuple[Json, Json]:
        original = record(rng, self.preset, artifact=artifact)
        # With facts only where both presets can have them, the outcome is all that moves.
        if self.becomes and not PRESETS[self.becomes].has_process:
            original = with_preset(with_preset(original, self.becomes), self.preset)
        later = with_preset(original, self.becomes) if self.becomes else original
        return edited(original, self.before), edited(later, self.after)


def _conversions() -> Iterator[Change]:
    for (was, name), (now, becomes), required in product(
        TYPICAL.items(), TYPICAL.items(), (True, False)
    ):
        if was != now:
            need = "required" if required else "optional"
            text = f"{was} becomes {now} in a record that is {need}, and valid before and after."
            same = {"required": required}
            yield Change(
                ("no-conversion",), f"{was}-to-{now}-{need}", text, name, same, same, becomes
            )
    for name, becomes in (
        ("no-checks", "pass"), ("crash", "assertion-failure"), ("expected-failure", "pass"),
        ("cancellation", "timeout-after-launch"), ("unexplained-signal", "crash"),
        ("inconclusive", "counterexample"), ("unsupported-after-launch", "declined"),
    ):  # fmt: skip
        text = f"A tempting conversion, from {name} to {becomes}."
        yield Change(("no-conversion",), f"{name}-as-{becomes}", text, name, {}, {}, becomes)


def _facts() -> Iterator[Change]:
    either = ("assertion-failure", "ambiguous-value")
    for turn, (path, unobserved) in enumerate((dict.fromkeys(_NULLABLE) | _EMPTY).items()):
        name = {"signal": "cancellation", "stage": either[1], "ran": either[1]}.get(
            path, nth(either, turn)
        )
        without = {path: unobserved}
        yield Change((INVENTED,), path, f"{path} was not observed, and appears.", name, without, {})
        yield Change((DROPPED,), path, f"{path} was observed, and vanishes.", name, {}, without)
        if path in _NULLABLE:
            yield Change(
                (CHANGED,), path, f"{path} gets another value.", name, {}, {path: _NULLABLE[path]}
            )
    for path in ("durationMs", "exitCode"):
        null, zero = {path: None}, {path: 0}
        yield Change((INVENTED,), f"zero-{path}", f"A null {path} becomes 0.", "pass", null, zero)
        yield Change((DROPPED,), f"zero-{path}", f"A {path} of 0 becomes null.", "pass", zero, null)
    null, false = {"ran": None}, {"ran": False}
    yield Change((INVENTED,), "false-ran", "A null ran becomes false.", "incomplete", null, false)
    yield Change((DROPPED,), "false-ran", "A false ran becomes null.", "incomplete", false, null)
    for label, (path, was, now) in _OTHER_VALUES.items():
        text = f"{path} gets another value: {label.replace('-', ' ')}."
        yield Change((CHANGED,), label, text, either[0], {path: was}, {path: now})
    grown: dict[str, tuple[str, object, object]] = {
        "one-assumption": ("assumptions", ["bounded"], ["bounded", "weak fairness"]),
        "one-input": ("inputDigests.lockfile", ABSENT, _DIGEST),
        "one-repeat": ("limitations", ["a"], ["a", "a"]),
        "one-built-in-key": ("configuration.constructor", ABSENT, "x"),
        "one-false-extension": ("configuration.retry", ABSENT, False),
        "one-empty-extension": ("configuration.jobs", ABSENT, []),
        "empty-message": ("reason.message", None, ""),
        "one-null-extension": ("configuration.note", ABSENT, None),
    }
    for label, (path, less, more) in grown.items():
        shorter, longer = ({} if less is ABSENT else {path: less}), {path: more}
        yield Change((INVENTED, CHANGED), label, f"{path} is added to.", "pass", shorter, longer)
        yield Change((DROPPED, CHANGED), label, f"{path} is taken from.", "pass", longer, shorter)
    for path, (was, now) in {
        "assumptions": ("bounded", "unbounded"),
        "limitations": ("a", "b"),
    }.items():
        text = f"An item of {path} is replaced."
        yield Change((CHANGED, INVENTED, DROPPED), path, text, "pass", {path: [was]}, {path: [now]})
    real, lowered = {"artifactStatus": "real"}, {"artifactStatus": "test-only", "required": False}
    text = "A record is lowered from real, which is allowed, and made optional, which is not."
    yield Change((CHANGED,), "beside-a-lowering", text, either[0], real, lowered)
    text = "An empty list becomes an empty object."
    empty: tuple[Json, Json] = {"configuration.jobs": []}, {"configuration.jobs": {}}
    yield Change((CHANGED, INVENTED, DROPPED), "object-for-empty-list", text, "pass", *empty)
    two, three = {"candidates": ["fail", "pass"]}, {"candidates": ["fail", "pass", "timeout"]}
    rules = (CHANGED, INVENTED, DROPPED, "no-conversion")
    yield Change(rules, "candidates-narrowed", "A candidate is ruled out.", either[1], three, two)
    yield Change(rules, "candidates-widened", "A candidate is added.", either[1], two, three)


def _raised() -> Iterator[Change]:
    for turn, (artifact, (outcome, name)) in enumerate(product(NOT_REAL, TYPICAL.items())):
        text = f"A {artifact} {outcome} becomes real."
        before = {"artifactStatus": artifact, "required": turn % 3 != 2}
        after = before | {"artifactStatus": "real"}
        yield Change(("never-raised-to-real",), f"{artifact}-{outcome}", text, name, before, after)


CHANGES = [*_conversions(), *_facts(), *_raised()]


_INVENTED, _DROPPED = "no-invented-record", "no-dropped-record"
_PLAINEST = {change.rules[0]: change for change in reversed(CHANGES)}


def _alone(rng: SeededRandom, change: Change) -> Scenario:
    was, now = change.pair(rng)
    return compare_scenario(rng, [was], [now], change.rules)


for change in CHANGES:
    rule = change.rules[0]
    add(f"pairs/{rule}/{change.name}", rule, change.description, _alone, change=change)


def _among(rng: SeededRandom, change: Change, index: int, others: int) -> Scenario:
    before = neighbours(rng, others, "real")
    after = list(before)
    for records, changed in zip((before, after), change.pair(rng, "real"), strict=True):
        records.insert(index, changed)
    return compare_scenario(rng, before, after, change.rules, layouts=nth(_LAYOUTS, index))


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


def _one_more(rng: SeededRandom, rule: str, preset: str, required: bool, index: int) -> Scenario:
    fewer = neighbours(rng, 2)
    extra = record(rng, preset, required=required, artifact="synthetic", observed=False)
    more = [*fewer[:index], extra, *fewer[index:]]
    before, after = (fewer, more) if rule == _INVENTED else (more, fewer)
    return compare_scenario(rng, before, after, (rule,), layouts=nth(_LAYOUTS, index))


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
            preset=name,
            required=need == "required",
            index=turn % 3,
        )


@CASES.case("pairs/no-dropped-record/failed-attempt", rule=_DROPPED)
def failed_attempt(rng: SeededRandom) -> Scenario:
    """Of two attempts of one subject, only the pass is left."""
    both = [record(rng, name, "retried", artifact="synthetic") for name in ("crash", "pass")]
    return compare_scenario(rng, both, both[1:], (_DROPPED,))


@CASES.case("pairs/no-dropped-record/replaced-by-a-duplicate", rule=_DROPPED)
def replaced_by_a_duplicate(rng: SeededRandom) -> Scenario:
    """The number of records stays the same, because another one is written twice."""
    first, second = neighbours(rng, 2)
    return compare_scenario(rng, [first, second], [first, first], (_DROPPED,))


@CASES.case("pairs/no-invented-record/new-id", rule=_INVENTED)
def new_id(rng: SeededRandom) -> Scenario:
    """Under a new id a record is another record."""
    before = neighbours(rng, 1)
    after = [before[0] | {"resultId": rng.token()}]
    return compare_scenario(rng, before, after, (_INVENTED, _DROPPED))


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
    return compare_scenario(rng, before, pass_on(before), layouts=layouts)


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
    return compare_scenario(rng, records * 2, records, layouts=("array", "single"))


@CASES.case("pairs/faithful/awkward-values", rule=ACCEPTS_VALID)
def awkward_values(rng: SeededRandom) -> Scenario:
    """Unusual values in another order and spelling."""
    before = [each for name in AWKWARD for each in awkward_records(rng, name)]
    return compare_scenario(rng, before, rng.shuffled(_with_other_spelling(before)))
