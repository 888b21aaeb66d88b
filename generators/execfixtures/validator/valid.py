"""Files in which a validator must find nothing."""

import json
import re
from collections.abc import Callable
from itertools import product

from execfixtures.case import Json, Scenario
from execfixtures.records import AWKWARD, awkward_records, edited, nth, record
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import ARTIFACT_STATUSES, KINDS, PRESETS, TYPICAL
from execfixtures.validator.builders import (
    ACCEPTS_VALID,
    LONG_FILE,
    SEQUENCES,
    add,
    file_text,
    joined,
    neighbours,
    record_text,
    validate_scenario,
)

_KIND_OF_PRESET = {
    "counterexample": "model-check",
    "findings": "security",
    "threshold-exceeded": "benchmark",
    "unsupported-after-launch": "proof",
    "inconclusive": "proof",
}


def _example(rng: SeededRandom, preset: str, changes: Json) -> Scenario:
    kind = _KIND_OF_PRESET.get(preset, "test")
    example = record(rng, preset, kind=kind, artifact="synthetic")
    example |= {"assumptions": [], "limitations": [], "required": preset != "expected-failure"}
    if PRESETS[preset].outcome != "unresolved":
        example["origin"] = None
    if not PRESETS[preset].has_process:
        unlaunched = ("tool.version", "tool.source", "resourceLimits.timeoutMs")
        example = edited(example, dict.fromkeys(unlaunched) | {"inputDigests": {}})
    return validate_scenario(rng, file_text([edited(example, changes)], "single"), "single")


for name, preset in PRESETS.items():
    text = f"A record of {preset.outcome} / {preset.reason}: {preset.message}."
    add(
        f"valid/{preset.outcome}/{name}",
        ACCEPTS_VALID,
        text,
        _example,
        preset=name,
        changes={},
    )

_NO_VERSION = {"tool.version": None, "limitations": ["the version probe printed no version"]}
add(
    "valid/pass/malformed-version-output",
    ACCEPTS_VALID,
    "A version probe that prints nonsense leaves a null and a limitation, and the outcome alone.",
    _example,
    preset="pass",
    changes=_NO_VERSION,
)


def _awkward(rng: SeededRandom, name: str, layout: str) -> Scenario:
    return validate_scenario(
        rng, file_text(awkward_records(rng, name, "synthetic"), layout), layout
    )


for turn, name in enumerate(AWKWARD):
    text = f"Valid, if unusual: {name.replace('-', ' ')}."
    add(f"unusual/{name}", ACCEPTS_VALID, text, _awkward, name=name, layout=nth(SEQUENCES, turn))


def _lines(records: list[Json]) -> str:
    return file_text(records, "lines")


def _respelled(original: Json) -> str:
    return json.dumps(original, sort_keys=True).replace('"workers": 1', '"workers": 1.0')


_SPELLINGS: dict[str, tuple[str, Callable[[list[Json]], str]]] = {
    "one-line": ("lines", lambda records: _lines(records[:1])),
    "array-of-one": ("array", lambda records: file_text(records[:1], "array")),
    "indented-array": ("array", lambda records: json.dumps(records, indent="\t")),
    "array-on-one-line": ("array", lambda records: json.dumps(records, separators=(",", ":"))),
    "space-around-a-record": (
        "single",
        lambda records: f"\n {record_text(records[0], 'single')}\n\n",
    ),
    "crlf": ("lines", lambda records: _lines(records).replace("\n", "\r\n")),
    "no-final-line-break": ("lines", lambda records: _lines(records).rstrip()),
    "sorted-keys": ("lines", lambda records: joined(list(map(_respelled, records)), "lines")),
    "escaped-letters": (
        "lines",
        lambda records: _lines(records).replace('"st', r'"\u0073t').replace("/", r"\/"),
    ),
    "exponents": ("lines", lambda records: _lines(records).replace(".375,", "375e-3,")),
    "whole-numbers-with-a-point": (
        "lines",
        lambda records: re.sub(r'("exitCode": \d+)', r"\1.0", _lines(records)),
    ),
    "space-before-colons": ("lines", lambda records: _lines(records).replace('": ', '" :\t')),
    "surrogate-pairs": (
        "lines",
        lambda records: _lines(records).replace("one platform", r"\ud83d\ude42 platform"),
    ),
    "line-over-1-mib": (
        "lines",
        lambda records: _lines(records).replace("one platform", "検査 " * 160_000, 1),
    ),
    "line-separator-in-text": (
        "lines",
        lambda records: _lines(records).replace("one platform", "one\u2028platform"),
    ),
    "identical-duplicates": ("lines", lambda records: _lines([records[0], *records, *records])),
    "respelled-duplicates": (
        "array",
        lambda records: joined([*map(record_text, records), *map(_respelled, records)], "array"),
    ),
    "ids-that-differ-in-case": (
        "lines",
        lambda records: _lines(
            [
                each | {"resultId": records[0]["resultId"] + end}
                for each, end in zip(records, "aAb", strict=True)
            ]
        ),
    ),
    "one-subject-twice": (
        "lines",
        lambda records: _lines([each | {"subject": records[0]["subject"]} for each in records]),
    ),
}


def _spelled(rng: SeededRandom, layout: str, write: Callable[[list[Json]], str]) -> Scenario:
    names = ("assertion-failure", "cancellation", "incomplete")
    return validate_scenario(
        rng, write([record(rng, n, artifact="synthetic") for n in names]), layout
    )


for name, (layout, write) in _SPELLINGS.items():
    text = f"Valid, if unusual: {name.replace('-', ' ')}."
    add(f"unusual/{name}", ACCEPTS_VALID, text, _spelled, layout=layout, write=write)


def _every_sort(rng: SeededRandom, layout: str) -> Scenario:
    sorts = product(PRESETS, ARTIFACT_STATUSES, (True, False), (True, False))
    records = [
        record(rng, name, artifact=artifact, required=required, observed=observed)
        for name, artifact, required, observed in sorts
    ]
    records += (record(rng, name, kind=kind) for name, kind in product(TYPICAL.values(), KINDS))
    return validate_scenario(rng, file_text(records, layout), layout)


def _long(rng: SeededRandom) -> Scenario:
    return validate_scenario(rng, _lines(neighbours(rng, LONG_FILE, "real")), "lines")


add(
    "unusual/every-sort",
    ACCEPTS_VALID,
    "Every reason, kind and artifact status, with facts and without.",
    _every_sort,
    layout="array",
)
add("unusual/long-file", ACCEPTS_VALID, "Over a thousand valid records.", _long)
