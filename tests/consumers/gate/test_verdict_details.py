"""What a verdict and a claim's state say besides yes or no: groups, counts and causes."""

from datetime import date

import pytest

from execmatrix.consumers.claims.projection import Claim, Waiver, project_claims
from execmatrix.consumers.gate.evaluate import gate
from execmatrix.consumers.gate.policy import Minimum, Policy, Toleration
from execmatrix.consumers.gate.verdict import VARIOUS
from helpers import make_record

TODAY = date(2026, 5, 1)


def skipped(subject, message, **facts):
    return make_record("declined", subject, message=message, **facts)


def test_only_records_of_the_revision_meet_an_expectation():
    policy = Policy(expect=["unit"], minimum=[Minimum(1, "unit")])
    right = gate([make_record(revision="new")], revision="new", policy=policy)
    assert right.satisfied
    wrong = gate([make_record(revision="old")], revision="new", policy=policy)
    assert (wrong.missing, [short.passes for short in wrong.shortfalls]) == (["unit"], [0])


def test_an_optional_record_makes_no_toleration_needed():
    entry = Toleration("skip", "docs", reason="known")
    records = [make_record(), skipped("docs", None, required=False)]
    verdict = gate(records, policy=Policy([entry]))
    assert (verdict.tolerated, verdict.unneeded) == ([], [entry])
    assert verdict.optional[0].subjects == ["docs"]


def test_entries_by_subject_and_by_message_work_side_by_side():
    policy = Policy([Toleration("skip", "docs"), Toleration("skip", message="no GPU*")])
    assert gate([make_record(), skipped("docs", "slow"), skipped("cuda", "no GPU")], policy=policy)


def test_the_largest_group_comes_first_and_names_twenty_subjects():
    records = [skipped("lone", "rare"), *(skipped(f"t{n}", "common") for n in range(25))]
    answer = gate(records).as_json()
    assert answer["verdict"] == "blocked"
    common, rare = answer["blockers"]
    assert (common["objection"], common["count"], rare["count"]) == ("not-a-pass", 25, 1)
    assert common["subjects"] == [f"t{n}" for n in range(20)]


def test_past_a_thousand_causes_only_new_ones_are_lumped_together():
    messages = [*map(str, range(1003)), "0"]
    blockers = gate([skipped("unit", message) for message in messages]).blockers
    assert len(blockers) == 1001
    assert [(g.detail, g.count) for g in (blockers[0], blockers[-1])] == [("0", 2), (VARIOUS, 3)]


def test_a_limit_shortens_the_results_of_a_claim_but_not_its_counts():
    records = [make_record(reason) for reason in ["check-passed"] * 3 + ["check-failed"] * 4]
    [state] = project_claims(records, [Claim("c", ["unit", "u*"])], limit=2)
    assert (state.result_count, state.why) == (7, ["results that are no evidence: 4 of 7"])
    assert [result.objection for result in state.results] == ["not a pass"] * 2 + [None] * 2


@pytest.mark.parametrize(
    ("records", "claim", "why"),
    [
        ([], Claim("c", []), ["it names no evidence"]),
        (
            [make_record(), make_record(kind="runtime-control")],
            Claim("c", ["unit"]),
            ["it mixes runtime controls with other kinds of evidence"],
        ),
        (
            [],
            Claim("c", ["unit"], waiver=Waiver("ada", " ", TODAY)),
            ["no result for unit", "its waiver lacks an owner or a reason"],
        ),
        (
            [make_record(result_id="one"), make_record(subject="other", result_id="one")],
            Claim("c", ["unit"]),
            ["an input could not be read whole, and may hold further evidence"],
        ),
    ],
)
def test_an_unresolved_claim_says_why(records, claim, why):
    [state] = project_claims(records, [claim], today=TODAY)
    assert (state.state, state.why) == ("unresolved", why)
