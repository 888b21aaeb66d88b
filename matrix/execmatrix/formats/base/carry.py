"""What exports share: how an entry carries its exact record, and when that may be trusted."""

import re
from collections.abc import Callable, Iterable
from typing import BinaryIO, Literal, TypeVar

import msgspec
from msgspec import DecodeError

from execmatrix.contract.classification import CONTRADICTORY
from execmatrix.contract.invariants import broken_invariants
from execmatrix.contract.records import ENCODER, RECORD_DECODER, Record, Unresolved
from execmatrix.formats.base.source import Source
from execmatrix.support.errors import InputError
from execmatrix.support.limits import MIB
from execmatrix.support.spool import Spool

Exported = TypeVar("Exported")
Appearance = Literal["passed", "failed", "skipped", "expected-failure", "broken"]

# The name of the property or key that holds the record.
CARRIER = "execmatrix"

_BLOCK_LENGTH = 64 * 1024
_INVALID = "the record that this entry carries is not valid"
# JSON lets these stand in a string, but XML, YAML or readers of lines do not.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def appearance(record: Record) -> Appearance:
    """The nearest thing that test reports can say, which is never greener than the truth."""
    outcome = record.outcome
    if outcome == "pass":
        return "passed" if record.artifact_status == "real" else "broken"
    if outcome in ("skip", "unsupported"):
        return "skipped"
    if record.reason.code == "expected-failure" and not record.required:
        return "expected-failure"
    return "failed" if outcome == "fail" else "broken"


def caption(record: Record) -> str:
    """The true outcome in words, for the entry's message."""
    words = f"{record.outcome} / {record.reason.code}"
    if isinstance(record, Unresolved):
        words += f" {{{', '.join(record.candidates)}}}"
    if record.artifact_status != "real":
        words = f"{record.artifact_status} {words}"
    return f"{words}: {record.reason.message}" if record.reason.message else words


def pack(record: Record) -> str:
    """One line of JSON that XML and YAML can hold."""
    text = ENCODER.encode(record).decode()
    if text.isascii() and "\x7f" not in text:
        return text
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def spooled(head: Callable[[], str], entries: Iterable[str], stream: BinaryIO) -> None:
    """Write the entries after a head that counts them, so that a cut-off export shows."""
    spool = Spool[bytes](MIB, bytes, bytes)
    block: list[str] = []
    size = 0
    for entry in entries:
        block.append(entry)
        if (size := size + len(entry)) >= _BLOCK_LENGTH:
            spool.append("".join(block).encode(), size)
            block, size = [], 0
    stream.write(head().encode())
    stream.writelines(spool)
    stream.write("".join(block).encode())


def carried_record(
    source: Source,
    packed: str | bytes,
    entry: Exported,
    entry_of: Callable[[Record], Exported],
    name: str,
    locator: str | None = None,
) -> Record:
    """The packed record, if exporting it gives the entry that carries it.

    Otherwise somebody changed one of the two, and the entry called `name` is contradictory.
    """
    source.carries_records = True
    try:
        record = _unpacked(packed.encode() if isinstance(packed, str) else packed)
        if entry_of(record) == entry:
            return record
        problem = f"this entry differs from the {record.outcome} record that it carries"
    except (InputError, DecodeError, ValueError, TypeError, RecursionError):
        problem = _INVALID
    return source.record(name, CONTRADICTORY, locator=locator, message=problem)


def without_invalid(batch: list[Record], source: Source) -> list[Record]:
    """The rest of trusting carried records, which is many times as fast for a batch."""
    if not any(broken_invariants(batch)):
        return batch
    return [
        source.record(record.subject.id, CONTRADICTORY, message=_INVALID)
        if any(broken_invariants([record]))
        else record
        for record in batch
    ]


def _unpacked(packed: bytes) -> Record:
    record = RECORD_DECODER.decode(packed)
    if ENCODER.encode(record) == packed:
        return record
    # It was respelled, or a key is repeated: it takes the whole validator to tell which.
    from execmatrix.contract.validate import parse_records  # Slow to import.

    return parse_records(packed, CARRIER)[0]


def write_items(items: Iterable[object], stream: BinaryIO) -> None:
    separator = b"\n"
    stream.write(b"[")
    for item in items:
        stream.write(separator + msgspec.json.encode(item))
        separator = b",\n"
    stream.write(b"\n]")
