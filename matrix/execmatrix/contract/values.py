"""The JSON values of a chunk one by one, with their lines. The slow way, for finding faults."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from execmatrix.contract.chunks import Chunk
from execmatrix.contract.codec import VALUE_DECODER
from execmatrix.contract.rules import records as rules
from execmatrix.contract.violation import Fault

_SPACE = re.compile(r"[ \t\r\n]*")
_NEXT_RECORD = re.compile(r"\n(?=\{)|\Z")
_NOT_UTF8 = re.compile(r"[\x00\udc80-\udcff]")


class Value(NamedTuple):
    """`lines` counts the line breaks before it. Text that is no JSON has the value UNSET."""

    lines: int
    value: Any
    faults: list[Fault]


class _Pairs(list[tuple[str, Any]]):
    """An object as it was written."""


_PAIRS_DECODER = json.JSONDecoder(object_pairs_hook=_Pairs)


def values(chunk: Chunk) -> Iterator[Value]:
    text = chunk.data.decode(errors="surrogateescape")
    lines = counted = 0
    for position, value, faults in (_items if chunk.is_array else _sequence)(text):
        lines += text.count("\n", counted, position)
        counted = position
        yield Value(lines, value, faults)


def _sequence(text: str) -> Iterator[tuple[int, Any, list[Fault]]]:
    position = _skip_space(text, 0)
    while position < len(text):
        # Bounding the text keeps a cut-off line from swallowing the records after it.
        limit = _end_of(_NEXT_RECORD.search(text, position))
        piece, start = text[position:limit], 0
        while start < len(piece):
            end, value, faults = _value(piece, start)
            yield position + (start if end > start else -end), value, faults
            start = _skip_space(piece, end) if end > start else len(piece)
        position = limit


def _items(text: str) -> Iterator[tuple[int, Any, list[Fault]]]:
    position = _skip_space(text, _skip_space(text, 0) + 1)
    more = not text.startswith("]", position)
    while more:
        end, value, faults = _value(text, position)
        yield position if end > position else -end, value, faults
        if end <= position:
            return
        position = _skip_space(text, end)
        if more := text.startswith(",", position):
            position = _skip_space(text, position + 1)
    if text[position:].rstrip(" \t\r\n") != "]":
        problem = "the array is cut off" if position == len(text) else "text follows the records"
        yield position, msgspec.UNSET, _syntax(problem)


def _value(text: str, start: int) -> tuple[int, Any, list[Fault]]:
    """The value's end; or, where it has none, the negated place of the syntax error."""
    try:
        pairs, end = _PAIRS_DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        last = len(text.rstrip())
        if _NOT_UTF8.match(text, error.pos) or _NOT_UTF8.match(text, start + 1):
            problem = "the text is not UTF-8"
        elif error.pos >= last or error.msg.startswith("Unterminated") or error.pos + 5 > last > 5:
            problem = "the record is cut off"
        else:
            problem = f"not JSON: {error.msg.removesuffix(' at').lower()} at column {error.colno}"
        return -max(start, min(error.pos, last)), msgspec.UNSET, _syntax(problem)
    except ValueError:
        return -start, msgspec.UNSET, _syntax("a number is out of range")
    written = text[start:end].encode(errors="surrogateescape")
    try:
        value = VALUE_DECODER.decode(written)
    except UnicodeDecodeError:
        return end, msgspec.UNSET, _syntax("the text is not UTF-8")
    except msgspec.DecodeError as error:
        return end, msgspec.UNSET, _syntax(f"not JSON: {error}")
    faults = [] if may_skip_keys(written, msgspec.json.encode(value)) else _repeated_keys(pairs, "")
    return end, value, list(faults)


def may_skip_keys(written: bytes, encoded_again: bytes) -> bool:
    """True only if no key is repeated: decoding drops a repeated key along with its comma."""
    if written == encoded_again:
        return True
    hides_commas = b"\\" in written and (b"\\u002c" in written or b"\\u002C" in written)
    return not hides_commas and written.count(b",") == encoded_again.count(b",")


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


def _syntax(problem: str) -> list[Fault]:
    return [Fault("", problem, rules.JSON_SYNTAX)]


def _skip_space(text: str, position: int) -> int:
    return _end_of(_SPACE.match(text, position))


def _end_of(match: re.Match[str] | None) -> int:
    assert match, "both patterns match the empty text"
    return match.end()
