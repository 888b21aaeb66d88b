import json
from datetime import date
from pathlib import Path

import pytest

from execmatrix.consumers.claims.manifest import export_manifest
from execmatrix.consumers.claims.projection import Claim, Waiver, load_claims, project_claims
from execmatrix.consumers.claims.text import describe_claims
from execmatrix.contract.validate import validate
from execmatrix.support.digests import digest_of
from execmatrix.support.errors import InputError
from helpers import make_record, save_records

TODAY = date(2030, 6, 15)
WAIVER = Waiver("platform team", "no GPU yet", TODAY)


def project(records, evidence=("*",), revision=None, **claim):
    return project_claims(records, [Claim("c", evidence, **claim)], revision=revision, today=TODAY)[
        0
    ]


@pytest.mark.parametrize(
    ("kinds", "state"),
    [
        (["test", "conformance", "security", "benchmark"], "tested"),
        (["proof"], "proved"),
        (["proof", "model-check"], "model-checked"),
        (["proof", "test", "model-check"], "tested"),
        (["runtime-control"], "runtime-mitigated"),
        (["runtime-control", "proof"], "unresolved"),
        (["other", "test"], "unresolved"),
        ([], "unresolved"),
    ],
)
def test_the_state_is_the_weakest_that_the_kinds_give(kinds, state):
    claim = project([make_record(subject="lean-proof", kind=kind) for kind in kinds])
    assert (claim.state, claim.met) == (state, state != "unresolved")


@pytest.mark.parametrize(
    ("facts", "why"),
    [
        ({"reason": "declined", "required": False}, "skip / declined: unit"),
        ({"artifact_status": "test-only"}, "but test-only"),
        ({"revision": "b"}, "but for revision b"),
        ({"revision": None}, "but no revision"),
        ({"assumptions": ("fair", "bounded")}, "but assumes bounded,"),
    ],
)
def test_one_unsound_result_leaves_the_claim_unresolved_and_is_shown_first(facts, why):
    sound = [make_record(revision="a", assumptions=("fair",)) for _ in range(9)]
    assert project(sound, revision="a", assumptions=["fair"]).state == "tested"
    claim = project(
        [*sound, make_record(**{"revision": "a"} | facts)], revision="a", assumptions=["fair"]
    )
    assert claim.state == "unresolved"
    assert why in describe_claims([claim])


def test_each_piece_of_evidence_needs_a_result():
    records = [make_record(subject="a[1]")]
    assert project(records, ["a[1]", "a*", "*"]).result_count == 1
    assert project(records, ["a*", "a", "b*"]).why == ["no result for a", "no result for b*"]
    assert project(records, []).state == "unresolved"


@pytest.mark.parametrize(
    ("waiver", "state"),
    [
        (WAIVER, "waived"),
        (Waiver("o", "r", date(2030, 6, 14)), "unresolved"),
        (Waiver(" ", "r", TODAY), "unresolved"),
        (Waiver("o", "", TODAY), "unresolved"),
    ],
)
def test_a_whole_unexpired_waiver_replaces_unresolved_and_reaches_nothing(waiver, state):
    assert project([make_record("check-failed")], waiver=waiver).state == state
    assert not project([], waiver=waiver, must_reach="tested").met
    tested = project([make_record()], waiver=waiver, must_reach="proved")
    assert (tested.state, tested.met, tested.waiver) == ("tested", False, None)


@pytest.mark.parametrize(
    ("kind", "target", "met"),
    [
        ("proof", "tested", True),
        ("model-check", "model-checked", True),
        ("model-check", "proved", False),
        ("runtime-control", "tested", False),
        ("runtime-control", "runtime-mitigated", True),
        ("proof", "runtime-mitigated", False),
    ],
)
def test_the_state_that_a_claim_must_reach(kind, target, met):
    assert project([make_record(kind=kind)], must_reach=target).met == met


CLAIM = '[[claim]]\nid = "a"\nevidence = ["unit"]\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no ..claim"),
        (CLAIM * 2, "2 claims have the id 'a'"),
        (CLAIM + 'state = "proved"', r"`claim\[0\].state` is an unknown key"),
        (CLAIM + 'must_reach = "waived"', "write one of .*tested"),
        (CLAIM + 'waiver = { owner = "o", reason = "r" }', r"`expires`.*claim\[0\].waiver"),
        (CLAIM + 'waiver = { owner = "", reason = "r", expires = 2031-01-01 }', "owner` is empty"),
        (CLAIM + 'waiver = { owner = "o", reason = "r", expires = "1/2/2031" }', "could be"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, message):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_claims(tmp_path / "c.toml")


def test_the_command_answers_by_its_exit_code(cli, tmp_path):
    whole = save_records(tmp_path / "r.jsonl", make_record(result_id="r1")).read_bytes()
    (tmp_path / "cut.jsonl").write_bytes(whole + whole[:50])
    (tmp_path / "met.toml").write_text(CLAIM + 'must_reach = "Tested"')
    (tmp_path / "unmet.toml").write_text(CLAIM + 'must_reach = "proved"')
    met = cli("claims", "--claims", "met.toml", "--json", "r.jsonl")
    [claim] = json.loads(met.stdout)["claims"]
    assert (met.returncode, claim["id"], claim["state"]) == (0, "a", "tested")
    assert claim["results"][0]["resultId"] == "r1"
    assert cli("claims", "--claims", "unmet.toml", "r.jsonl").returncode == 1
    assert cli("claims", "--claims", "met.toml", "r.jsonl", "--manifest", "-").returncode == 2
    cut = cli("claims", "--claims", "met.toml", "cut.jsonl")
    assert (cut.returncode, cut.stdout.splitlines()[0]) == (2, "1 claim: 1 unresolved; 1 not met")


MANIFEST_CLAIMS = """
claim = [
  { id = "mixed", evidence = ["unit", "lemma"], statement = "It sorts." },
  { id = "proved", evidence = ["lemma"] },
  { id = "short", evidence = ["unit"], must_reach = "proved" },
  { id = "guarded", evidence = ["guard"] },
  { id = "broken", evidence = ["unit", "slow"], waiver = { owner = "o", reason = "r", expires = 2001-01-01 } },
  { id = "waived", evidence = ["slow"], waiver = { owner = "o", reason = "r", expires = 2999-01-01 } },
]
"""  # noqa: E501


def test_the_manifest_cites_only_what_establishes_a_claim(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("c.toml").write_text(MANIFEST_CLAIMS)
    records = [
        make_record(subject="uncited"),
        make_record(),
        make_record(subject="lemma", kind="proof"),
        make_record(subject="guard", kind="runtime-control"),
        make_record("deadline-exceeded", "slow"),
    ]
    export_manifest(records, tmp_path / "c.toml", tmp_path / "out/m.json")
    manifest = json.loads(Path("out/m.json").read_text())
    claims = {claim["id"]: claim for claim in manifest["claims"]}
    assert {
        name: (
            claim["status"],
            [ref["kind"] for ref in claim["evidenceRefs"]],
            len(claim["waiverRefs"]),
        )
        for name, claim in claims.items()
    } == {
        "mixed": ("satisfied", ["behavior", "behavior"], 0),
        "proved": ("satisfied", ["proof"], 0),
        "short": ("partial", ["behavior"], 0),
        "guarded": ("partial", ["runtime"], 0),
        "broken": ("unresolved", [], 0),
        "waived": ("waived", [], 1),
    }
    assert list(manifest["summary"].values()) == [6, 2, 2, 1, 1]
    assert [source["path"] for source in manifest["sourceArtifacts"]] == [
        "out/m.results.jsonl",
        "c.toml",
    ]
    assert any("timeout" in gap["reason"] for gap in claims["broken"]["missingEvidenceRefs"])
    assert validate("out/m.results.jsonl") == []
    [reference] = claims["proved"]["evidenceRefs"]
    file, line = reference["artifactPath"].split("#L")
    cited = Path(file).read_bytes().splitlines()[int(line) - 1]
    assert json.loads(cited)["resultId"] == records[2].result_id
    assert f"{records[2].result_id} ({digest_of(cited)})" in reference["description"]


@pytest.mark.parametrize("reason", ["incomplete", "unreadable-source"])
def test_a_pattern_is_not_met_by_a_run_that_lost_results(reason):
    records = [make_record(subject="unit::a", kind="test"), make_record(reason, "pytest run")]
    by_pattern, by_name = project(records, ["unit::*"]), project(records, ["unit::a"])
    assert (by_pattern.state, by_pattern.met) == ("tested", False)
    assert f"pytest run is unresolved / {reason}" in by_pattern.why[0]
    assert describe_claims([by_pattern]).startswith("1 claim: 1 tested; 1 not met")
    assert (by_name.state, by_name.met) == ("tested", True)


def test_keys_and_keywords_may_be_typed_in_other_ways(tmp_path):
    path = tmp_path / "claims.toml"
    path.write_text('[[Claim]]\nID = "A"\nevidence = ["B"]\nmust-reach = "Model Checked"')
    assert load_claims(path) == [Claim("A", ["B"], [], must_reach="model-checked")]


@pytest.mark.parametrize(
    ("source", "manifest"),
    [("in", "in/m.json"), ("in/r.results.jsonl", "in/r.json"), ("in", "c.toml")],
)
def test_a_manifest_is_never_written_into_an_input(cli, tmp_path, source, manifest):
    (tmp_path / "in").mkdir()
    save_records(tmp_path / "in/r.results.jsonl", make_record(subject="unit"), make_record())
    (tmp_path / "c.toml").write_text(CLAIM)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    result = cli("claims", "--claims", "c.toml", source, "--manifest", manifest)
    assert (result.returncode, "into the input" in result.stderr) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
