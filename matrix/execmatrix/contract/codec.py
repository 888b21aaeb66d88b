"""Records to and from JSON. Equal JSON values decode to records that encode to equal bytes."""

from typing import Any

import msgspec

from execmatrix.contract.records import Record


def _number(text: str) -> int | float:
    number = float(text)
    if number - number:
        raise msgspec.DecodeError("a number is out of range")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


RECORD_DECODER: msgspec.json.Decoder[Record] = msgspec.json.Decoder(Record, float_hook=_number)
ARRAY_DECODER = msgspec.json.Decoder(list[Record], float_hook=_number)
VALUE_DECODER = msgspec.json.Decoder(float_hook=_number)
ENCODER = msgspec.json.Encoder(order="deterministic")


def as_json(record: Record) -> dict[str, Any]:
    """The record as plain dictionaries and lists."""
    plain: dict[str, Any] = msgspec.json.decode(ENCODER.encode(record))
    return plain
