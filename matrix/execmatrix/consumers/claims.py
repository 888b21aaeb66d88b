"""Claim projection: the state that each claim's evidence gives it, and no better one."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Literal, get_args

from msgspec import Struct

from execmatrix.consumers.intake import BROKEN_RUN, take_in
from execmatrix.consumers.pattern_index import PatternIndex
from execmatrix.contract.records import Record
from execmatrix.contract.vocabulary import Kind, Outcome, ReasonCode
from execmatrix.support.settings import current_day

State = Literal["unresolved", "waived", "runtime-mitigated", "tested", "model-checked", "proved"]
STATES: tuple[State, ...] = get_args(State)
# Weakest first. A control at run time stands beside these, neither above nor below.
LADDER: tuple[State, ...] = ("tested", "model-checked", "proved")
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
    """Holds up to and including the day on which it expires."""

    owner: str
    reason: str
    expires: date


class Claim(Struct, frozen=True):
    """`evidence` holds subject patterns, and `assumptions` those that the claim accepts."""

    id: str
    evidence: Sequence[str]
    assumptions: Sequence[str] = ()
    waiver: Waiver | None = None
    must_reach: State | None = None
    statement: str | None = None


class Result(Struct, frozen=True, gc=False, rename="camel"):
    """A record that a claim names. `objection` says why it is no evidence."""

    result_id: str
    subject: str
    kind: Kind
    outcome: Outcome
    code: ReasonCode
    objection: str | None


class ClaimState(Struct, frozen=True, kw_only=True, rename="camel"):
    """`met` is false for a claim that is unresolved, is short of the state that it must reach, or
    has a pattern while a run is known to have lost results.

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
    results: list[Result]


class _Evidence:
    """What has been seen for one claim."""

    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.accepted = frozenset(claim.assumptions)
        self.unmatched = dict.fromkeys(claim.evidence)
        self.kinds: set[Kind] = set()
        self.sound: list[Result] = []
        self.unsound: list[Result] = []
        self.count = self.objections = 0
        self.latest: Record | None = None


class Projection:
    """Is given the records a batch at a time. Each claim keeps about `limit` results, or all."""

    def __init__(self, claims: Iterable[Claim], revision: str | None, limit: int | None) -> None:
        self._evidence = [_Evidence(claim) for claim in claims]
        self._revision = revision
        self._limit = float("inf") if limit is None else limit
        self._broken: Record | None = None
        self._index = PatternIndex[tuple[_Evidence, str]]()
        for evidence in self._evidence:
            for pattern in evidence.unmatched:
                self._index.add(pattern, (evidence, pattern))

    def add(self, records: list[Record]) -> list[Record]:
        """Returns those records that some claim names."""
        named = []
        for record in records if self._index else ():
            if record.reason.code in BROKEN_RUN:
                self._broken = record
            if found := self._index.fitting(record.subject.id):
                named.append(record)
                for evidence, pattern in found:
                    if evidence.unmatched:
                        evidence.unmatched.pop(pattern, None)
                    if evidence.latest is not record:
                        self._weigh(record, evidence)
        return named

    def _weigh(self, record: Record, evidence: _Evidence) -> None:
        subject, outcome = record.subject, record.outcome
        objection = None
        if outcome != "pass":
            objection = "not a pass"
        elif record.artifact_status != "real":
            objection = record.artifact_status
        elif self._revision is not None and subject.revision != self._revision:
            objection = f"for revision {subject.revision}" if subject.revision else "no revision"
        elif record.assumptions and not evidence.accepted.issuperset(record.assumptions):
            unaccepted = ", ".join(sorted(set(record.assumptions) - evidence.accepted))
            objection = f"assumes {unaccepted}, which the claim's assumptions do not list"
        elif subject.kind not in STATE_OF_KIND:
            objection = f"the kind {subject.kind} gives no state"
        evidence.latest = record
        evidence.count += 1
        evidence.objections += objection is not None
        evidence.kinds.add(subject.kind)
        kept = evidence.sound if objection is None else evidence.unsound
        if len(kept) < self._limit:
            code = record.reason.code
            kept.append(
                Result(record.result_id, subject.id, subject.kind, outcome, code, objection)
            )

    def states(self, today: date | None, *, inputs_whole: bool) -> list[ClaimState]:
        day = today or current_day()
        return [_conclude(evidence, day, inputs_whole, self._broken) for evidence in self._evidence]


def _conclude(
    evidence: _Evidence, today: date, inputs_whole: bool, broken: Record | None
) -> ClaimState:
    claim, waiver = evidence.claim, evidence.claim.waiver
    given = {STATE_OF_KIND[kind] for kind in evidence.kinds if kind in STATE_OF_KIND}
    why = []
    if not inputs_whole:
        why.append("an input could not be read whole, and may hold further evidence")
    if not claim.evidence:
        why.append("it names no evidence")
    if evidence.objections:
        why.append(f"results that are no evidence: {evidence.objections:,} of {evidence.count:,}")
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
    met = state != "unresolved"
    # The state follows from the named records alone, but a pattern cannot tell that all are there.
    if broken and not why and any("*" in pattern for pattern in claim.evidence):
        met = False
        lost = f"{broken.subject.id} is unresolved / {broken.reason.code}"
        why.append(f"its patterns may have missed results: {lost}")
    if claim.must_reach and not _reaches(state, claim.must_reach):
        met = False
        why.append(f"it must reach {claim.must_reach}")
    return ClaimState(
        id=claim.id,
        state=state,
        met=met,
        must_reach=claim.must_reach,
        statement=claim.statement,
        why=why,
        waiver=waiver if state == "waived" else None,
        result_count=evidence.count,
        results=evidence.unsound + evidence.sound,
    )


def _reaches(state: State, target: State) -> bool:
    return state in LADDER[LADDER.index(target) :] if target in LADDER else state == target


def project_claims(
    records: Iterable[Record],
    claims: Iterable[Claim],
    *,
    revision: str | None = None,
    today: date | None = None,
    limit: int | None = None,
) -> list[ClaimState]:
    """The state of each claim, in their order, with all its results or about `limit` of them."""
    intake = take_in(records)
    projection = Projection(claims, revision, limit)
    for batch in intake.batches():
        projection.add(batch)
    return projection.states(today, inputs_whole=not intake.problems)
