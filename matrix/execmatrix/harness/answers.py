"""Reading a participant's answers, and holding the records in them against the record rules."""

import io
from collections.abc import Iterator
from typing import TypeVar

import msgspec

from execmatrix.contract.codec import VALUE_DECODER
from execmatrix.contract.reading import SeenIds, read_batches
from execmatrix.harness.breakdown import Breakdown
from execmatrix.harness.transcript import Exchange, Finding
from execmatrix.protocol.messages import Message
from execmatrix.support.errors import InputError
from execmatrix.support.text import shorten

Answer = TypeVar("Answer", bound=Message)


class _Envelope(msgspec.Struct):
    error: str | None = None
    records: msgspec.Raw = msgspec.Raw(b"[]")


def read_answer(exchange: Exchange, shape: type[Answer]) -> Answer:
    """Raises Breakdown if the line is not such an answer: that is no verdict on any rule."""
    try:
        if error := msgspec.json.decode(exchange.response, type=_Envelope).error:
            raise Breakdown("process-error", f"the participant says: {shorten(error, 500)}")
        # In two steps, so that 1.0 is the integer that JSON says it is.
        return msgspec.convert(VALUE_DECODER.decode(exchange.response), shape)
    except (msgspec.DecodeError, RecursionError) as error:
        line = shorten(exchange.response, 120)
        problem = f"the answer {line!r} does not follow the protocol: {error}"
        raise Breakdown("malformed-output", problem) from None


def invalid_records(exchange: Exchange) -> Iterator[Finding]:
    """The record rules that an answer's `records` break. Without any, every key can be trusted."""
    written = bytes(msgspec.json.decode(exchange.response, type=_Envelope).records)
    try:
        for batch in read_batches(io.BytesIO(written), "the answer", SeenIds()):
            for violation in batch.violations:
                rule = violation.rule
                yield Finding(
                    rule.id, violation.field, "a valid record", f"one where it {violation.found}"
                )
    except InputError as error:
        raise Breakdown("malformed-output", str(error)) from None
