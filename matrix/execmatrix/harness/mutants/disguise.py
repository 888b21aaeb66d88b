"""Converting a record so that it stays valid, as a careful liar would."""

from execmatrix.contract.invariants import PROCESS_FACTS
from execmatrix.contract.vocabulary import (
    BEFORE_LAUNCH,
    CANDIDATES,
    OUTCOME_TABLE,
    Candidate,
    Outcome,
    ReasonCode,
)
from execmatrix.protocol.messages import Json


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
