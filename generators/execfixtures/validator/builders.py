"""The validator's case table, and builders of its files and requests."""

import json
from collections.abc import Sequence
from typing import TypeAlias

from execfixtures.case import FOLDER, Cases, Json, Scenario, case_adder
from execfixtures.records import nth, record
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import KINDS, PRESETS

# A fault's rule, then any others whose sentence describes that fault as well.
Rules: TypeAlias = tuple[str, ...]

CASES = Cases("validator")
add = case_adder(CASES)

ACCEPTS_VALID = "accepts-valid"
SEQUENCES = ("lines", "array")
LONG_FILE = 1200

_NAMES = list(PRESETS)
_ONE_LINE = json.JSONEncoder(ensure_ascii=False)


def record_text(value: object, layout: str = "lines") -> str:
    if layout == "single":
        return json.dumps(value, ensure_ascii=False, indent=2)
    return _ONE_LINE.encode(value)


def joined(texts: Sequence[str], layout: str) -> str:
    """A file of records that are already written."""
    if layout == "array":
        return "[\n" + ",\n".join(texts) + "\n]\n"
    return "".join(f"{text}\n" for text in texts)


def file_text(records: Sequence[Json], layout: str) -> str:
    return joined([record_text(each, layout) for each in records], layout)


def traits_in_turn(turn: int, artifacts: Sequence[str]) -> Json:
    """Eight turns in a row meet every kind, artifact status, need and sort of name."""
    return {
        "subject": f"Größe {turn}" if turn % 7 in (1, 4) else None,
        "kind": nth(KINDS, turn),
        "artifact": nth(artifacts, turn + turn // 8),
        "required": turn % 5 % 2 == 0,
    }


def neighbours(rng: SeededRandom, count: int, artifact: str = "synthetic") -> list[Json]:
    """Valid records that start with a pass and go through the presets."""
    return [
        record(rng, nth(_NAMES, 7 * turn), artifact=artifact, observed=turn % 5 == 4)
        for turn in range(count)
    ]


def validate_scenario(rng: SeededRandom, text: str, layout: str, *broken: Rules) -> Scenario:
    name = _file_name(rng, layout)
    request = {"type": "validate", "path": f"{FOLDER}/{name}"}
    files = {name: text.encode(errors="surrogateescape")}
    return Scenario(request, {"broken": list(map(list, broken))}, files)


def compare_scenario(
    rng: SeededRandom,
    before: Sequence[Json],
    after: Sequence[Json],
    *broken: Rules,
    layouts: tuple[str, str] = ("lines", "lines"),
) -> Scenario:
    request, files = {"type": "compare"}, {}
    for key, records, layout in zip(("before", "after"), (before, after), layouts, strict=True):
        name = _file_name(rng, layout)
        request[key] = f"{FOLDER}/{name}"
        files[name] = file_text(records, layout).encode()
    return Scenario(request, {"broken": list(map(list, broken))}, files)


def _file_name(rng: SeededRandom, layout: str) -> str:
    return rng.token() + (".jsonl" if layout == "lines" else ".json")
