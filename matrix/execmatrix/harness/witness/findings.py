"""Holding one field of a record against the values that would be true."""

from collections.abc import Iterator

from execmatrix.contract.violation import shown
from execmatrix.harness.transcript import Finding
from execmatrix.protocol.messages import Json


def among(rule: str, record: Json, field: str, *true: object) -> Iterator[Finding]:
    """A finding unless the field, such as `reason.code`, has one of these values."""
    name, _, member = field.partition(".")
    got = record[name][member] if member else record.get(name)
    if got not in true:
        yield Finding(rule, field, " or ".join(dict.fromkeys(map(shown, true))), shown(got))
