import json
import shutil

import pytest
from jsonschema import Draft202012Validator

from execfixtures.suite import ROLES, cases_of
from execmatrix.protocol.schemas import published_schemas
from helpers import ROOT, json_lines

FOLDER = ROOT / "fixtures/transcripts"
SCHEMAS = {name: Draft202012Validator(schema) for name, schema in published_schemas().items()}
ANSWER_TO = {"hello": "hello", "produce": "records", "adapt": "records", "consume": "consume"}
VARYING = {"formats", "resultId", "startedAt", "completedAt", "durationMs", "version", "source"}


def lasting(value):
    if isinstance(value, dict):
        return {key: lasting(member) for key, member in value.items() if key not in VARYING}
    return list(map(lasting, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("role", [role for role in ROLES if role != "runner"])
def test_a_published_transcript_fits_the_schemas_and_is_what_we_answer(cli, role, tmp_path):
    lines = json_lines((FOLDER / f"{role}.jsonl").read_text())
    requests, answers = lines[::2], lines[1::2]
    for request, answer in zip(requests, answers, strict=True):
        kind = ANSWER_TO.get(request["type"], "violations")
        SCHEMAS[f"protocol/{request['type']}.schema.json"].validate(request)
        SCHEMAS[f"protocol/{kind}-answer.schema.json"].validate(answer)
    # In the checkout, a developer's uncommitted edits would add a limitation to each record.
    copy = shutil.copytree(FOLDER, tmp_path / "transcripts")
    done = cli("serve", cwd=copy, input="".join(json.dumps(r) + "\n" for r in requests))
    assert lasting(json_lines(done.stdout)) == lasting(answers)


@pytest.mark.parametrize("role", ["adapter", "consumer", "validator"])
def test_the_suite_asks_only_what_the_schemas_allow(role):
    for case in list(cases_of(role).values())[::7]:
        request = case.scenario(1).request
        SCHEMAS[f"protocol/{request['type']}.schema.json"].validate(request)


def test_a_request_that_cannot_be_read_gets_an_error_and_the_next_an_answer(cli):
    hello = json.dumps({"type": "hello", "protocol": 1, "role": "validator"})
    refusal, greeting = json_lines(cli("serve", input=f"nonsense\n\n{hello}\n").stdout)
    SCHEMAS["protocol/error-answer.schema.json"].validate(refusal)
    assert greeting["role"] == "validator"
