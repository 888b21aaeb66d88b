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


def keys_are_unique(written: bytes, encoded_again: bytes) -> bool:
    """A quick proof, from the fact that decoding drops a repeated key along with its comma.

    False means only that the text needs a closer look.
    """
    if written == encoded_again:
        return True
    hides_commas = b"\\" in written and (b"\\u002c" in written or b"\\u002C" in written)
    return not hides_commas and written.count(b",") == encoded_again.count(b",")
