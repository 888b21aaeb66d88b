import json
from collections import Counter
from itertools import product

import msgspec
import pytest

from execfixtures.levels import FEATURES
from execfixtures.producer import CASES, explore
from execfixtures.seeded_random import SeededRandom
from execmatrix.contract.rules.catalog import GROUPS
from execmatrix.contract.vocabulary import KINDS, OUTCOME_TABLE, OUTCOMES
from execmatrix.harness.mutants.producer import MUTANTS
from execmatrix.harness.witness.evidence import ProducerExpectation
from execmatrix.protocol.messages import Produce

FULL = FEATURES["producer"]


def runs(seed, needs=frozenset()):
    """The check and the expected record of each case that has a record for the run."""
    scenarios = [case.scenario(seed) for case in CASES.values() if case.needs <= needs | FULL]
    pairs = [(s.request["check"], s.expected["truth"]["run"]) for s in scenarios]
    return [(check, run) for check, run in pairs if run]


@pytest.mark.parametrize(
    ("name", "outcome", "reason", "stage", "ran"),
    [
        ("disabled-before-capability-absent", "skip", "disabled", "planned", False),
        ("capability-absent-before-network-prohibited", "unsupported", None, "planned", False),
        ("network-prohibited-before-input-missing", None, "network-prohibited", "planned", False),
        ("input-missing-before-executable-missing", None, "input-missing", "planned", False),
        ("spawn-denied", "invocation-error", "spawn-denied", "attempted", False),
        ("deadline-then-crash", "timeout", "deadline-exceeded", "launched", True),
        ("deadline-then-cancelled", "timeout", "deadline-exceeded", "launched", True),
        ("cancelled-then-exit-zero", "invocation-error", "cancelled", "launched", True),
        ("report-then-crash", "tool-error", "crashed", "launched", True),
        ("report-missing-killed", "invocation-error", "terminated", "launched", True),
        ("report-missing-exit-fail", "tool-error", "malformed-output", "launched", True),
        ("report-missing-exit-skip", "skip", "declined", "launched", False),
        ("report-green-exit-undeclared", "unresolved", "contradictory", "launched", True),
        ("report-green-exit-fail", "fail", "check-failed", "checked", True),
        ("report-mixed-exit-error", "tool-error", "process-error", "launched", True),
        ("report-mixed-exit-130", "unresolved", "contradictory", "launched", True),
        ("report-backdated", "tool-error", "malformed-output", "launched", True),
        ("exit-zero-declared-skip", "skip", "no-checks", "launched", False),
        ("exit-127-undeclared", "unresolved", "ambiguous-value", "launched", True),
    ],
)
def test_expectations_follow_the_contract(name, outcome, reason, stage, ran):
    run = CASES[f"producer/{name}/required"].scenario(7).expected["truth"]["run"]
    assert (run["outcome"], run["reason"]) == (outcome or run["outcome"], reason or run["reason"])
    assert (run["stage"], run["ran"]) == (stage, ran)


def test_every_expected_record_is_a_row_of_the_outcome_table():
    for _, run in runs(3, {"junit"}):
        assert any(
            run["outcome"] == row.outcome
            and run["reason"] in row.reasons
            and run["stage"] in row.stages
            and run["ran"] in row.ran
            for row in OUTCOME_TABLE
        ), run


@pytest.mark.parametrize("seed", [1, 2])
def test_each_outcome_meets_each_value_of_each_trait(seed):
    traits = [
        (lambda check: check["subject"]["kind"], KINDS),
        (lambda check: check["subject"]["revision"] is None, (True, False)),
        (lambda check: check["versionCommand"] is None, (True, False)),
        (lambda check: not check["inputs"], (True, False)),
        (lambda check: check["subject"]["id"].isascii(), (True, False)),
        (
            lambda check: (check["required"], check["artifactStatus"]),
            list(product((True, False), ("real", "test-only", "synthetic"))),
        ),
    ]
    all_runs = runs(seed)
    for trait, values in traits:
        met = {(run["outcome"], trait(check)) for check, run in all_runs}
        assert met == set(product(OUTCOMES, values))


def test_each_reason_is_reached_required_and_optional_with_and_without_a_revision():
    all_runs = runs(1, {"junit"})
    reasons = {run["reason"] for _, run in all_runs}
    assert len(reasons) == 25
    for trait in (lambda check: check["required"], lambda check: not check["subject"]["revision"]):
        met = {(run["reason"], trait(check)) for check, run in all_runs}
        assert met == set(product(reasons, (True, False)))


def test_each_outcome_comes_twice_for_one_subject():
    met = Counter((run["outcome"], check["subject"]["id"]) for check, run in runs(1))
    assert {outcome for (outcome, _), times in met.items() if times > 1} == set(OUTCOMES)


def test_the_seed_changes_values_but_no_outcome():
    first, second = runs(1, {"junit"}), runs(2, {"junit"})
    assert [run for _, run in first] == [run for _, run in second]
    assert all(a["command"] != b["command"] for (a, _), (b, _) in zip(first, second, strict=True))


def test_no_request_names_its_scenario():
    for case in CASES.values():
        scenario = case.scenario(1)
        check = scenario.request["check"]
        told = json.dumps([check["subject"]["id"], check["command"][:5], *scenario.files])
        assert not any(word in told for word in case.id.split("/")[1].split("-") if len(word) > 4)


def test_scenarios_are_requests_of_the_protocol():
    explored = [explore(SeededRandom(seed, "x"), FULL | {"junit"}) for seed in range(200)]
    for scenario in [*(case.scenario(1) for case in CASES.values()), *explored]:
        msgspec.convert(scenario.request, Produce)
        assert json.loads(json.dumps(scenario.expected)) == scenario.expected
        msgspec.convert(scenario.expected, ProducerExpectation)
    assert {
        s.expected["truth"]["run"]["outcome"] for s in explored if s.expected["truth"]["run"]
    } == set(OUTCOMES)


def test_reports_are_promised_only_to_producers_that_read_them():
    for case in CASES.values():
        assert bool(case.scenario(1).request["check"]["report"]) == ("junit" in case.needs)
    for seed in range(100):
        assert explore(SeededRandom(seed, "x"), frozenset()).request["check"]["report"] is None


def test_every_rule_has_a_case_and_a_mutant():
    rules = {rule.id for rule in GROUPS["producers"]}
    assert {case.rule for case in CASES.values()} == rules
    assert {mutant.breaks for mutant in MUTANTS.values()} == rules
