"""The three records and their JSON. The validator and the published schemas derive from them."""

from typing import Annotated, Any, TypeAlias

import msgspec
from msgspec import Meta, Struct

from execmatrix.contract.vocabulary import (
    ArtifactStatus,
    Candidate,
    Kind,
    Outcome,
    ReasonCode,
    Stage,
    Status,
)

Name = Annotated[str, Meta(min_length=1)]
Milliseconds = Annotated[float, Meta(ge=0)]
# The invariants check these spellings a batch at a time, which is faster than a pattern here.
Fact = Annotated[str, Meta(title="fact")]
Time = Annotated[str, Meta(title="time")]
Digest = Annotated[str, Meta(title="digest")]
Signal = Annotated[str, Meta(title="signal")]


class ClosedObject(Struct, frozen=True, gc=False, forbid_unknown_fields=True, rename="camel"):
    """A JSON object with exactly these keys."""


class Producer(ClosedObject, frozen=True):
    """Who wrote the record."""

    id: Name
    version: Fact | None


class Subject(ClosedObject, frozen=True):
    """What was checked. The id is stable across runs."""

    id: Name
    kind: Kind
    revision: Fact | None


class Reason(ClosedObject, frozen=True):
    """Why the outcome is what it is."""

    code: ReasonCode
    message: str | None


class Tool(ClosedObject, frozen=True):
    """The program that did the checking, and the path or package that it came from."""

    id: Fact | None
    version: Fact | None
    source: Fact | None


class ResourceLimits(ClosedObject, frozen=True):
    """Only limits that were really in force."""

    timeout_ms: Milliseconds | None


class Origin(ClosedObject, frozen=True):
    """Where an adapted record came from: the file, the place in it, and its own word."""

    format: Name
    digest: Digest
    locator: str | None
    value: str | None


class RecordBase(ClosedObject, frozen=True, kw_only=True, tag_field="schemaVersion"):
    """The fields of every record. What was not observed is None."""

    result_id: Name
    producer: Producer
    subject: Subject
    stage: Stage | None
    ran: bool | None
    required: bool
    reason: Reason
    started_at: Time | None
    completed_at: Time | None
    duration_ms: Milliseconds | None
    exit_code: int | None
    signal: Signal | None
    tool: Tool
    input_digests: dict[str, Digest]
    output_digest: Digest | None
    configuration: dict[str, Any]
    resource_limits: ResourceLimits
    assumptions: tuple[str, ...]
    limitations: tuple[str, ...]
    artifact_status: ArtifactStatus
    origin: Origin | None


class ExecutionResult(RecordBase, frozen=True, tag="execution-result/v1"):
    """One of the six statuses is established."""

    status: Status

    @property
    def outcome(self) -> Outcome:
        return self.status


# The field under a second name. Every consumer reads it, and this spares a call for each record.
setattr(ExecutionResult, "outcome", vars(ExecutionResult)["status"])  # noqa: B010


class InvocationError(RecordBase, frozen=True, tag="invocation-error/v1"):
    """The check never started, or was stopped from outside; no status would be true."""

    @property
    def outcome(self) -> Outcome:
        return "invocation-error"


class Unresolved(RecordBase, frozen=True, tag="migration-unresolved/v1"):
    """The source's own words leave several outcomes possible."""

    candidates: tuple[Candidate, ...]

    @property
    def outcome(self) -> Outcome:
        return "unresolved"


Record: TypeAlias = ExecutionResult | InvocationError | Unresolved

RECORD_TYPES: dict[str, type[Record]] = {
    str(kind.__struct_config__.tag): kind for kind in (ExecutionResult, InvocationError, Unresolved)
}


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
