"""The JSON values of a chunk one by one, with their lines. The slow way, for finding faults."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from execmatrix.contract.chunks import Chunk
from execmatrix.contract.codec import VALUE_DECODER, keys_are_unique
from execmatrix.contract.rules import records as rules
from execmatrix.contract.violation import Fault

_SPACE = re.compile(r"[ \t\r\n]*")
# A cut-off line must not swallow the records after it.
_FRESH_START = re.compile(r"\n(?=\{)")
_NOT_UTF8 = re.compile(r"[\x00\udc80-\udcff]")
# What is left when a cut falls inside a word, a number or an escape, or between two of them.
_CUT_OFF = re.compile(r"\s*(?:t|tr|tru|f|fa|fal|fals|n|nu|nul|-|\.|[eE][+-]?|\\?u\w{0,4})?\s*")
_STRING_TO_THE_END = re.compile(r'"(?:[^"\\]|\\.)*+\\?')


class Value(NamedTuple):
    """Text that is no JSON has the value UNSET. `end` is None where reading cannot go on."""

    position: int
    end: int | None
    value: Any
    faults: list[Fault]


class _Pairs(list[tuple[str, Any]]):
    """An object as it was written."""


_PAIRS_DECODER = json.JSONDecoder(object_pairs_hook=_Pairs, parse_int=str, strict=False)


def values(chunk: Chunk, line: int) -> Iterator[tuple[int, Value]]:
    """Each value with its line, given the chunk's first line."""
    text = chunk.data.decode(errors="surrogateescape")
    counted = 0
    for value in (_items if chunk.is_array else _sequence)(text):
        line += text.count("\n", counted, value.position)
        counted = value.position
        yield line, value


def _sequence(text: str) -> Iterator[Value]:
    offset = 0
    for piece in _FRESH_START.split(text):
        start: int | None = 0
        while start is not None and (start := _skip_space(piece, start)) < len(piece):
            value = _value(piece, start)
            yield value._replace(position=offset + value.position)
            start = value.end
        offset += len(piece) + 1


def _items(text: str) -> Iterator[Value]:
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


def _value(text: str, start: int) -> Value:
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
    return Value(start, end, value, [] if unique else list(_repeated_keys(pairs, "")))


def _cause(error: json.JSONDecodeError, start: int) -> str:
    text, place = error.doc, error.pos
    if _NOT_UTF8.match(text, place):
        return "the text is not UTF-8"
    reaches_end = _CUT_OFF.fullmatch(text, place) or _STRING_TO_THE_END.fullmatch(text, place)
    if reaches_end and (place > start or place == len(text)):
        return "the record is cut off"
    return f"not JSON: {error.msg.removesuffix(' at').lower()}"


def _repeated_keys(value: object, path: str) -> Iterator[Fault]:
    if isinstance(value, _Pairs):
        for key, count in Counter(key for key, _ in value).items():
            if count > 1:
                yield Fault(path + key, f"is written {count} times", rules.UNIQUE_KEYS)
        for key, member in value:
            yield from _repeated_keys(member, f"{path}{key}.")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _repeated_keys(item, f"{path}{index}.")


def _no_json(position: int, end: int | None, problem: str) -> Value:
    return Value(position, end, msgspec.UNSET, [Fault("", problem, rules.JSON_SYNTAX)])


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position
