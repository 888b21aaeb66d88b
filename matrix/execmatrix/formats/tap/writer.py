"""Records as TAP, and back."""

from collections.abc import Iterable
from itertools import count
from typing import BinaryIO

from msgspec import Struct

from execmatrix.contract.records import Record
from execmatrix.formats.base.carry import (
    CARRIER,
    appearance,
    caption,
    carried_record,
    pack,
    spooled,
)
from execmatrix.formats.base.source import Source, Writer
from execmatrix.formats.tap.point import TestPoint

LOSSES = (
    "fail, timeout, tool-error, invocation-error, unresolved and a pass that is not real all show "
    "as `not ok`; unsupported shows as # SKIP, and an expected failure as # TODO",
    "whether a check is required, and all its facts, are only in the carried record",
)

_DIRECTIVES = {"skipped": "SKIP", "expected-failure": "TODO"}


class _Line(Struct, gc=False):
    """A test line as its ordinary readers see it."""

    ok: bool
    text: str
    message: str | None


def write(records: Iterable[Record], stream: BinaryIO) -> None:
    numbers = count(1)

    def entry(record: Record) -> str:
        line = _line_of(record)
        said = f"  message: {_quoted(line.message)}\n" if line.message else ""
        return (
            f"{'ok' if line.ok else 'not ok'} {next(numbers)} - {line.text}\n"
            f"  ---\n{said}  {CARRIER}: {_quoted(pack(record))}\n  ...\n"
        )

    # Version 13, because Perl's harness takes 14 for an error.
    spooled(lambda: f"TAP version 13\n1..{next(numbers) - 1}\n", map(entry, records), stream)


def record_in(point: TestPoint, name: str, source: Source, locator: str) -> Record:
    fields = point.fields or {}
    seen = _Line(point.ok, point.text, fields.get("message"))
    return carried_record(source, fields[CARRIER], seen, _line_of, name, locator)


def _line_of(record: Record) -> _Line:
    looks = appearance(record)
    text = _escaped(record.subject.id)
    if directive := _DIRECTIVES.get(looks):
        text = f"{text} # {directive} {_escaped(caption(record))}".lstrip()
    message = _one_line(caption(record)) if looks in ("failed", "broken") else None
    return _Line(looks in ("passed", "skipped"), text, message)


def _one_line(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _escaped(text: str) -> str:
    text = _one_line(text).replace("\\", "\\\\").replace("#", "\\#").strip()
    # A brace at the end of a line would open subtests.
    return text + "." if text.endswith("{") else text


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


WRITER = Writer(write, LOSSES)
