import json
from itertools import permutations

import pytest

from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import OUTCOMES
from execfixtures.validator import CASES, explore
from execmatrix.contract.rules.catalog import GROUPS
from execmatrix.contract.validate import validate
from execmatrix.harness.judges.validator import JUDGE
from execmatrix.harness.participants.error import ParticipantError
from execmatrix.harness.results import Exchange, Transcript
from execmatrix.protocol.messages import Compare, Validate
from execmatrix.protocol.reference.validator import answer
from helpers import outcome_of

RULE_IDS = [rule.id for group in ("records", "passing") for rule in GROUPS[group]]


def named_by_our_validator(scenario, folder):
    for name, content in scenario.files.items():
        (folder / name).write_bytes(content)
    paths = [str(folder / name) for name in scenario.files]
    if len(paths) == 2:
        assert validate(paths[0]) == validate(paths[1]) == []
    request = Compare(*paths) if len(paths) == 2 else Validate(*paths)
    return {violation["rule"] for violation in answer(request)["violations"]}


def findings(case_id, *rules):
    response = json.dumps({"violations": [{"rule": rule} for rule in rules]})
    transcript = Transcript("", [Exchange({}, response)])
    scenario = CASES[f"validator/{case_id}"].scenario(1)
    return [finding.rule for finding in JUDGE.judge(scenario, transcript)]


def test_each_file_has_its_one_fault_and_no_other(tmp_path):
    for case in CASES.values():
        scenario = case.scenario(5)
        if scenario.request["type"] == "validate":
            fitting = {rule for fault in scenario.expected["broken"] for rule in fault}
            named = named_by_our_validator(scenario, tmp_path)
            assert named <= fitting, case.id
            assert bool(named) == bool(fitting), case.id


def test_each_pair_is_valid_on_both_sides_and_differs_as_it_says(tmp_path):
    for case in CASES.values():
        scenario = case.scenario(6)
        if scenario.request["type"] == "compare":
            fitting = {rule for fault in scenario.expected["broken"] for rule in fault}
            named = named_by_our_validator(scenario, tmp_path)
            assert named & fitting if fitting else not named, case.id
            # A conversion brings another reason with it.
            assert named <= fitting or case.rule == "no-conversion", case.id


def test_explored_cases_accuse_no_honest_validator(tmp_path):
    for seed in range(300):
        scenario = explore(SeededRandom(seed, "explored"), frozenset())
        named = named_by_our_validator(scenario, tmp_path)
        assert bool(named) == bool(scenario.expected["broken"]), seed
        assert all(named & set(fault) for fault in scenario.expected["broken"]), seed


def test_every_move_between_outcomes_is_asked_as_required_and_as_optional():
    moves = set()
    for case in CASES.values():
        if case.rule == "no-conversion" and case.id.endswith(("-required", "-optional")):
            before, after = map(json.loads, case.scenario(1).files.values())
            moves.add((outcome_of(before), outcome_of(after), before["required"]))
    assert moves == {(*pair, need) for pair in permutations(OUTCOMES, 2) for need in (True, False)}


def test_a_request_does_not_name_its_scenario():
    first, second = (CASES["validator/invalid/six-statuses/ok"].scenario(s) for s in (1, 2))
    assert first.request != second.request
    assert "status" not in first.request["path"]


@pytest.mark.parametrize(
    ("case_id", "named", "expected"),
    [
        ("valid/pass/pass", [], []),
        ("valid/pass/pass", ["time-order"], ["accepts-valid"]),
        ("invalid/six-statuses/ok", ["six-statuses"] * 20, []),
        ("invalid/six-statuses/ok", [], ["six-statuses"]),
        ("invalid/six-statuses/ok", ["field-type"], ["six-statuses"]),
        ("invalid/six-statuses/ok", ["six-statuses", *RULE_IDS[:5]], []),
        ("invalid/six-statuses/ok", ["six-statuses", *RULE_IDS[:6]], ["no-blanket-rejection"]),
        ("invalid/holds-records/empty-file", ["json-syntax"], []),
    ],
)
def test_what_an_answer_must_and_may_name(case_id, named, expected):
    assert findings(case_id, *named) == expected


def test_an_error_is_no_rejection():
    transcript = Transcript("", [Exchange({}, '{"error": "not JSON"}')])
    with pytest.raises(ParticipantError):
        list(JUDGE.judge(CASES["validator/invalid/json-syntax/nan"].scenario(1), transcript))
