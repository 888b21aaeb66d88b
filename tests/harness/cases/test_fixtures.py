import json
import shutil

import pytest

from execfixtures.suite import ROLES, SUITE_VERSION, cases_of, golden_files, sha256, suite_digest
from execmatrix.consumers.gate.evaluate import gate
from execmatrix.contract.validate import validate
from execmatrix.contract.vocabulary import OUTCOME_OF_REASON
from execmatrix.formats.inputs.reader import Inputs
from execmatrix.harness.cases import fixtures
from execmatrix.harness.cases.fixtures import check_fixtures, generate_fixtures
from execmatrix.support.errors import InputError

PASS = "valid/pass/pass.json"


@pytest.fixture(scope="module")
def golden(tmp_path_factory):
    folder = tmp_path_factory.mktemp("golden")
    generate_fixtures(folder)
    return folder


def few_files(bulk, all_cases):
    files = golden_files(bulk, all_cases)
    return {path: files[path] for path in (PASS, "cases/consumer.jsonl", "manifest.json")}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Three of the golden files, which is quicker than all."""
    monkeypatch.setattr(fixtures, "golden_files", few_files)
    generate_fixtures(tmp_path / "fixtures")
    return tmp_path / "fixtures"


def edit(path, old, new):
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 1))


def list_in_manifest(folder, path, content):
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["files"].append({"path": path, "digest": sha256(content)})
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_positive_fixtures_are_valid_together_and_cover_every_reason(golden):
    paths = sorted(golden.glob("valid/*/*.json"))
    records = [json.loads(path.read_bytes()) for path in paths]
    assert validate(*paths) == []
    assert len({record["resultId"] for record in records}) == len(paths)
    assert {record["reason"]["code"] for record in records} == set(OUTCOME_OF_REASON)
    assert {path.stem for path in paths} >= {
        "missing-tool", "denied-spawn", "prohibited-network", "timeout-after-launch",
        "process-error", "assertion-failure", "malformed-output", "malformed-version-output",
        "cancellation", "unexplained-signal",
    }  # fmt: skip


def test_no_generated_file_or_folder_satisfies_a_gate(golden):
    paths = list(golden.rglob("*"))
    assert len(paths) > 500
    assert [path for path in paths if gate(Inputs([path])).satisfied] == []


def test_the_manifest_lists_every_case_and_file(golden):
    manifest = json.loads((golden / "manifest.json").read_bytes())
    cases = {case.id: case.rule for role in ROLES for case in cases_of(role).values()}
    files = [path for path in golden.rglob("*") if path.is_file() and path.name != "manifest.json"]
    assert manifest["version"] == SUITE_VERSION
    assert manifest["digests"] == {role: suite_digest(role) for role in ROLES}
    assert {entry["id"]: entry["rule"] for entry in manifest["cases"]} == cases
    assert len({entry["digest"] for entry in manifest["cases"]}) == len(cases)
    assert {golden / entry["path"]: entry["digest"] for entry in manifest["files"]} == {
        path: sha256(path.read_bytes()) for path in files
    }
    assert len({str(path).casefold() for path in files}) == len(files)


def test_the_bytes_do_not_depend_on_hash_seed_time_zone_or_locale(cli, golden):
    env = {"PYTHONHASHSEED": "77", "TZ": "Asia/Kathmandu", "LC_ALL": "C", "PYTHONUTF8": "0"}
    result = cli("fixtures", "check", golden, env=env)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout


def test_check_shows_changed_missing_and_extra_files(cli, golden, tmp_path):
    copy = shutil.copytree(golden, tmp_path / "copy")
    edit(copy / PASS, '"status": "pass"', '"status": "skip"')
    (copy / "valid/skip/disabled.json").unlink()
    for path in ("valid/mine.json", "recorded/report.xml", "transcripts/producer.jsonl"):
        (copy / path).parent.mkdir(exist_ok=True)
        (copy / path).touch()
    result = cli("fixtures", "check", "copy")
    assert result.returncode == 1
    assert result.stdout.splitlines()[:6] == [
        "extra: valid/mine.json",
        f"changed: {PASS}",
        '      3 -   "status": "pass",',
        '      3 +   "status": "skip",',
        "missing: valid/skip/disabled.json",
        "",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "nowhere"], "is not a folder"),
        (["generate", "x", "--seed", "1"], "needs --count"),
    ],
)
def test_mistakes_exit_2(cli, arguments, message):
    result = cli("fixtures", *arguments)
    assert result.returncode == 2
    assert message in result.stderr


def test_a_change_deep_in_a_long_line_is_shown_where_it_is(folder):
    edit(folder / "cases/consumer.jsonl", '"verdict":"blocked"', '"verdict":"satisfied"')
    [(_, _, (old, new))] = check_fixtures(folder)
    assert '"verdict":"blocked"' in old
    assert '"verdict":"satisfied"' in new
    assert len(new) < 130


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        (lambda data: data.replace(b"\n", b"\r\n"), "only the line endings differ"),
        (lambda data: data[:-1], "(no line break)"),
        (lambda data: data + b"\xff\x1b\n", r"+ \xff\x1b"),
        (lambda data: b"", "- {"),
    ],
)
def test_changes_that_are_hard_to_see_are_named(folder, change, shown):
    (folder / PASS).write_bytes(change((folder / PASS).read_bytes()))
    assert shown in str(*check_fixtures(folder))


def test_bulk_records_are_checked_and_removed_like_any_other_file(folder):
    generate_fixtures(folder, seed=4, count=2500)
    lines = (folder / "bulk.jsonl").read_bytes().splitlines(keepends=True)
    assert len(lines) == 2500
    assert check_fixtures(folder) == check_fixtures(folder, seed=4, count=2500) == []
    (folder / "bulk.jsonl").write_bytes(b"".join(lines[:1499] + lines[1500:]))
    assert check_fixtures(folder)[0].diff[0].startswith(" 1500 - ")
    assert generate_fixtures(folder, seed=4, count=2500).written == 1
    assert generate_fixtures(folder).removed == 1
    assert check_fixtures(folder) == []


def test_generate_removes_only_unchanged_files_of_its_own(folder):
    paths = ["old/stale.json", "edited.json", "mine.json", "recorded/a.xml", "../outside.json"]
    for path in paths:
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_bytes(b"mine" if path == "edited.json" else b"{}")
        if path != "mine.json":
            list_in_manifest(folder, path, b"{}")
    assert generate_fixtures(folder).removed == 1
    assert [path for path in paths if (folder / path).exists()] == paths[1:]
    assert not (folder / "old").exists()


@pytest.mark.parametrize("damage", [b"<<<<<<< HEAD\n", None])
def test_generate_mends_its_own_files_whatever_became_of_the_manifest(folder, damage):
    manifest = folder / "manifest.json"
    if damage:
        manifest.write_bytes(damage + manifest.read_bytes())
        edit(folder / PASS, "pass", "fail")
    else:
        manifest.unlink()
    generate_fixtures(folder)
    assert check_fixtures(folder) == []


@pytest.mark.parametrize("path", ["manifest.json", "bulk.jsonl"])
def test_generate_refuses_to_replace_a_users_file(folder, path):
    (folder / path).write_text("mine")
    with pytest.raises(InputError, match="was not generated here"):
        generate_fixtures(folder, seed=4, count=2500)
    assert (folder / path).read_text() == "mine"
