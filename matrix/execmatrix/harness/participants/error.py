"""Reading a participant's answer, and the ways in which it gives none."""

import io
from collections.abc import Iterator
from typing import TypeVar

import msgspec

from execmatrix.contract.io.reader import SeenIds, read_batches
from execmatrix.contract.records import VALUE_DECODER
from execmatrix.contract.vocabulary import OUTCOME_OF_REASON, Outcome, ReasonCode
from execmatrix.harness.results import Exchange, Finding
from execmatrix.protocol.messages import Message
from execmatrix.support.errors import InputError
from execmatrix.support.text import shorten

Answer = TypeVar("Answer", bound=Message)


class ParticipantError(Exception):
    """A participant's failure to give an answer that can be judged.

    The case ends with the outcome of this reason, such as timeout for deadline-exceeded.
    """

    def __init__(self, reason: ReasonCode, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    @property
    def outcome(self) -> Outcome:
        return OUTCOME_OF_REASON[self.reason]

    def __str__(self) -> str:
        return self.message


class _Envelope(msgspec.Struct):
    """The keys of an answer that are checked before its role's own."""

    error: str | None = None
    records: msgspec.Raw = msgspec.Raw(b"[]")


def read_answer(exchange: Exchange, shape: type[Answer]) -> Answer:
    """Raises ParticipantError if the line is not such an answer: that is no verdict on any rule."""
    try:
        if error := msgspec.json.decode(exchange.response, type=_Envelope).error:
            raise ParticipantError("process-error", f"the program says: {shorten(error, 500)}")
        # In two steps, so that 1.0 is the integer that JSON says it is.
        return msgspec.convert(VALUE_DECODER.decode(exchange.response), shape)
    except (msgspec.DecodeError, RecursionError) as error:
        line = shorten(exchange.response, 120)
        problem = f"the answer {line!r} does not follow the protocol: {error}"
        raise ParticipantError("malformed-output", problem) from None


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
        raise ParticipantError("malformed-output", str(error)) from None
