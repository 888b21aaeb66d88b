"""The records' JSON Schemas, derived from their classes and the table of outcomes."""

import re
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import msgspec

from execmatrix.contract import spelling
from execmatrix.contract.invariants import PROCESS_FACTS
from execmatrix.contract.records import ExecutionResult, InvocationError, Record
from execmatrix.contract.vocabulary import (
    BEFORE_LAUNCH,
    CANDIDATES,
    OUTCOME_TABLE,
    STATUSES,
    OutcomeRow,
)

Schema = dict[str, Any]

DIALECT = "https://json-schema.org/draft/2020-12/schema"


# In several languages `$` also matches before a final line break.
_ONE_LINE = {"not": {"type": "string", "pattern": "\\n"}}


def _whole(pattern: re.Pattern[str]) -> Schema:
    return {"type": "string", "pattern": f"^(?:{pattern.pattern})$"}


_SPELLINGS: dict[str, Schema] = {
    "time": {"description": "RFC 3339, with an offset.", **_whole(spelling.TIME), **_ONE_LINE},
    "digest": {**_whole(spelling.DIGEST), **_ONE_LINE},
    "signal": {**_whole(spelling.SIGNAL), **_ONE_LINE},
    "fact": {
        "description": "Something observed, never a placeholder.",
        "type": "string",
        "not": _whole(spelling.PLACEHOLDER),
    },
}


def schema_of(shape: type) -> Schema:
    """A self-contained schema for a msgspec class, with the class itself at the top."""
    definitions = msgspec.json.schema(shape)["$defs"]
    used: dict[str, Schema] = {}

    def spelled(node: Any) -> Any:
        if isinstance(node, list):
            return list(map(spelled, node))
        if not isinstance(node, dict):
            return node
        if isinstance(title := node.get("title"), str) and title in _SPELLINGS:
            used[title] = _SPELLINGS[title]
            return {"$ref": f"#/$defs/{title}"}
        return {key: spelled(value) for key, value in node.items()}

    definitions = spelled(definitions)
    schema: Schema = {"$schema": DIALECT, **definitions.pop(shape.__name__)}
    return schema | ({"$defs": definitions | used} if definitions or used else {})


def record_schema(kind: type[Record]) -> Schema:
    """All rules but those about repeated keys, repeated ids and the order of the two times."""
    schema = schema_of(kind)
    schema["title"] = kind.__struct_config__.tag
    schema["allOf"] = [
        {
            "description": "Before a launch there is no process to observe.",
            "if": _having(stage={"enum": list(BEFORE_LAUNCH)}),
            "then": _having(**{field: {"type": "null"} for field in PROCESS_FACTS}),
        },
        {
            "description": "A process ends by an exit code or by a signal.",
            "anyOf": [_having(signal={"type": "null"}), _having(exitCode={"type": "null"})],
        },
    ]
    if kind is ExecutionResult:
        schema["allOf"] += (
            {"if": _having(status={"const": status}), "then": _rows(status)} for status in STATUSES
        )
    elif kind is InvocationError:
        schema["allOf"].append(_rows("invocation-error"))
    else:
        schema["allOf"].append(_rows("unresolved"))
        # JSON Schema cannot ask for sorted items, but it can list the sorted sets.
        sets = (combinations(sorted(CANDIDATES), size) for size in range(2, len(CANDIDATES) + 1))
        schema["properties"]["candidates"]["enum"] = [list(one) for many in sets for one in many]
    return schema


def _rows(outcome: str) -> Schema:
    options = [_row(row) for row in OUTCOME_TABLE if row.outcome == outcome]
    return options[0] if len(options) == 1 else {"anyOf": options}


def _row(row: OutcomeRow) -> Schema:
    reason = _having(code=_enum(row.reasons))
    return _having(ran=_enum(row.ran), stage=_enum(row.stages), reason=reason)


def _enum(values: Iterable[object]) -> Schema:
    return {"enum": list(values)}


def _having(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties}
