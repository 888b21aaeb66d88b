"""The slow way through a file: each JSON value with its line, and every fault in it."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple, get_args

import msgspec
from msgspec.structs import FieldInfo

from execmatrix.contract.classification import PASSED
from execmatrix.contract.invariants import broken_invariants
from execmatrix.contract.io.chunks import Chunk
from execmatrix.contract.records import (
    RECORD_TYPES,
    VALUE_DECODER,
    ClosedObject,
    Origin,
    Record,
    Subject,
    keys_are_unique,
)
from execmatrix.contract.rules import records as rules
from execmatrix.contract.violation import FieldFault, shown

_SPACE = re.compile(r"[ \t\r\n]*")
# A cut-off line must not swallow the records after it.
_FRESH_START = re.compile(r"\n(?=\{)")
_NOT_UTF8 = re.compile(r"[\x00\udc80-\udcff]")
# What is left when a cut falls inside a word, a number or an escape, or between two of them.
_CUT_OFF = re.compile(r"\s*(?:t|tr|tru|f|fa|fal|fals|n|nu|nul|-|\.|[eE][+-]?|\\?u\w{0,4})?\s*")
_STRING_TO_THE_END = re.compile(r'"(?:[^"\\]|\\.)*+\\?')


_RULE_OF_FIELD = {
    "status": rules.SIX_STATUSES,
    "reason.code": rules.REASON_FITS_OUTCOME,
    "candidates": rules.CANDIDATES_OPEN,
}
_DEPEND_ON_STATUS = ("reason.code", "ran", "stage")

# Stands in for fields that cannot be read, so that the invariants can judge the others.
_PLACEHOLDER_VALUE = msgspec.to_builtins(
    PASSED.record("-", Subject("-", "other", None), origin=Origin("-", "-", None, None))
) | {"candidates": ("fail", "pass")}


class JsonValue(NamedTuple):
    """A JSON value and its place in the text.

    Text that is no JSON has the value UNSET. `end` is None where reading cannot go on.
    """

    position: int
    end: int | None
    value: Any
    faults: list[FieldFault]


def diagnose(value: object) -> tuple[Record | None, list[FieldFault]]:
    """The record if the value is a valid one, and otherwise all that is wrong with it."""
    if not isinstance(value, dict):
        return None, [FieldFault("", f"{shown(value)} is not a record", rules.KNOWN_SCHEMA)]
    fields = dict(value)
    version = fields.pop("schemaVersion", None)
    if not isinstance(version, str) or version not in RECORD_TYPES:
        found = f"is {shown(version)}" if "schemaVersion" in value else "is missing"
        return None, [FieldFault("schemaVersion", found, rules.KNOWN_SCHEMA)]
    if isinstance(code := fields.get("exitCode"), float) and code.is_integer():
        fields["exitCode"] = int(code)  # To JSON Schema, 1e30 is an integer.
    faults: list[FieldFault] = []
    try:
        record = msgspec.convert(fields, RECORD_TYPES[version])
    except msgspec.ValidationError:
        record = _salvage(RECORD_TYPES[version], fields, _PLACEHOLDER_VALUE, "", faults)
    unread = {fault.field for fault in faults if fault.rule is not rules.CLOSED_OBJECTS}
    if "status" in unread:
        unread.update(_DEPEND_ON_STATUS)
    faults += (
        fault
        for fault in broken_invariants([record])
        if unread.isdisjoint((fault.field, fault.field.partition(".")[0]))
    )
    return None if faults else record, faults


class _RawObject(list[tuple[str, Any]]):
    """An object as it was written."""


_PAIRS_DECODER = json.JSONDecoder(object_pairs_hook=_RawObject, parse_int=str, strict=False)


def values(chunk: Chunk, line: int) -> Iterator[tuple[int, JsonValue]]:
    """Each value with its line, given the chunk's first line."""
    text = chunk.data.decode(errors="surrogateescape")
    counted = 0
    for value in (_items if chunk.is_array else _sequence)(text):
        line += text.count("\n", counted, value.position)
        counted = value.position
        yield line, value


def _sequence(text: str) -> Iterator[JsonValue]:
    offset = 0
    for piece in _FRESH_START.split(text):
        start: int | None = 0
        while start is not None and (start := _skip_space(piece, start)) < len(piece):
            value = _value(piece, start)
            yield value._replace(position=offset + value.position)
            start = value.end
        offset += len(piece) + 1


def _items(text: str) -> Iterator[JsonValue]:
    position = _skip_space(text, _skip_space(text, 0) + 1)
    more = not text.startswith("]", position)
    while more:
        yield (value := _value(text, position))
        if value.end is None:
            return
        position = _skip_space(text, value.end)
        if more := text.startswith(",", position):
            position = _skip_space(text, position + 1)
    if position == len(text):
        yield _no_json(len(text.rstrip()), None, "the array is cut off")
    elif text[position:].rstrip(" \t\r\n") != "]":
        yield _no_json(position, None, "not JSON: expecting a comma or the end of the file")


def _value(text: str, start: int) -> JsonValue:
    try:
        pairs, end = _PAIRS_DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        return _no_json(min(error.pos, len(text.rstrip())), None, _cause(error, start))
    written = text[start:end].encode(errors="surrogateescape")
    try:
        value = VALUE_DECODER.decode(written)
    except UnicodeDecodeError:
        return _no_json(start, end, "the text is not UTF-8")
    except msgspec.DecodeError as error:
        return _no_json(start, end, f"not JSON: {error}")
    unique = keys_are_unique(written, msgspec.json.encode(value))
    return JsonValue(start, end, value, [] if unique else list(_repeated_keys(pairs, "")))


def _cause(error: json.JSONDecodeError, start: int) -> str:
    text, place = error.doc, error.pos
    if _NOT_UTF8.match(text, place):
        return "the text is not UTF-8"
    reaches_end = _CUT_OFF.fullmatch(text, place) or _STRING_TO_THE_END.fullmatch(text, place)
    if reaches_end and (place > start or place == len(text)):
        return "the record is cut off"
    return f"not JSON: {error.msg.removesuffix(' at').lower()}"


def _repeated_keys(value: object, path: str) -> Iterator[FieldFault]:
    if isinstance(value, _RawObject):
        for key, count in Counter(key for key, _ in value).items():
            if count > 1:
                yield FieldFault(path + key, f"is written {count} times", rules.UNIQUE_KEYS)
        for key, member in value:
            yield from _repeated_keys(member, f"{path}{key}.")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _repeated_keys(item, f"{path}{index}.")


def _no_json(position: int, end: int | None, problem: str) -> JsonValue:
    return JsonValue(position, end, msgspec.UNSET, [FieldFault("", problem, rules.JSON_SYNTAX)])


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _salvage(
    kind: type[ClosedObject],
    value: dict[str, Any],
    stand_in: dict[str, Any],
    path: str,
    faults: list[FieldFault],
) -> Any:
    fields = _fields(kind)
    faults += (
        FieldFault(path + key, "is not a field of this record", rules.CLOSED_OBJECTS)
        for key in value
        if key not in fields
    )
    read = {}
    for key, (field, nested) in fields.items():
        place = path + key
        if key not in value:
            faults.append(FieldFault(place, "is missing", rules.EVERY_KEY_PRESENT))
        elif nested and isinstance(value[key], dict):
            read[field.name] = _salvage(nested, value[key], stand_in[key], f"{place}.", faults)
        else:
            try:
                read[field.name] = msgspec.convert(value[key], field.type)
            except msgspec.ValidationError as error:
                found = f"is {shown(value[key])}: {_fault_message(error)}"
                faults.append(FieldFault(place, found, _RULE_OF_FIELD.get(place, rules.FIELD_TYPE)))
        if field.name not in read:
            read[field.name] = msgspec.convert(stand_in[key], field.type)
    return kind(**read)


def _fault_message(error: msgspec.ValidationError) -> str:
    text = str(error).replace("`", "")
    return "not one of the contract's words" if "enum value" in text else text[0].lower() + text[1:]


@cache
def _fields(kind: type[ClosedObject]) -> dict[str, tuple[FieldInfo, type[ClosedObject] | None]]:
    return {
        field.encode_name: (field, _object_type(field.type))
        for field in msgspec.structs.fields(kind)
    }


def _object_type(annotation: object) -> type[ClosedObject] | None:
    for option in (annotation, *get_args(annotation)):
        if isinstance(option, type) and issubclass(option, ClosedObject):
            return option
    return None
