"""The verdict under a policy that tolerates retries."""

from execfixtures.case import Json, Scenario
from execfixtures.consumer.model import scenario_for
from execfixtures.consumer.parts import (
    add,
    among_passes,
    attempts,
    for_revision,
)
from execfixtures.records import edited, record
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import TYPICAL


def _retried(rng: SeededRandom, all_traits: list[Json], flaky: bool = True) -> Scenario:
    return scenario_for(among_passes(rng, *attempts(rng, *all_traits)), policy={"flaky": flaky})


_FAIL: Json = {"preset": "assertion-failure"}
_APPLIES, _NO_LATER_PASS = "policy-applies", "flaky-needs-later-pass"
_RETRIES: dict[str, tuple[str, list[Json]]] = {
    "fail-then-pass": (_APPLIES, [_FAIL, {}]),
    "fail-twice-then-pass": (_APPLIES, [_FAIL, _FAIL, {}]),
    "tenth-attempt-passes": (_APPLIES, [*[_FAIL] * 9, {}]),
    "tenth-attempt-fails": (_NO_LATER_PASS, [*[_FAIL] * 8, {}, _FAIL]),
    "fail-only": (_NO_LATER_PASS, [_FAIL]),
    "fail-twice": (_NO_LATER_PASS, [_FAIL, _FAIL]),
    "pass-then-fail": (_NO_LATER_PASS, [{}, _FAIL]),
    "fail-pass-fail": (_NO_LATER_PASS, [_FAIL, {}, _FAIL]),
    "fail-then-synthetic-pass": (
        _NO_LATER_PASS,
        [_FAIL, {"artifact": "synthetic", "required": False}],
    ),
    "not-reached-then-pass": (_APPLIES, [{"preset": "not-reached"}, {}]),
    "pass-then-not-reached": (_NO_LATER_PASS, [{}, {"preset": "not-reached"}]),
    "fail-then-test-only-pass": (
        _NO_LATER_PASS,
        [_FAIL, {"artifact": "test-only", "required": False}],
    ),
    "fail-then-skip": (_NO_LATER_PASS, [_FAIL, {"preset": "declined", "required": False}]),
    "pass-fail-pass": (_APPLIES, [{}, _FAIL, {}]),
    "skip-then-pass": (_NO_LATER_PASS, [{"preset": "declined"}, {}]),
}
for label, (rule, all_traits) in _RETRIES.items():
    text = f"With flaky, {label.replace('-', ' ')} {'satisfies' if rule == _APPLIES else 'blocks'}."
    add(f"policy/flaky/{label}", rule, text, _retried, ("policy",), all_traits=all_traits)


def _listed_backwards(rng: SeededRandom, all_traits: list[Json]) -> Scenario:
    records = attempts(rng, *all_traits)[::-1]
    return scenario_for(among_passes(rng, *records), policy={"flaky": True})


for label in ("fail-then-pass", "pass-then-fail"):
    rule, all_traits = _RETRIES[label]
    text = f"With flaky, the attempts' numbers decide, not their order: {label.replace('-', ' ')}."
    name = f"policy/flaky/backwards/{label}"
    add(name, rule, text, _listed_backwards, ("policy",), all_traits=all_traits)
add(
    "policy/flaky/off",
    "pass-cancels-nothing",
    "Without flaky, a later pass excuses nothing.",
    _retried,
    ("policy",),
    all_traits=[_FAIL, {}],
    flaky=False,
)


def _almost_retried(rng: SeededRandom, failure: Json, later: Json) -> Scenario:
    """A failure and a pass of `io`, each with these changes, beside a check that is flaky."""
    records = attempts(rng, _FAIL, {})
    changed = (
        edited(edited(one, {"subject.id": "io"}), changes)
        for one, changes in zip(records, (failure, later), strict=True)
    )
    return scenario_for([*attempts(rng, _FAIL, {}), *changed], policy={"flaky": True})


_ALMOST: dict[str, tuple[Json, Json]] = {
    "failure-has-no-number": ({"configuration": {}}, {}),
    "pass-has-no-number": ({}, {"configuration": {}}),
    "neither-has-a-number": ({"configuration": {}}, {"configuration": {}}),
    "numbers-are-equal": ({"configuration.attempt": 2}, {}),
    "pass-is-of-another-subject": ({}, {"subject.id": "io[2]"}),
}
for label, (failure, later) in _ALMOST.items():
    text = f"With flaky, a failure blocks beside a pass: {label.replace('-', ' ')}."
    name = f"policy/flaky/{label}"
    add(name, _NO_LATER_PASS, text, _almost_retried, ("policy",), failure=failure, later=later)


def _expected_retry(rng: SeededRandom, preset: str) -> Scenario:
    records = attempts(rng, {"preset": preset, "required": False}, {"required": False})
    return scenario_for(records, expected=[records[0]["subject"]["id"]], policy={"flaky": True})


for label in ("assertion-failure", "not-reached"):
    text = f"With flaky, an expected subject's optional {label} is excused by its later pass."
    add(
        f"policy/flaky/expected/{label}", _APPLIES, text, _expected_retry, ("policy",), preset=label
    )


def _whole_check(rng: SeededRandom, others: list[tuple[str, int, Json]]) -> Scenario:
    """Attempt 2 of the series `a` timed out. Each other record has a series, attempt and traits."""
    timeout: Json = {"preset": TYPICAL["timeout"], "observed": True}
    token = rng.token(8)
    records = [
        edited(
            record(rng, **traits),
            {"configuration": {"attempt": number, "series": f"{series}-{token}"}},
        )
        for series, number, traits in [("a", 2, timeout), *others]
    ]
    return scenario_for(for_revision(records, rng.token(40)), policy={"flaky": True})


_NOT_WHOLLY: dict[str, tuple[str, list[tuple[str, int, Json]]]] = {
    "other-series": ("passes of another series", [("b", 3, {})]),
    "earlier-attempt": ("passes of an earlier attempt", [("a", 1, {})]),
    "not-alone": ("later passes, if its attempt has entries", [("a", 2, {}), ("a", 3, {})]),
    "later-failure": (
        "a later attempt with an optional failure",
        [("a", 3, {}), ("a", 3, _FAIL | {"required": False})],
    ),
}
for label, (what, others) in _NOT_WHOLLY.items():
    text = f"With flaky, a whole check's timeout is not excused by {what}."
    rule = "flaky-check-needs-whole-pass"
    add(f"policy/flaky/whole-check/{label}", rule, text, _whole_check, ("policy",), others=others)
