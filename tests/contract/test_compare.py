import json
from itertools import permutations

import pytest

from execmatrix.contract.compare import compare
from execmatrix.contract.vocabulary import OUTCOMES
from execmatrix.harness.mutants.mutant import converted
from execmatrix.support.errors import InputError
from helpers import make_json

RECORD = make_json(
    result_id="r1", duration_ms=5, configuration={"on": True, "n": [1]}, assumptions=("a", "b")
)


@pytest.fixture
def differences(tmp_path):
    def between(before, after):
        for name, records in (("before", before), ("after", after)):
            (tmp_path / name).write_text(json.dumps(records))
        return [
            (found.field, found.rule.id)
            for found in compare(tmp_path / "before", tmp_path / "after")
        ]

    return between


@pytest.mark.parametrize(("was", "now"), list(permutations(OUTCOMES, 2)))
def test_every_move_between_outcomes_is_a_conversion(differences, was, now):
    before = converted(RECORD, was)
    assert differences([before], [converted(before, now)])[0] == ("status", "no-conversion")


@pytest.mark.parametrize(
    ("change", "field", "rule"),
    [
        ({"exitCode": 0}, "exitCode", "no-invented-fact"),
        ({"durationMs": None}, "durationMs", "no-dropped-fact"),
        ({"durationMs": 5.001}, "durationMs", "no-changed-fact"),
        ({"required": False}, "required", "no-changed-fact"),
        ({"configuration": {"on": 1, "n": [1]}}, "configuration.on", "no-changed-fact"),
        ({"configuration": {"on": True, "n": [True]}}, "configuration.n", "no-changed-fact"),
        ({"configuration": {"on": True, "n": [1, 1]}}, "configuration.n", "no-changed-fact"),
        ({"configuration": {"on": True}}, "configuration.n", "no-dropped-fact"),
        (
            {"configuration": {"on": True, "n": [1], "x": None}},
            "configuration.x",
            "no-invented-fact",
        ),
        ({"assumptions": ["a"]}, "assumptions", "no-dropped-fact"),
        ({"assumptions": ["a", "c", "b"]}, "assumptions", "no-invented-fact"),
        ({"assumptions": ["b", "a"]}, "assumptions", "no-changed-fact"),
        ({"limitations": ["x"]}, "limitations", "no-invented-fact"),
    ],
)
def test_each_fact_is_named_with_what_happened_to_it(differences, change, field, rule):
    assert differences([RECORD], [RECORD | change]) == [(field, rule)]


@pytest.mark.parametrize(
    ("was", "now", "rules"),
    [
        ("real", "synthetic", []),
        ("real", "test-only", []),
        ("synthetic", "real", ["never-raised-to-real"]),
        ("test-only", "real", ["never-raised-to-real"]),
        ("synthetic", "test-only", ["no-changed-fact"]),
    ],
)
def test_artifact_status_may_only_leave_real(differences, was, now, rules):
    found = differences([RECORD | {"artifactStatus": was}], [RECORD | {"artifactStatus": now}])
    assert [rule for _, rule in found] == rules


def test_order_spelling_and_duplicates_are_free(differences):
    other = make_json("declined")
    respelled = RECORD | {"durationMs": 5.0, "configuration": {"n": [1.0], "on": True}}
    assert differences([RECORD, other], [other, respelled, other]) == []


def test_records_neither_appear_nor_vanish(differences):
    assert differences([RECORD], [RECORD | {"resultId": "r2"}]) == [
        ("record", "no-invented-record"),
        ("record", "no-dropped-record"),
    ]
    assert differences([RECORD], []) == [("record", "no-dropped-record")]


def test_a_changed_twin_beside_the_true_record_is_found(differences):
    assert ("status", "no-conversion") in differences([RECORD], [RECORD, converted(RECORD, "fail")])


@pytest.mark.parametrize("before", [[], [RECORD | {"ran": False}]])
def test_nothing_is_held_against_an_empty_or_invalid_file(differences, before):
    with pytest.raises(InputError, match="before"):
        differences(before, before)


def test_the_command_names_a_crude_conversion_too(cli, tmp_path):
    before = make_json("crashed", "solver", result_id="r1")
    (tmp_path / "before.json").write_text(json.dumps(before))
    done = cli("compare", "before.json", "-", input=json.dumps(before | {"status": "fail"}))
    assert done.returncode == 1
    assert (
        "solver (r1): status was converted from tool-error to fail [no-conversion]" in done.stdout
    )
    assert "[reason-fits-outcome]" in done.stdout
    assert cli("compare", "before.json", "before.json").returncode == 0
