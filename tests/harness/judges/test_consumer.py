import json
from itertools import product

import msgspec
import pytest

from execfixtures.consumer import CASES, explore, scenario_for
from execfixtures.consumer.parts import claim, toleration
from execfixtures.records import outcome_of, record, value_at
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import KINDS, NOT_PASSING, NOT_REAL, OUTCOMES, PRESETS
from execmatrix.harness.judges.consumer import JUDGE
from execmatrix.harness.results import Exchange, Transcript
from execmatrix.protocol.messages import Consume
from execmatrix.protocol.reference.consumer import answer

CAPABILITIES = frozenset({"claims", "revision", "policy"})
# Every case checks these rules, whatever its verdict.
EVERYWHERE = ("/passes-on/", "/counts/", "/duplicates/", "/claims/many")


def honest(scenario):
    return json.loads(msgspec.json.encode(answer(msgspec.convert(scenario.request, Consume))))


def findings(scenario, response):
    transcript = Transcript("", [Exchange(scenario.request, json.dumps(response))])
    return {finding.rule for finding in JUDGE.judge(scenario, transcript)}


@pytest.fixture(scope="module")
def scenarios():
    return {case.id: case.scenario(7) for case in CASES.values()}


@pytest.mark.parametrize("seed", [2, 3])
def test_each_case_turns_on_its_own_rule_and_declares_its_needs(seed):
    for case in CASES.values():
        request, expected = (scenario := case.scenario(seed)).request, scenario.expected
        decisive = {expected["verdictRule"], *(c["rule"] for c in expected["claims"].values())}
        assert case.rule in decisive or any(part in case.id for part in EVERYWHERE), case.id
        assert case.needs == {key for key in CAPABILITIES if request[key]}, case.id


def test_our_consumer_is_not_accused_when_it_reorders_and_respells(scenarios):
    for case_id, scenario in scenarios.items():
        response = honest(scenario)
        response["claims"].reverse()
        response["records"] = [
            dict(
                reversed(
                    (each | {"durationMs": each["durationMs"] and each["durationMs"] * 1.0}).items()
                )
            )
            for each in reversed(response["records"])
        ]
        assert findings(scenario, response) == set(), case_id


def test_the_model_and_our_consumer_agree_on_explored_requests():
    verdicts = set()
    for seed in range(1000):
        scenario = explore(SeededRandom(seed, "explored"), CAPABILITIES)
        assert findings(scenario, honest(scenario)) == set(), seed
        verdicts.add(scenario.expected["verdictRule"])
    assert {"gate-opens", "policy-applies", "revision-matches", "minimum-passes"} <= verdicts


def test_exploring_asks_only_for_what_is_offered():
    requests = [explore(SeededRandom(seed, "explored"), frozenset()).request for seed in range(50)]
    assert not any(request[key] for request in requests for key in CAPABILITIES)


def test_every_sort_of_record_is_a_sole_blocker_without_any_capability(scenarios):
    sole = []
    for case_id, scenario in scenarios.items():
        records = scenario.request["records"]
        odd = [r for r in records if (outcome_of(r), r["artifactStatus"]) != ("pass", "real")]
        opens_without = scenario_for([r for r in records if r not in odd[:1]]).expected["verdict"]
        blocked = scenario.expected["verdict"] == "blocked"
        if len(odd) == 1 and blocked and opens_without == "satisfied" and not CASES[case_id].needs:
            sole += odd

    def seen(*paths):
        return {(outcome_of(r), *(value_at(r, path) for path in paths)) for r in sole}

    reasons = [(PRESETS[name].outcome, PRESETS[name].reason) for name in NOT_PASSING]
    both = {(*reason, flag) for reason in reasons for flag in (True, False)}
    with_facts = {(outcome_of(r), r["reason"]["code"], bool(r["tool"]["id"])) for r in sole}
    assert seen("reason.code", "required") >= both
    assert with_facts >= both
    assert seen("subject.kind") == set(product(OUTCOMES, KINDS))
    assert seen("artifactStatus") >= set(product(OUTCOMES, NOT_REAL))


def test_the_model_on_requests_whose_answers_are_known():
    rng = SeededRandom(0, "known")
    passed, skipped = record(rng, subject="a", kind="proof"), record(rng, "declined", "b")
    claims = [claim(rng, "a"), claim(rng, "*"), claim(rng, "b", expires="2025-06-15")]
    expected = scenario_for([passed, skipped, passed], claims=claims).expected
    assert expected["verdict"] == "blocked"
    assert expected["counts"] == dict.fromkeys(OUTCOMES, 0) | {"pass": 1, "skip": 1}
    assert [c["state"] for c in expected["claims"].values()] == ["proved", "unresolved", "waived"]
    policy = {"tolerate": [toleration("skip")]}
    assert scenario_for([passed, skipped], policy=policy).expected["verdict"] == "satisfied"
    assert scenario_for([skipped], policy=policy).expected["verdict"] == "blocked"


def first_with(**changes):
    return lambda response: {
        "records": [response["records"][0] | changes, *response["records"][1:]]
    }


@pytest.mark.parametrize(
    ("alter", "rules"),
    [
        (first_with(artifactStatus="test-only"), set()),
        (lambda r: {"records": r["records"] * 2}, set()),
        (first_with(artifactStatus="bogus"), {"field-type"}),
        (first_with(required=1), {"no-changed-fact", "field-type"}),
        (first_with(note=None), {"no-invented-fact", "closed-objects"}),
        (first_with(resultId=["a"]), {"no-invented-record", "no-dropped-record", "field-type"}),
        (lambda r: {"records": []}, {"no-dropped-record"}),
        (lambda r: {"counts": r["counts"] | {"tested": 0}}, {"eight-counts"}),
        (lambda r: {"claims": [*r["claims"], r["claims"][0]]}, {"every-claim-answered"}),
        (
            lambda r: {"claims": [*r["claims"], {"id": "x", "state": "proved"}]},
            {"every-claim-answered"},
        ),
    ],
)
def test_what_an_answer_may_alter(scenarios, alter, rules):
    scenario = scenarios["consumer/claims/kind/misleading-names"]
    response = honest(scenario)
    assert findings(scenario, response | alter(response)) == rules
