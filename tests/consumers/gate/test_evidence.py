import subprocess
import sys
from datetime import date

import pytest

from execmatrix import adapt, gate, load_policy, preview, project_claims, summarise
from execmatrix.consumers.claims.projection import Claim, Waiver
from execmatrix.consumers.gate.policy import Policy, Toleration
from execmatrix.contract.records import Origin
from execmatrix.formats.inputs.reader import Inputs
from helpers import make_record, save_records

LENIENT = ["unresolved/incomplete", "unresolved/unreadable-source"]


@pytest.mark.parametrize("text", ['<testsuite><testcase name="a"/><testcase name="b"><fa', "", "?"])
def test_an_unreadable_input_blocks_after_it_lost_its_reader(cli, tmp_path, text):
    (tmp_path / "j.xml").write_text(text)
    whole = save_records(tmp_path / "ok.jsonl", make_record())
    records = list(adapt(whole, tmp_path / "j.xml"))
    assert gate(records, policy=load_policy(None, LENIENT)).problems
    assert not gate(records, policy=Policy(optional=["unreadable*"]))
    assert summarise(records).problems
    claims = [Claim("a", ["unit"]), Claim("b", ["x"], waiver=Waiver("o", "r", date.max))]
    states = [(claim.state, claim.met) for claim in project_claims(records, claims)]
    assert states == [("tested", False), ("waived", False)]
    read = project_claims(Inputs([str(whole), str(tmp_path / "j.xml")]), claims)
    assert [(claim.state, claim.met) for claim in read] == [
        ("unresolved", False),
        ("waived", False),
    ]
    (tmp_path / "stored.jsonl").write_text(cli("adapt", "ok.jsonl", "j.xml").stdout)
    stored = cli("gate", "stored.jsonl", *(f"--allow={entry}" for entry in LENIENT))
    assert "Inputs that cannot be trusted" in stored.stdout
    assert stored.returncode != 0


def test_a_pass_from_an_edited_tree_is_no_evidence_for_the_commit(cli, tmp_path):
    git = ["git", "-C", tmp_path, "-c", "user.name=a", "-c", "user.email=a@example.com"]
    (tmp_path / "c.toml").write_text(
        '[[claim]]\nid = "c"\nevidence = ["t"]\nassumptions = ["exit-zero-means-pass"]\n'
    )
    for words in "init -q", "add c.toml", "commit -qm x":
        subprocess.run([*git, *words.split()], check=True)
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    for code in 0, 1:
        cli("run", "--subject", "t", "--kind", "test", "-o", "r.jsonl", "--", "true")
        for command in ["gate"], ["claims", "--claims", "c.toml"]:
            result = cli(*command, "--revision", head, "r.jsonl")
            assert (result.returncode, "files were edited" in result.stdout) == (code, bool(code))
        assert cli("gate", "r.jsonl").returncode == 0
        with (tmp_path / "c.toml").open("a") as file:
            file.write("# edited\n")


def tried(number, code="check-passed", subject="entry", series="s", **facts):
    return make_record(code, subject, configuration={"attempt": number, "series": series}, **facts)


TIMEOUT = tried(2, "deadline-exceeded", "check", signal="SIGTERM")
ENTRY = Origin("tap", "sha256:" + "a" * 64, "line 2", "not ok")


@pytest.mark.parametrize(
    ("records", "flaky"),
    [
        ([TIMEOUT, tried(3)], True),
        ([tried(4), tried(3, "crashed", "check", signal="SIGSEGV"), TIMEOUT], True),
        ([TIMEOUT, tried(3), tried(3, "declined", "known"), tried(3, "expected-failure")], True),
        ([TIMEOUT, tried(1)], False),
        ([TIMEOUT, tried(3, series="other")], False),
        ([TIMEOUT, tried(3, revision="other")], False),
        ([TIMEOUT, tried(3, required=False)], False),
        ([TIMEOUT, tried(3, "declined", "known")], False),
        ([TIMEOUT, tried(3), tried(3, "check-failed", "known")], False),
        ([TIMEOUT, tried(3), tried(3, "incomplete", required=False)], False),
        ([TIMEOUT, tried(2), tried(3)], False),
        ([tried(1, "check-failed", "gone"), tried(2)], False),
        ([tried(1, "check-failed", "gone", origin=ENTRY, exit_code=1), tried(2)], False),
        ([tried(1, "incomplete", "check", exit_code=0), tried(2)], False),
        ([tried(1, "incomplete", "check"), tried(2, subject="check")], True),
        ([tried(1, "incomplete"), tried(2), tried(2, "check-failed", "known")], False),
        ([tried(1, "incomplete", series=None), tried(2, series=None)], False),
        ([tried(1, "unreadable-source"), tried(2)], False),
        ([tried(1, "cancelled"), tried(2)], False),
        ([tried(1, "deadline-exceeded"), tried(1, "threshold-exceeded"), tried(2)], True),
        ([tried(1, "not-reached"), tried(2, "not-reached"), tried(3)], True),
        ([tried(1, "not-reached", "known"), tried(2, "declined", "known")], True),
        ([tried(2, "not-reached", "known"), tried(2, "declined", "known")], False),
        ([tried(1, "not-reached", "left out"), tried(2)], False),
        ([tried(1, "not-reached"), tried(2, "not-reached", required=False)], False),
        ([tried(1, "not-reached"), tried(2, series="other")], False),
    ],
)
def test_a_whole_check_is_flaky_only_if_a_later_attempt_wholly_passed(records, flaky):
    known = [Toleration("skip", "known"), Toleration("fail", "known")]
    records = [make_record(subject="ok"), *records]
    assert gate(records, policy=Policy(known, flaky=True)).satisfied == flaky
    assert not gate(records, policy=Policy(known))


FIRST_TRY_ONLY = """
import os, pathlib, pytest
def test_a():
    if not os.path.exists("flag"):
        pathlib.Path("flag").touch()
        {}
def test_b(): pass
@pytest.mark.xfail
def test_c(): assert 0
"""


@pytest.mark.parametrize(
    ("statement", "arguments", "code"),
    [
        ("assert 0", "-x", 0),
        ("assert 0", "--stepwise", 0),
        ("pytest.exit('', 1)", "", 0),
        ("os._exit(1)", "", 0),
        ("assert 0", "-x --lf", 1),
    ],
)
def test_an_attempt_that_ended_early(cli, tmp_path, monkeypatch, statement, arguments, code):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    (tmp_path / "p.toml").write_text("flaky = true")
    (tmp_path / "test_it.py").write_text(FIRST_TRY_ONLY.format(statement))
    command = [sys.executable, "-m", "pytest", *arguments.split()]
    result = cli("run", "--policy=p.toml", "--attempts=2", "-o", "r.jsonl", "--", *command)
    assert result.returncode == code, result.stdout + result.stderr
    assert "not-reached" in (tmp_path / "r.jsonl").read_text()


def test_a_real_timeout_is_flaky(cli, tmp_path):
    (tmp_path / "p.toml").write_text("flaky = true")
    script = "if [ -e flag ]; then echo 1..1; echo ok 1 a; else touch flag; exec sleep 60; fi"
    options = "--policy p.toml --attempts 2 --timeout 2 --format tap -o r.jsonl"
    result = cli("run", *options.split(), "--", "sh", "-c", script)
    assert result.returncode == 0
    assert "Flaky, passed on a later attempt: 1 timeout" in result.stdout + result.stderr


@pytest.mark.parametrize("rendering", ["terminal", "markdown", "html"])
def test_a_summary_counts_and_marks_every_claim_that_is_not_met(rendering):
    claims = [Claim(f"claim-{n}", ["absent"]) for n in range(3)]
    claims += [Claim("claim-3", ["unit"], must_reach="proved"), Claim("claim-4", ["unit"])]
    text = summarise([make_record()], claims=claims).render(rendering)
    rows = text.split("<li" if rendering == "html" else "\n")
    assert "; 4 not met" in text
    assert ["not met" in row for row in rows if "claim-" in row] == [True] * 4 + [False]


def test_a_preview_passes_over_what_it_is_told_to_ignore(tmp_path):
    save_records(tmp_path / "ok.jsonl", make_record())
    save_records(tmp_path / "old.jsonl", make_record("check-failed"))
    assert not preview(tmp_path).satisfied
    assert preview(tmp_path, ignore=["old*"]).satisfied
