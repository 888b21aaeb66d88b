"""A broken rule, with its place."""

from typing import Any, NamedTuple

import msgspec

from execmatrix.contract.rules.rule import Rule
from execmatrix.support.text import printable, shorten


class FieldFault(NamedTuple):
    """What is wrong with one field. `found` goes on from the field's name as a sentence."""

    field: str
    found: str
    rule: Rule

    def at(self, file: str, line: int) -> "Violation":
        return Violation(file, line, *self)


class Violation(NamedTuple):
    """A fault in the record that starts at this line of this file."""

    file: str
    line: int
    field: str
    found: str
    rule: Rule

    @property
    def problem(self) -> str:
        return f"{self.field} {self.found} [{self.rule.id}]".lstrip()

    def __str__(self) -> str:
        return printable(f"{self.file}:{self.line}: {self.problem}")

    def as_json(self) -> dict[str, Any]:
        return {
            "file": self.file,
            "line": self.line,
            "field": self.field or None,
            "rule": self.rule.id,
            "message": f"{self.field} {self.found}".lstrip(),
        }


def shown(value: object) -> str:
    """A value as messages quote it."""
    return shorten(msgspec.json.encode(value).decode(), 100)
