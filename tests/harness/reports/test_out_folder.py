"""What `--out` holds: one verdict, of this run, and no secret."""

import json
import shutil
import sys

import pytest

from execfixtures.suite import cases_of
from execmatrix import certify, conformance, merge_reports, verify
from execmatrix.support.errors import ExecmatrixError
from helpers import EXECMATRIX, ROOT

SERVE = [*EXECMATRIX, "serve"]
PROXY = [sys.executable, str(ROOT / "tests/harness/proxy.py")]
CERTIFY = ["certify", "--role", "validator"]
SECRET = 'hunter2-"ü"/Zq81xW7v0123'


@pytest.fixture(scope="module")
def earned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("earned")
    assert certify("validator", SERVE, out=folder, seed=1).conformant
    return folder


@pytest.fixture
def out(earned, tmp_path):
    return shutil.copytree(earned, tmp_path / "out")


def names(folder):
    return {path.name for path in folder.iterdir()}


def everything_in(folder):
    return "".join(path.read_text() for path in folder.iterdir())


@pytest.mark.parametrize(
    "line",
    [
        "certify --role validator --out out --known-failures missing.toml -- false",
        "certify --role nobody --out out -- false",
        "certify --sed 7 --role validator --out=out -- false",
        "certify --role validator --case --out out -- false",
        "certify --role validator --out out",
        "conformance --out out --only nobody",
        "conformance --out out --seed",
        "report merge --out out",
        "report merge missing --out out",
    ],
)
def test_a_command_that_cannot_start_leaves_no_earlier_verdict(cli, out, line):
    (out / "known-failures.draft.toml").write_text("# my reasons")
    assert cli(*line.split()).returncode == 2
    assert names(out) == {"known-failures.draft.toml"}


@pytest.mark.parametrize(
    "call",
    [
        lambda out: certify("validator", SERVE, out=out, cases=["nothing"]),
        lambda out: certify("validator", [], out=out),
        lambda out: conformance("missing.toml", out=out),
        lambda out: merge_reports([], out),
    ],
)
def test_nor_does_a_call(out, call):
    with pytest.raises(ExecmatrixError):
        call(out)
    assert names(out) == set()


def test_it_leaves_the_users_files_and_its_own_inputs(cli, out, tmp_path):
    ours = names(out)
    for option in ("--help", "--list"):
        assert cli(*CERTIFY, "--out", "out", option).returncode == 0
    assert names(out) == ours
    for mistake in ("missing", "--wrong"):
        assert cli("report", "merge", "out", mistake, "--out", "out").returncode == 2
        assert names(out) == {"report.json"}
    for name in ours:
        (out / name).write_text("mine")
    assert cli(*CERTIFY, "--out", "out", "--seed", "x", "--", "false").returncode == 2
    assert names(out) == ours


def test_a_draft_that_serves_as_the_known_failures_is_kept(tmp_path):
    case = next(iter(cases_of("validator")))
    known = tmp_path / "known-failures.draft.toml"
    known.write_text(text := f'# mine\n[[failure]]\ncase = "{case}"\nreason = "soon"\n')
    silent = [*PROXY, "answer['violations'] = []"]
    assert certify("validator", silent, out=tmp_path, cases=[case], known_failures=known).acceptable
    assert known.read_text() == text


@pytest.mark.parametrize("expiry", ["", "expires = 2001-01-01"])
def test_a_stale_known_failure_gives_one_verdict_everywhere(cli, tmp_path, expiry):
    case = next(iter(cases_of("validator")))
    (tmp_path / "known.toml").write_text(f'[[failure]]\ncase = "{case}"\nreason = "x"\n{expiry}')
    run = certify("validator", SERVE, out=tmp_path / "a", known_failures=tmp_path / "known.toml")
    assert not run.conformant
    assert not merge_reports([tmp_path / "a"], tmp_path / "b").conformant
    for out in (tmp_path / "a", tmp_path / "b"):
        assert not json.loads((out / "certificate.json").read_text())["predicate"]["conformant"]
        assert "known failure" in verify(out).problems[0]
        assert "not conformant" in (out / "badge.svg").read_text()
        assert "| conformant" not in (out / "report.md").read_text()
    for name in ("results.jsonl", "junit.xml"):
        assert cli("gate", f"b/{name}").returncode == 1


def test_shards_that_explore_their_way_to_one_failure_merge(tmp_path):
    liar = [*PROXY, "answer['counts']['pass'] += answer['counts']['tool-error'] > 0"]
    passing = [r.id for r in certify("consumer", liar, seed=1).results if r.outcome == "pass"]
    for name, case in zip("ab", passing, strict=False):
        certify("consumer", liar, seed=1, cases=[case], explore=100, out=tmp_path / name)
    merged = merge_reports([tmp_path / "a", tmp_path / "b"])
    assert [result.outcome for result in merged.results] == ["pass", "pass", "fail"]


def test_results_that_lost_their_tail_block(cli, out):
    assert cli("gate", "out/results.jsonl").returncode == 0
    lines = (out / "results.jsonl").read_text().splitlines(keepends=True)
    (out / "results.jsonl").write_text("".join(lines[:-1]))
    assert cli("gate", "out/results.jsonl").returncode != 0


@pytest.mark.parametrize("row", ["junit", "validate"])
def test_some_rows_of_the_matrix_are_partial_everywhere(cli, tmp_path, row):
    done = cli("conformance", "--only", row, "--out", "out")
    assert done.returncode == 0
    assert done.stdout.splitlines()[-1].startswith("PASSED, BUT ONLY IN PART")
    for name in ("report.html", "report.md", "badge.svg"):
        assert "only in part" in (tmp_path / "out" / name).read_text()
    for name in ("results.jsonl", "junit.xml"):
        assert cli("gate", f"out/{name}").returncode == 1
    [run] = json.loads((tmp_path / "out/report.json").read_text())["runs"]
    assert run["hello"]["formats"] == (["junit"] if row == "junit" else [])
    assert cli("report", "merge", "out").returncode == 2


@pytest.mark.parametrize(
    "script",
    [
        'echo "$TOKEN" >&2; exit 1',
        'printf "%065d%s\\nmore\\n" 0 "$TOKEN"; read line',
        'printf "%0100d%s\\n" 0 "$TOKEN"; read line; read line',
        'printf "%s%03985d" "$TOKEN" 0 >&2',
    ],
)
def test_a_breakdown_stores_no_secret(tmp_path, script):
    secret = "Zq81xW7v0123456789abcdefXYZ"
    certify("validator", ["env", f"TOKEN={secret}", "sh", "-c", script], out=tmp_path)
    stored = everything_in(tmp_path)
    assert "TOKEN=***" in stored
    assert secret[:8] not in stored
    assert secret[-8:] not in stored


@pytest.mark.parametrize("is_honest", [True, False])
def test_answers_store_no_secret_and_the_certificate_holds(tmp_path, monkeypatch, is_honest):
    # Every answer needs this word, which somebody may also have for a password.
    monkeypatch.setenv("DB_PASSWORD", "violations")
    code = "import os; answer['note'] = [os.environ['TOKEN'], 'https://me:Zq81xW7v@host/']"
    code += "" if is_honest else "; answer['violations'][:] = []"
    command = ["env", f"TOKEN={SECRET}", *PROXY, code]
    assert certify("validator", command, out=tmp_path).conformant == is_honest
    assert "Zq81xW7v" not in everything_in(tmp_path)
    assert (verify(tmp_path).problems == []) == is_honest


def test_the_matrix_stores_no_secret(tmp_path):
    command = ["sh", "-c", "cd .; API_KEY=Zq81xW7v0123 printenv API_KEY >&2"]
    roster = tmp_path / "participants.toml"
    roster.write_text(
        f'[[participant]]\nname = "a"\nrole = "validator"\ncommand = {json.dumps(command)}'
    )
    conformance(roster, out=tmp_path / "out")
    assert "Zq81xW7v" not in everything_in(tmp_path / "out")


@pytest.mark.parametrize("script", ['echo "$TOKEN" >&2; exit 1', 'echo "1..1\nok 1 $TOKEN"'])
def test_an_audit_shows_no_secret(cli, script):
    command = ["env", "TOKEN=Zq81xW7v0123", "sh", "-c", script]
    done = cli("audit", "--from", "tap", "--to", "tap", "--json", "--", *command)
    assert "***" in done.stdout + done.stderr
    assert "Zq81xW7v" not in done.stdout + done.stderr
