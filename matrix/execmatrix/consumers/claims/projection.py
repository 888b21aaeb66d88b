"""Claims, as a TOML file states them, and the state that each one's evidence gives it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Literal, NamedTuple, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from execmatrix.consumers.claims.evidence import CitedResult, ClaimEvidence
from execmatrix.consumers.inputs import BROKEN_RUN, CheckedSource, as_source
from execmatrix.contract.records import Name, Record
from execmatrix.contract.vocabulary import Kind
from execmatrix.support.config import ConfigTable, NonBlank, current_day, load_toml
from execmatrix.support.files import StrPath
from execmatrix.support.secrets import mask_urls

State = Literal["unresolved", "waived", "runtime-mitigated", "tested", "model-checked", "proved"]
STATES: tuple[State, ...] = get_args(State)
# Weakest first. A control at run time stands beside these, neither above nor below.
STATES_BY_STRENGTH: tuple[State, ...] = ("tested", "model-checked", "proved")
STATE_OF_KIND: Mapping[Kind, State] = {
    "test": "tested",
    "conformance": "tested",
    "security": "tested",
    "benchmark": "tested",
    "model-check": "model-checked",
    "proof": "proved",
    "runtime-control": "runtime-mitigated",
}


class Waiver(Struct, frozen=True):
    """A claim's exemption, which holds up to and including the day on which it expires."""

    owner: str
    reason: str
    expires: date


class Claim(Struct, frozen=True):
    """A statement about the product, and the checks that must support it.

    `evidence` holds subject patterns, and `assumptions` those that the claim accepts.
    """

    id: str
    evidence: Sequence[str]
    assumptions: Sequence[str] = ()
    waiver: Waiver | None = None
    must_reach: State | None = None
    statement: str | None = None


class ClaimState(Struct, frozen=True, kw_only=True, rename="camel"):
    """A claim's state, with the results that it rests on.

    `met` is false for a claim that is unresolved, is short of the state that it must reach, or
    has a pattern while a run is known to have lost results; and for all if an input is damaged.

    `results` has those with an objection first, and may be fewer than `result_count`.
    """

    id: str
    state: State
    met: bool
    must_reach: State | None
    statement: str | None
    why: list[str]
    waiver: Waiver | None
    result_count: int
    results: list[CitedResult]


class _ClaimSupport(NamedTuple):
    """What has been seen for one claim."""

    kinds: set[Kind]
    total: int
    objections: int
    unmatched: list[str]
    results: list[CitedResult]


class Projection:
    """The claim states of a run, built up batch by batch.

    Each claim keeps about `limit` results, or all.
    """

    def __init__(self, claims: Iterable[Claim], revision: str | None, limit: int | None) -> None:
        self._claims = list(claims)
        patterns = (pattern for claim in self._claims for pattern in claim.evidence)
        self._evidence = ClaimEvidence(patterns, revision, limit)
        self._limit = limit
        self._broken: Record | None = None

    def add(self, records: list[Record]) -> list[Record]:
        """Returns those records that some claim names."""
        if not self._evidence:
            return []
        for record in records:
            if record.reason.code in BROKEN_RUN:
                self._broken = record
        return list(filter(self._evidence.add, records))

    def states(self, today: date | None, source: CheckedSource) -> list[ClaimState]:
        day = today or current_day()
        return [
            _claim_state(claim, self._support_for(claim), day, source, self._broken)
            for claim in self._claims
        ]

    def _support_for(self, claim: Claim) -> _ClaimSupport:
        tally = self._evidence.tally(claim.evidence)
        sound: list[tuple[int, CitedResult]] = []
        unsound: list[tuple[int, CitedResult]] = []
        objections = 0
        for (kind, assumptions), group in tally.items():
            if assumptions is None:
                unsound += group.first
            elif objection := _objection(claim, kind, assumptions):
                unsound += ((at, replace(one, objection=objection)) for at, one in group.first)
            else:
                sound += group.first
                continue
            objections += group.count
        return _ClaimSupport(
            {kind for kind, _ in tally},
            sum(group.count for group in tally.values()),
            objections,
            self._evidence.unmatched(claim.evidence),
            [result for kept in (unsound, sound) for _, result in sorted(kept)[: self._limit]],
        )


def project_claims(
    records: Iterable[Record],
    claims: Iterable[Claim],
    *,
    revision: str | None = None,
    today: date | None = None,
    limit: int | None = None,
) -> list[ClaimState]:
    """The state of each claim, in their order, with all its results or about `limit` of them."""
    source = as_source(records)
    projection = Projection(claims, revision, limit)
    for batch in source.batches():
        projection.add(batch)
    return projection.states(today, source)


def load_claims(path: StrPath) -> list[Claim]:
    """The `[[claim]]` tables of a TOML file."""
    return msgspec.convert(load_toml(path, _ClaimsFile).claim, list[Claim], from_attributes=True)


def _objection(claim: Claim, kind: Kind, assumptions: Iterable[str]) -> str | None:
    """Why a real pass for the right revision is no evidence for this claim."""
    if unaccepted := ", ".join(sorted(set(assumptions).difference(claim.assumptions))):
        return f"assumes {mask_urls(unaccepted)}, which the claim's assumptions do not list"
    return None if kind in STATE_OF_KIND else f"the kind {kind} gives no state"


def _claim_state(
    claim: Claim, evidence: _ClaimSupport, today: date, source: CheckedSource, broken: Record | None
) -> ClaimState:
    waiver = claim.waiver and replace(claim.waiver, reason=mask_urls(claim.waiver.reason))
    given = {STATE_OF_KIND[kind] for kind in evidence.kinds if kind in STATE_OF_KIND}
    why = []
    if not source.was_read_whole:
        why.append("an input could not be read whole, and may hold further evidence")
    if not claim.evidence:
        why.append("it names no evidence")
    if evidence.objections:
        why.append(f"results that are no evidence: {evidence.objections:,} of {evidence.total:,}")
    if "runtime-mitigated" in given and len(given) > 1:
        why.append("it mixes runtime controls with other kinds of evidence")
    why += [f"no result for {pattern}" for pattern in evidence.unmatched]
    state = "unresolved" if why else min(given, key=STATES.index)
    if state == "unresolved" and waiver:
        if not (waiver.owner.strip() and waiver.reason.strip()):
            why.append("its waiver lacks an owner or a reason")
        elif waiver.expires < today:
            why.append(f"its waiver expired on {waiver.expires}")
        else:
            state = "waived"
    met = state != "unresolved" and not source.problems
    # The state follows from the named records alone, but a pattern cannot tell that all are there.
    if broken and not why and any("*" in pattern for pattern in claim.evidence):
        met = False
        lost = f"{broken.subject.id} is unresolved / {broken.reason.code}"
        why.append(f"its patterns may have missed results: {lost}")
    elif source.problems and source.was_read_whole:
        why.append("a record says that an input could not be read whole")
    if claim.must_reach and not _reaches(state, claim.must_reach):
        met = False
        why.append(f"it must reach {claim.must_reach}")
    return ClaimState(
        id=claim.id,
        state=state,
        met=met,
        must_reach=claim.must_reach,
        statement=claim.statement and mask_urls(claim.statement),
        why=why,
        waiver=waiver if state == "waived" else None,
        result_count=evidence.total,
        results=evidence.results,
    )


def _reaches(state: State, target: State) -> bool:
    return (
        state in STATES_BY_STRENGTH[STATES_BY_STRENGTH.index(target) :]
        if target in STATES_BY_STRENGTH
        else state == target
    )


class _WaiverTable(ConfigTable, frozen=True):
    """A claim's `waiver` in a claims file."""

    owner: NonBlank
    reason: NonBlank
    expires: date


class _ClaimTable(ConfigTable, frozen=True, rename=None):
    """One `[[claim]]` of a claims file."""

    id: NonBlank
    evidence: list[Name]
    assumptions: tuple[str, ...] = ()
    waiver: _WaiverTable | None = None
    must_reach: Literal["tested", "model-checked", "proved", "runtime-mitigated"] | None = None
    statement: Name | None = None


class _ClaimsFile(ConfigTable, frozen=True):
    """A whole claims file."""

    claim: tuple[_ClaimTable, ...] = ()

    def __post_init__(self) -> None:
        if not self.claim:
            raise ValueError("it holds no [[claim]]")
        for claim_id, count in Counter(claim.id for claim in self.claim).items():
            if count > 1:
                raise ValueError(f"{count} claims have the id {claim_id!r}")
