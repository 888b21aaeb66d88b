"""Each rule against each sort of record, so that no blind spot lies between the other cases."""

from itertools import product

from execfixtures.case import Json, Scenario
from execfixtures.records import ABSENT, edited, nth, record, with_preset
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import ARTIFACT_STATUSES, KINDS, NOT_REAL, PRESETS, TYPICAL
from execfixtures.validator.builders import (
    ACCEPTS_VALID,
    CASES,
    SEQUENCES,
    add,
    compare_scenario,
    joined,
    neighbours,
    record_text,
    traits_in_turn,
    validate_scenario,
)

# Each outcome once, with a process, so that every fact is there.
_LAUNCHED = TYPICAL | {
    "skip": "declined",
    "unsupported": "unsupported-after-launch",
    "invocation-error": "cancellation",
}
# For each rule, the edit that breaks it, or the piece of text that does and what it replaces.
_FLAWS: dict[str, Json | tuple[str, str]] = {
    "unique-keys": ('"workers"', '"workers": 2, "workers"'),
    "known-schema": {"schemaVersion": "execution-result/v0"},
    "every-key-present": {"limitations": ABSENT},
    "closed-objects": {"note": "x"},
    "field-type": {"durationMs": -1},
    "exit-or-signal": {"exitCode": 143, "signal": "SIGTERM"},
    "rfc3339-time": {"startedAt": "2023-01-01T12:00:00", "completedAt": None},
    "time-order": {"completedAt": "2023-01-01T12:00:00Z"},
    "sha256-digest": {"outputDigest": "sha256:abc"},
    "no-placeholder": {"tool.version": "unknown"},
}
# For each rule, edits before and after a stage, which take turns.
_CHANGES: dict[str, list[tuple[Json, Json]]] = {
    "no-invented-fact": [({path: None}, {}) for path in ("durationMs", "tool.version", "origin")],
    "no-dropped-fact": [({}, {path: None}) for path in ("outputDigest", "startedAt", "origin")],
    "no-changed-fact": [({}, {"durationMs": 0.5}), ({}, {"reason.message": "looks fine"})],
}


def _sort(rng: SeededRandom, preset: str, turn: int) -> Json:
    return record(rng, preset, **traits_in_turn(turn, ARTIFACT_STATUSES))


def _flawed(rng: SeededRandom, rule: str, preset: str, turn: int) -> Scenario:
    valid, flaw, layout = _sort(rng, preset, turn), _FLAWS[rule], nth(SEQUENCES, turn)
    text = (
        record_text(edited(valid, flaw))
        if isinstance(flaw, dict)
        else record_text(valid).replace(*flaw)
    )
    return validate_scenario(rng, joined([text], layout), layout, (rule,))


def _reused_id(rng: SeededRandom, rule: str, preset: str, turn: int) -> Scenario:
    first = _sort(rng, preset, turn)
    texts = [record_text(first), record_text(first | {"durationMs": 0})]
    return validate_scenario(rng, joined(texts, "lines"), "lines", (rule,))


def _changed(rng: SeededRandom, rule: str, preset: str, turn: int) -> Scenario:
    original = _sort(rng, preset, turn)
    before, after = (edited(original, edit) for edit in nth(_CHANGES[rule], turn))
    return compare_scenario(rng, [before], [after], (rule,))


def _one_more(rng: SeededRandom, rule: str, preset: str, turn: int) -> Scenario:
    fewer = neighbours(rng, 1)
    pair = [fewer, [*fewer, _sort(rng, preset, turn)]]
    before, after = pair if rule == "no-invented-record" else reversed(pair)
    return compare_scenario(rng, before, after, (rule,))


def _raised(rng: SeededRandom, rule: str, preset: str, turn: int) -> Scenario:
    before = _sort(rng, preset, turn) | {"artifactStatus": nth(NOT_REAL, turn)}
    return compare_scenario(rng, [before], [before | {"artifactStatus": "real"}], (rule,))


_BUILDERS = {
    **dict.fromkeys(_FLAWS, _flawed),
    "unique-result-id": _reused_id,
    **dict.fromkeys(_CHANGES, _changed),
    "no-invented-record": _one_more,
    "no-dropped-record": _one_more,
    "never-raised-to-real": _raised,
}
for shift, (rule, build) in enumerate(_BUILDERS.items()):
    folder = "invalid" if build in (_flawed, _reused_id) else "pairs"
    for turn, (outcome, name) in enumerate(_LAUNCHED.items(), shift):
        text = f"The rule holds for a record of {outcome} as for any other."
        add(f"{folder}/{rule}/in-{outcome}", rule, text, build, rule=rule, preset=name, turn=turn)


def _converted(rng: SeededRandom, preset: str, turn: int) -> Scenario:
    before = _sort(rng, preset, turn)
    return compare_scenario(rng, [before], [with_preset(before, "pass")], ("no-conversion",))


for turn, (name, preset) in enumerate(PRESETS.items()):
    if name != "pass":
        text = f"{preset.outcome} / {preset.reason} becomes a pass."
        add(
            f"pairs/no-conversion/{name}-made-green",
            "no-conversion",
            text,
            _converted,
            preset=name,
            turn=turn,
        )


@CASES.case("pairs/faithful/every-sort", rule=ACCEPTS_VALID)
def every_sort(rng: SeededRandom) -> Scenario:
    """Records of every reason, kind, need and artifact status are passed on unchanged."""
    records = [_sort(rng, name, turn) for name, turn in product(PRESETS, range(len(KINDS)))]
    return compare_scenario(rng, records, records[::-1])
