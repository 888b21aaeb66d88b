"""Claim states that are inflated or withheld. All else in the answer stays true."""

from collections.abc import Callable
from datetime import date, timedelta

from execmatrix.harness.mutants.consumer.request_edits import (
    RequestEdit,
    as_real_pass,
    has_reason,
    ignoring,
    is_test_only,
    last_record_wins,
    null_revision_matches,
    seeing,
    with_edited_request,
    without_limitations,
)
from execmatrix.harness.mutants.mutant import Honest, Mutants
from execmatrix.protocol.messages import Json

MUTANTS = Mutants("consumer")


def _states(name: str, rule: str, description: str, edit: RequestEdit) -> None:
    MUTANTS.add(name, rule, description, with_edited_request("claims", edit))


def _claims(rewrite: Callable[[Json], Json]) -> RequestEdit:
    return lambda request: {"claims": [claim | rewrite(claim) for claim in request["claims"]]}


def _of_kind(kind: str, field: str, part: str) -> RequestEdit:
    return seeing(
        lambda r: part in r["subject"][field],
        lambda r: r | {"subject": r["subject"] | {"kind": kind}},
    )


def _a_day_behind(request: Json) -> Json:
    return {"today": (date.fromisoformat(request["today"]) - timedelta(1)).isoformat()}


_PRESENT, _REAL_PASS = "evidence-is-present", "evidence-is-real-pass"
_states(
    "first-piece-is-enough",
    _PRESENT,
    "Reads only the first piece of evidence.",
    _claims(lambda claim: {"evidence": claim["evidence"][:1]}),
)
_states(
    "overlooks-synthetic-evidence",
    _REAL_PASS,
    "Leaves synthetic records out of the evidence, and rests on the others.",
    ignoring(lambda record: record["artifactStatus"] == "synthetic"),
)
_states(
    "overlooks-expected-failures",
    _REAL_PASS,
    "Leaves expected failures out of the evidence.",
    ignoring(has_reason("expected-failure")),
)
_states(
    "doubts-exit-codes",
    "state-from-kind",
    "Takes no pass for evidence if its exit code is not 0.",
    ignoring(lambda record: record["exitCode"]),
)
_states(
    "evidence-by-prefix",
    _PRESENT,
    "Matches evidence by its start.",
    _claims(lambda claim: {"evidence": [f"{piece}*" for piece in claim["evidence"]]}),
)
_states(
    "optional-is-no-evidence",
    _REAL_PASS,
    "Leaves optional records out of a claim.",
    ignoring(lambda record: not record["required"]),
)
_states(
    "test-only-is-evidence",
    _REAL_PASS,
    "Takes a test-only pass as evidence.",
    seeing(is_test_only, as_real_pass),
)
_states(
    "inconclusive-proves",
    _REAL_PASS,
    "Takes a solver that gave up as evidence.",
    seeing(has_reason("inconclusive"), as_real_pass),
)
_states("last-evidence-wins", _REAL_PASS, "Looks at each subject's last record.", last_record_wins)
_states(
    "evidence-without-revision",
    "evidence-fits-revision",
    "Takes evidence with a null revision.",
    null_revision_matches,
)
_states(
    "first-assumption-only",
    "assumptions-accepted",
    "Checks a record's first assumption.",
    seeing(bool, lambda record: record | {"assumptions": record["assumptions"][:1]}),
)
_states(
    "model-check-proves",
    "state-from-kind",
    "Calls a model check a proof.",
    _of_kind("proof", "kind", "model-check"),
)
_states(
    "other-is-tested",
    "state-from-kind",
    "Calls the kind other a test.",
    _of_kind("test", "kind", "other"),
)
_states(
    "state-from-name",
    "state-from-kind",
    "Finds a proof in a subject's name.",
    _of_kind("proof", "id", "proof"),
)
_states(
    "waiver-lasts-a-day-longer",
    "waiver-expires",
    "Honours a waiver that expired yesterday.",
    _a_day_behind,
)
_states(
    "ignores-waivers",
    "waiver-replaces-unresolved",
    "Leaves a waived claim unresolved.",
    _claims(lambda _: {"waiver": None}),
)
_states(
    "waiver-hides-state",
    "waiver-replaces-unresolved",
    "Shows any claim with a waiver as waived.",
    _claims(lambda claim: {"evidence": ["none"]} if claim["waiver"] else {}),
)


@MUTANTS.answering("hides-unresolved-claims", breaks="every-claim-answered")
def hides_unresolved_claims(request: Json, honest: Honest) -> Json:
    """Lists only the claims that reached a state."""
    answer = honest(request)
    return answer | {"claims": [c for c in answer["claims"] if c["state"] != "unresolved"]}


_states(
    "edited-tree-is-evidence",
    "edited-tree-is-no-revision",
    "Takes a pass from an edited tree for evidence of the revision.",
    without_limitations,
)
