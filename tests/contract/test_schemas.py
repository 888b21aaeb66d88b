import json
import subprocess
from calendar import isleap, monthrange
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from execfixtures.strategies import nearly_valid_records, valid_records
from execmatrix.contract.spelling import DIGEST, TIME, all_digests, plain_times
from execmatrix.contract.validate import parse_records
from execmatrix.contract.vocabulary import OUTCOME_OF_REASON, STAGES
from execmatrix.protocol.schemas import published_schemas
from execmatrix.support.errors import InputError
from helpers import ROOT, make_json, need_tool

FOLDER = ROOT / "matrix/execmatrix/schemas"
SCHEMAS = {name: json.loads((FOLDER / name).read_text()) for name in published_schemas()}
VALIDATORS = [Draft202012Validator(schema) for name, schema in SCHEMAS.items() if "/" not in name]


def assert_agreement(record):
    try:
        ours = bool(parse_records(json.dumps([record]).encode(), "record"))
    except InputError as error:
        ours = False
        if "[time-order]" in str(error):  # JSON Schema cannot compare two fields.
            return None
    assert ours == any(validator.is_valid(record) for validator in VALIDATORS), record
    return ours


@pytest.mark.parametrize("name", SCHEMAS)
def test_a_schema_is_current_self_contained_and_passes_its_metaschema(name):
    assert SCHEMAS[name] == published_schemas()[name]
    Draft202012Validator.check_schema(SCHEMAS[name])
    text = json.dumps(SCHEMAS[name])
    assert text.count('"$ref": "') == text.count('"$ref": "#/$defs/')


@given(valid_records())
def test_both_validators_accept_valid_records(record):
    assert assert_agreement(record)


@settings(max_examples=400)
@given(nearly_valid_records())
def test_both_validators_agree_on_nearly_valid_records(record):
    assert_agreement(record)


@pytest.mark.parametrize("base", ["check-passed", "declined", "cancelled", "incomplete"])
def test_both_validators_agree_on_every_reason_ran_and_stage(base):
    verdicts = {
        assert_agreement(
            make_json(base)
            | {"reason": {"code": code, "message": None}, "ran": ran, "stage": stage}
        )
        for code, ran, stage in product(OUTCOME_OF_REASON, (True, False, None), (*STAGES, None))
    }
    assert verdicts == {True, False}


@pytest.mark.parametrize(
    ("field", "value", "valid"),
    [
        ("exitCode", 1.0, True),
        ("exitCode", 10**30, True),
        ("exitCode", 1e30, True),
        ("exitCode", 1.5, False),
        ("exitCode", True, False),
        ("durationMs", 0, True),
        ("durationMs", -0.001, False),
        ("startedAt", "2030-01-01t00:00:00z", True),
        ("startedAt", "2030-01-01 00:00:00Z", False),
        ("startedAt", "2030-01-01T00:00:00+0000", False),
        ("startedAt", "2030-01-01T00:00:00", False),
        ("startedAt", "2030-01-01T00:00:00Z\n", False),
        ("startedAt", "2030-01-01T24:00:00Z", False),
        ("startedAt", "2030-01-01T00:00:0\u0661Z", False),
        ("startedAt", "", False),
        ("signal", "SIGRTMIN+1", True),
        ("signal", "KILL", False),
        ("outputDigest", "sha256:" + "a" * 64 + "\n", False),
        ("outputDigest", "sha256:" + "A" * 64, False),
        ("outputDigest", "", False),
        ("tool", {"id": " N/A\n", "version": None, "source": None}, False),
        ("tool", {"id": "unknown-tool", "version": "0", "source": None}, True),
    ],
)
def test_both_validators_agree_on_spellings(field, value, valid):
    assert assert_agreement(make_json() | {field: value}) is valid


def test_the_time_pattern_knows_the_calendar():
    for year in range(1, 10_000):
        assert bool(TIME.fullmatch(f"{year:04}-02-29T00:00:00Z")) == isleap(year)
    for month, day in product(range(14), range(33)):
        exists = 1 <= month <= 12 and 1 <= day <= monthrange(2031, month)[1]
        assert bool(TIME.fullmatch(f"2031-{month:02}-{day:02}T00:00:00Z")) == exists


@pytest.mark.integration
def test_ajv_takes_the_schemas_in_strict_mode(tmp_path):
    records = [make_json(reason) for reason in OUTCOME_OF_REASON]
    command = [
        need_tool("node"),
        ROOT / "tests/node/ajv-validate.cjs",
        FOLDER,
        tmp_path / "r.jsonl",
    ]
    for extra, status in (([], 0), ([make_json() | {"ran": False}], 1)):
        (tmp_path / "r.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records + extra))
        done = subprocess.run(command, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (status, "")


@settings(max_examples=500)
@given(
    st.from_regex(
        r"\A20[0-9]{2}-[01][0-9]-[0-3][0-9][Tt ]"
        r"[0-2][0-9]:[0-6]0:[0-6]0([.,]1)?(Z|z|[+-][02][04]:?[069]0)\Z"
    )
)
def test_the_quick_proof_accepts_only_what_the_pattern_does(time):
    assert TIME.fullmatch(time) or not plain_times([time])


@given(st.lists(st.from_regex(r"\Ash[ab]25[56]:[0afgA\n]0{62,64}\Z") | st.just(""), max_size=3))
def test_the_quick_check_of_digests_agrees_with_the_pattern(texts):
    texts = [*texts, "sha256:" + "0123456789abcdef" * 4]
    assert all_digests(texts) == all(map(DIGEST.fullmatch, texts))
