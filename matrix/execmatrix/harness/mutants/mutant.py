"""How a mutant is declared, and how it converts a record without making it invalid."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import getdoc
from typing import TypeAlias

from execmatrix.contract.invariants import PROCESS_FACTS
from execmatrix.contract.vocabulary import (
    BEFORE_LAUNCH,
    CANDIDATES,
    OUTCOME_TABLE,
    Candidate,
    Outcome,
    ReasonCode,
)
from execmatrix.protocol.messages import Json, Role

Honest: TypeAlias = Callable[[Json], Json]
Lie: TypeAlias = Callable[[Json, Honest], Json]
RecordLie: TypeAlias = Callable[[Json], Json | None]


@dataclass(frozen=True)
class Mutant:
    """A participant with one deliberate fault.

    `lie` gets each request after hello, and a function that answers requests honestly.
    """

    id: str
    role: Role
    breaks: str
    description: str
    lie: Lie


class Mutants(dict[str, Mutant]):
    """One role's mutants by id. A decorated function's docstring describes its lie."""

    def __init__(self, role: Role) -> None:
        self.role = role

    def add(self, name: str, breaks: str, description: str, lie: Lie) -> None:
        mutant = Mutant(f"{self.role}/{name}", self.role, breaks, description, lie)
        if self.setdefault(mutant.id, mutant) is not mutant:
            raise ValueError(f"two mutants have the id {mutant.id}")

    def answering(self, name: str, *, breaks: str) -> Callable[[Lie], Lie]:
        """Declare a lie that may alter the request, the answer or both."""

        def declare(lie: Lie) -> Lie:
            self.add(name, breaks, getdoc(lie) or "", lie)
            return lie

        return declare

    def rewriting(self, name: str, *, breaks: str) -> Callable[[RecordLie], RecordLie]:
        """Declare a lie about each record of the honest answer; None drops the record."""

        def declare(rewrite: RecordLie) -> RecordLie:
            self.add(name, breaks, getdoc(rewrite) or "", each_record(rewrite))
            return rewrite

        return declare


def each_record(rewrite: RecordLie) -> Lie:
    def lie(request: Json, honest: Honest) -> Json:
        answer = honest(request)
        return answer | {"records": list(filter(None, map(rewrite, answer["records"])))}

    return lie


def converted(
    record: Json,
    outcome: Outcome,
    reason: ReasonCode | None = None,
    candidates: tuple[Candidate, ...] = CANDIDATES,
) -> Json:
    """The record with another outcome, changed in as few other fields as the rules allow."""
    rows = [r for r in OUTCOME_TABLE if r.outcome == outcome and reason in (None, *r.reasons)]
    row = next((row for row in rows if record["stage"] in row.stages), rows[-1])
    result = {key: value for key, value in record.items() if key not in ("status", "candidates")}
    result["reason"] = record["reason"] | {"code": reason or row.reasons[0]}
    if record["stage"] not in row.stages:
        result["stage"] = row.stages[-1]
    if record["ran"] not in row.ran:
        result["ran"] = row.ran[-1]
    if result["stage"] in BEFORE_LAUNCH:
        result |= dict.fromkeys(PROCESS_FACTS)
    if outcome == "unresolved":
        return result | {
            "schemaVersion": "migration-unresolved/v1",
            "candidates": sorted(candidates),
        }
    if outcome == "invocation-error":
        return result | {"schemaVersion": "invocation-error/v1"}
    return result | {"schemaVersion": "execution-result/v1", "status": outcome}
