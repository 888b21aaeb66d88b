"""The decision record and the catalog in docs/migration.md.

The files in stored/ were written by the release in their name. Add to them; never regenerate them.
"""

import json
import re

import jsonschema
import pytest
from msgspec.structs import replace

from execmatrix.consumers.gate.evaluate import gate
from execmatrix.contract.records import ENCODER, as_json
from execmatrix.contract.validate import parse_records
from execmatrix.contract.vocabulary import KINDS, OUTCOME_OF_REASON, STATUSES
from execmatrix.formats.inputs.reader import adapt
from execmatrix.formats.registry import FORMATS
from execmatrix.support.errors import InputError
from formats.json_samples import exported, formal, read
from helpers import ROOT, json_lines, make_json, make_record, save_records

STORED = ROOT / "tests/migration/stored"
SCHEMAS = ROOT / "matrix/execmatrix/schemas"
PAGE = (ROOT / "docs/migration.md").read_text(encoding="utf-8")
TLA_OK = {"name": "tla", "status": "ok", "code": 0}


def old_reader(summary):
    """Whether a reader of formal-summary/v1 goes green, after the checks that it makes."""
    assert summary.keys() == {
        "schemaVersion",
        "tool",
        "status",
        "ok",
        "generatedAtUtc",
        "metadata",
        "results",
    }
    assert summary["schemaVersion"] == "formal-summary/v1"
    for result in summary["results"]:
        assert result.keys() == {"name", "status", "code", "durationMs", "logPath", "reason"}
        assert result["status"] in ("ok", "failed", "skipped", "missing", "unknown")
    return summary["ok"]


@pytest.mark.parametrize("reason", [r for r, o in OUTCOME_OF_REASON.items() if o in STATUSES])
def test_ran_follows_from_the_outcome(reason):
    record = make_record(reason)
    assert record.ran == (record.outcome not in ("skip", "unsupported"))
    with pytest.raises(InputError, match="ran"):
        list(parse_records(ENCODER.encode(replace(record, ran=not record.ran)), "file"))


@pytest.mark.parametrize(("output", "ran"), [("(EACCES)", False), ("(ENOBUFS)", True)])
def test_a_legacy_ran_is_not_carried_over(output, ran):
    summary = {
        "solver": "z3",
        "ran": not ran,
        "status": "failed",
        "timestamp": "",
        "output": output,
    }
    assert [record.ran for record in read(summary)] == [ran]


@pytest.mark.parametrize("reason", ["executable-missing", "ambiguous-value"])
def test_the_two_other_records_are_never_taken_for_a_status(reason):
    schema = json.loads((SCHEMAS / "execution-result-v1.schema.json").read_bytes())
    validator = jsonschema.Draft202012Validator(schema)
    assert validator.is_valid(make_json())
    assert "status" not in make_json(reason)
    assert not validator.is_valid(make_json(reason))


@pytest.mark.parametrize(("reason", "status"), [("check-passed", 0), ("declined", 1)])
def test_old_artifacts_are_read_beside_records_and_left_alone(cli, tmp_path, reason, status):
    (tmp_path / "old.json").write_text(old := json.dumps(formal(TLA_OK)))
    save_records(tmp_path / "new.jsonl", make_record(reason))
    assert cli("gate", "old.json", "new.jsonl").returncode == status
    assert (tmp_path / "old.json").read_text() == old


def test_both_versions_of_the_formal_summary_read_alike():
    results = TLA_OK, {"name": "smt", "status": "failed", "reason": "failed", "code": 1}
    first, second = (
        [replace(r, result_id="", origin=None) for r in read(formal(*results, schemaVersion=name))]
        for name in ("formal-summary/v1", "formal-summary/v2")
    )
    assert first == second != []


def test_v1_has_gained_and_lost_no_word_or_field():
    assert " ".join(STATUSES) == "pass fail skip unsupported timeout tool-error"
    assert " ".join(KINDS) == (
        "test conformance model-check proof security benchmark runtime-control other"
    )
    assert " ".join(OUTCOME_OF_REASON) == (
        "check-passed check-failed assertion-failed counterexample-found findings-reported "
        "threshold-exceeded disabled declined no-checks capability-unavailable deadline-exceeded "
        "process-error crashed setup-error malformed-output resource-exhausted executable-missing "
        "spawn-denied spawn-failed network-prohibited input-missing not-reached cancelled "
        "terminated ambiguous-value unknown-value contradictory inconclusive expected-failure "
        "incomplete unreadable-source"
    )
    assert make_json().keys() == json_lines((STORED / "0.1-records.jsonl").read_text())[0].keys()


@pytest.mark.parametrize("path", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_what_an_earlier_release_stored_opens_whole(path):
    release = path.name.partition("-")[0]
    written = json_lines((STORED / f"{release}-records.jsonl").read_text())
    assert list(map(as_json, adapt(path))) == written


@pytest.mark.parametrize("standing", ["real", "synthetic", "test-only"])
@pytest.mark.parametrize("reason", OUTCOME_OF_REASON)
def test_an_existing_reader_is_green_only_for_real_passes(reason, standing):
    records = make_record(), make_record(reason, artifact_status=standing)
    summary = exported("formal-summary", *records)
    assert old_reader(summary) == ((reason, standing) == ("check-passed", "real"))
    assert old_reader(summary) <= gate(records).satisfied
    assert (summary["status"] == "failed") == (records[1].outcome == "fail")


def test_rolling_back_and_forward_again_loses_nothing(cli, tmp_path):
    records = STORED / "0.1-records.jsonl"
    assert cli("gate", records).returncode == 1
    assert cli("gate", "--report-only", records).returncode == 0
    summary = json.loads(cli("export", "--to", "formal-summary", records).stdout)
    assert not old_reader(summary)
    # Old tooling may well store the file in its own spelling.
    (tmp_path / "kept.json").write_text(json.dumps(summary, indent=2, sort_keys=True))
    assert cli("compare", records, "-", input=cli("adapt", "kept.json").stdout).returncode == 0
    summary["results"][1]["status"] = "ok"
    assert read(summary)[1].reason.code == "contradictory"


def test_the_catalog_lists_every_schema_and_legacy_format():
    listed = set(re.findall(r"`([\w/-]+\.schema\.json)`", PAGE))
    assert listed == {path.relative_to(SCHEMAS).as_posix() for path in SCHEMAS.rglob("*.json")}
    legacy = [name for name, line in FORMATS.items() if line.module.startswith("ae_framework.")]
    assert [name for name in legacy if f"| {name} |" not in PAGE] == []


def test_the_catalogs_fixtures_exist():
    paths = re.findall(r"`((?:valid|invalid|pairs|cases|recorded)/[^`]*)`", PAGE)
    assert paths
    assert [path for path in paths if not (ROOT / "fixtures" / path).exists()] == []
