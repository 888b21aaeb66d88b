"""The export with execution evidence, and what the matrix's cases cannot ask of the readers."""

import json

import pytest

from execmatrix.contract.records import Tool
from execmatrix.contract.vocabulary import OUTCOME_OF_REASON
from execmatrix.support.errors import InputError
from formats.json_samples import exported, read
from helpers import make_record

Z3 = Tool("z3", "4.13.0", None)
WORDS = {
    "pass": "ok", "fail": "failed", "timeout": "timeout", "tool-error": "tool-error",
    "skip": "skipped", "unsupported": "skipped", "invocation-error": "missing",
    "unresolved": "unknown",
}  # fmt: skip


@pytest.mark.parametrize("reason", OUTCOME_OF_REASON)
def test_the_export_keeps_timeouts_and_tool_errors(reason):
    record = make_record(reason, tool=Z3, **({"exit_code": 0} if reason == "check-passed" else {}))
    summary = exported("formal-evidence", record)
    [result] = summary["results"]
    assert result["status"] == summary["status"] == WORDS[record.outcome]
    assert ("executionEvidence" in result) == (result["artifactStatus"] == "execution-report")
    assert read(summary) == [record]
    result["reason"] = None
    [bare] = read(summary)
    assert bare.outcome == record.outcome or bare.outcome == "unresolved"
    if record.outcome in ("timeout", "tool-error"):
        assert (bare.outcome, bare.tool.version) == (record.outcome, "4.13.0")


@pytest.mark.parametrize(
    "lack",
    [{"exit_code": None}, {"tool": Tool("z3", None, None)}, {"artifact_status": "synthetic"}],
)
def test_a_pass_without_the_evidence_that_ok_demands_is_unknown(lack):
    summary = exported("formal-evidence", make_record(**{"tool": Z3, "exit_code": 0} | lack))
    assert (summary["status"], summary["ok"]) == ("unknown", False)


def test_edited_evidence_in_an_export_is_contradictory():
    summary = exported("formal-evidence", make_record(tool=Z3, exit_code=0))
    summary["results"][0]["executionEvidence"]["result"]["status"] = "timeout"
    assert [record.reason.code for record in read(summary)] == ["contradictory"]


def solver_output(expected, **changes):
    semantic = {"domain": "smt", "parsed": True, "timeout": False, "actualResult": "unsat"}
    evidence = {
        "producer": {"id": "ae.formal.verify-smt"},
        "executionOccurred": True,
        "tool": {"name": "z3", "version": "4.13.0", "versionStatus": "mismatch"},
        "result": {"status": "ok" if expected else "failed", "code": 0},
        "semanticResult": semantic | {"expectedResult": expected, "matchesExpected": True},
    }
    return {"schemaVersion": "formal-runner-output/v1", "executionEvidence": evidence | changes}


@pytest.mark.parametrize(
    ("in_file", "declared", "status"),
    [("unsat", "unsat", 0), ("unsat", "sat", 1), (None, "unsat", 0), (None, "sat", 1)],
)
def test_the_users_expected_answer_counts_beside_the_files(
    cli, tmp_path, in_file, declared, status
):
    (tmp_path / "smt.json").write_text(json.dumps(solver_output(in_file)))
    records = cli("adapt", "--expect-answer", declared, "smt.json").stdout
    (tmp_path / "records.jsonl").write_text(records)
    assert cli("gate", "records.jsonl").returncode == status


def test_an_unverified_version_is_no_fact():
    assert [record.tool for record in read(solver_output("unsat"))] == [Tool("z3", None, None)]


@pytest.mark.parametrize(
    "denial", [{"executionOccurred": False}, {"artifactStatus": "not-executed"}]
)
def test_an_ok_that_was_not_executed_is_contradictory(denial):
    assert [r.reason.code for r in read(solver_output("unsat", **denial))] == ["contradictory"]


def test_an_assurance_summary_is_refused_like_a_manifest():
    with pytest.raises(InputError, match="is an assurance summary: it holds judgements"):
        read({"schemaVersion": "assurance-summary/v1", "claims": [{"status": "satisfied"}]})
