"""Claim states as a claim-evidence-manifest/v1.

Its readers take any entry of `evidenceRefs` as success, and guess a state from the entry's kind.
So only passes that establish a claim stand there, all under the kind of the claim's own state.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

from execmatrix.consumers.claims.evidence import CitedResult
from execmatrix.consumers.claims.projection import (
    STATES_BY_STRENGTH,
    ClaimState,
    Projection,
    State,
    load_claims,
)
from execmatrix.consumers.claims.text import cite
from execmatrix.consumers.inputs import as_source
from execmatrix.contract.records import ENCODER, Record
from execmatrix.support.digests import digest_of
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.files import StrPath, atomic_output, relative_path, write_atomically

Json: TypeAlias = dict[str, Any]
# By result id: the record's place in the file of results, and the digest of that line.
Places: TypeAlias = Mapping[str, tuple[str, str]]

_EVIDENCE_KIND: Mapping[State | None, str] = {
    "tested": "behavior",
    "model-checked": "model",
    "proved": "proof",
    "runtime-mitigated": "runtime",
}
_DEFAULTS = "Criticality medium and level A0 are defaults: the claims file states neither."


def export_manifest(
    records: Iterable[Record],
    claims_file: StrPath,
    path: StrPath,
    *,
    revision: str | None = None,
    today: date | None = None,
    sources: Iterable[StrPath] = (),
) -> list[ClaimState]:
    """Write the manifest, and beside it `NAME.results.jsonl` with the records that it cites.

    `sources` are the files and folders that the records come from; nothing is written there.
    """
    if path == "-" or (Path(path).exists() and not Path(path).is_file()):
        raise ExecmatrixError(f"{path}: a manifest must be a file, for its records go beside it")
    projection = Projection(load_claims(claims_file), revision, limit=None)
    results = Path(path).with_suffix(".results.jsonl")
    _refuse_overwriting([Path(path), results], [claims_file, *sources])
    results_name = _relative(results)
    checked = as_source(records)
    places: dict[str, tuple[str, str]] = {}
    with atomic_output(results) as stream:
        for batch in checked.batches():
            for record in projection.add(batch):
                line = ENCODER.encode(record)
                stream.write(line + b"\n")
                places[record.result_id] = f"{results_name}#L{len(places) + 1}", digest_of(line)
    claims = projection.states(today, checked)
    entries = [_claim_entry(claim, number, places) for number, claim in enumerate(claims, 1)]
    statuses = Counter(entry["status"] for entry in entries)
    manifest = {
        "schemaVersion": "claim-evidence-manifest/v1",
        "generatedAt": datetime.now(UTC).isoformat(timespec="seconds"),
        "sourceArtifacts": [
            {"id": name, "kind": "other", "path": source, "present": True, "required": True}
            for name, source in (("results", results_name), ("claims", _relative(claims_file)))
        ],
        "claims": entries,
        "summary": {
            "totalClaims": len(entries),
            "fullySupported": statuses["satisfied"],
            "partiallySupported": statuses["partial"],
            "waived": statuses["waived"],
            "unresolved": statuses["unresolved"],
        },
    }
    write_atomically(path, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
    return claims


def _refuse_overwriting(outputs: Iterable[Path], sources: Iterable[StrPath]) -> None:
    """An output would replace an input file, or be taken for a folder's evidence next time."""
    for output, source in product(outputs, sources):
        if output.resolve().is_relative_to(Path(source).resolve()):
            raise ExecmatrixError(f"{output} would be written into the input {source}")


def _relative(path: StrPath) -> str:
    """Readers refuse a path that is absolute or holds two dots, so such a one shrinks to a name."""
    relative = relative_path(path)
    return re.sub(r"\.\.+", ".", Path(path).name) if ".." in relative else relative


def _claim_entry(claim: ClaimState, number: int, places: Places) -> Json:
    kind = _EVIDENCE_KIND.get(claim.state)
    supporting, others = (claim.results, []) if kind else ([], claim.results)
    gaps = [*claim.why, *(_describe_result(result, places) for result in others)]
    if claim.state == "runtime-mitigated":
        gaps.append("a control at run time mitigates this claim; no check establishes it")
    status: str = claim.state if kind is None else "partial"
    if claim.met and claim.state in STATES_BY_STRENGTH:
        status = "satisfied"
    return {
        "id": claim.id,
        "statement": claim.statement or claim.id,
        "criticality": "medium",
        "targetLevel": "A0",
        "achievedLevel": "A0",
        "status": status,
        "evidenceRefs": [
            {
                "id": f"claim-{number}:{result.result_id}",
                "kind": kind,
                "artifactPath": places[result.result_id][0],
                "sourceArtifactId": "results",
                "description": _describe_result(result, places),
            }
            for result in supporting
        ],
        "proofObligationRefs": [],
        "missingEvidenceRefs": [
            {
                "id": f"claim-{number}:gap-{position}",
                "expectedKind": _EVIDENCE_KIND.get(claim.must_reach, "other"),
                "reason": gap,
            }
            for position, gap in enumerate(gaps, 1)
        ],
        "waiverRefs": [
            {
                "id": f"claim-{number}:waiver",
                "sourceArtifactId": "claims",
                "status": "active",
                **msgspec.to_builtins(waiver),
            }
            for waiver in filter(None, [claim.waiver])
        ],
        "notes": [f"State: {claim.state}.", _DEFAULTS],
    }


def _describe_result(result: CitedResult, places: Places) -> str:
    return f"Result {result.result_id} ({places[result.result_id][1]}) is {cite(result)}"
