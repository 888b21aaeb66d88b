"""A gate's verdict, with what led to it. Its size does not grow with the number of failures."""

from typing import Any, Literal, TypeAlias

import msgspec
from msgspec import Struct

from execmatrix.consumers.gate.policy import Toleration
from execmatrix.contract.vocabulary import Outcome, ReasonCode

Objection = Literal["not-a-pass", "not-real", "other-revision", "edited-tree", "toleration-expired"]
# The last part is the start of the message, the artifact status, the revision or the expiry.
Cause: TypeAlias = tuple[Objection, Outcome, ReasonCode, str | None]

DETAIL_WIDTH = 160
# The detail of the records that come after too many different ones.
VARIOUS = "(various)"
_MAX_GROUPS = 1000
_MAX_SUBJECTS = 20


class Group(Struct, rename="camel"):
    """Records with one cause, and the subjects of the first few."""

    objection: Objection
    outcome: Outcome
    code: ReasonCode
    detail: str | None
    count: int
    subjects: list[str]

    @property
    def cause(self) -> Cause:
        return self.objection, self.outcome, self.code, self.detail


class Grouping:
    """A bounded collection of groups, by cause."""

    def __init__(self) -> None:
        self._groups: dict[Cause, Group] = {}

    def add(self, cause: Cause, subject: str) -> Group:
        groups = self._groups
        group = groups.get(cause)
        if group is None:
            if len(groups) >= _MAX_GROUPS:
                cause = cause[0], cause[1], cause[2], VARIOUS
            group = groups.get(cause) or groups.setdefault(cause, Group(*cause, 0, []))
        group.count += 1
        if group.count <= _MAX_SUBJECTS:
            group.subjects.append(subject)
        return group

    def largest_first(self) -> list[Group]:
        return sorted(self._groups.values(), key=lambda g: (g.detail == VARIOUS, -g.count))


class Shortfall(Struct, frozen=True):
    """A minimum that was not reached."""

    subject: str
    minimum: int
    passes: int


class Verdict(Struct, frozen=True, kw_only=True, rename="camel"):
    """The gate's answer, with what led to it.

    Counts are by true outcome, whatever was tolerated.
    """

    counts: dict[Outcome, int]
    revision: str | None
    required_passes: int
    # The passes that rest on an undeclared exit code of 0.
    exit_code_only: int = 0
    blockers: list[Group]
    missing: list[str]
    shortfalls: list[Shortfall]
    problems: list[str]
    tolerated: list[Group]
    flaky: list[Group]
    optional: list[Group]
    unneeded: list[Toleration]

    @property
    def satisfied(self) -> bool:
        objections = self.blockers or self.missing or self.shortfalls or self.problems
        return self.required_passes > 0 and not objections

    @property
    def word(self) -> Literal["satisfied", "blocked"]:
        return "satisfied" if self.satisfied else "blocked"

    def __bool__(self) -> bool:
        # Without this, `if gate(...)` would be true of a blocked gate.
        return self.satisfied

    def as_json(self) -> dict[str, Any]:
        return {"verdict": self.word, **msgspec.to_builtins(self)}
