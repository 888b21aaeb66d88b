"""What release 0.1.0 wrote for an adapter that offers one format: a pass, a failure, two shards."""

import json
import tarfile
from pathlib import Path

import pytest

from execfixtures.suite import SUITE_VERSION
from execmatrix import certify, merge_reports, verify
from execmatrix.harness.cases.releases import RELEASED_SUITES
from execmatrix.harness.results import SuiteVersion
from execmatrix.support.errors import InputError
from forging import forge
from helpers import EXECMATRIX


@pytest.fixture(autouse=True)
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("release-0.1.0.tar.xz")) as archive:
        for member in archive:
            (tmp_path / member.name).parent.mkdir(exist_ok=True)
            (tmp_path / member.name).write_bytes(archive.extractfile(member).read())


def test_an_intact_certificate_exits_0_and_says_that_it_was_not_judged_again(cli):
    done = cli("verify", "passed")
    assert done.returncode == 0
    assert done.stdout.startswith("INTACT: it states that execmatrix 0.1.0 is a conformant adapter")
    assert "not judged again" in done.stdout
    assert cli("verify", "passed", "--file", __file__).returncode == 1


def test_a_failed_one_exits_1_and_shows_who_failed(cli):
    done = cli("verify", "failed")
    assert done.returncode == 1
    assert "execmatrix 0.1.0 is not a conformant adapter" in done.stdout


@pytest.mark.parametrize("name", ["certificate.json", "transcripts.jsonl"])
def test_an_edited_one_exits_1(cli, tmp_path, name):
    path = tmp_path / "passed" / name
    path.write_text(path.read_text().replace('"execmatrix"', '"other"', 1))
    assert cli("verify", "passed").returncode == 1


def first_pass(parts):
    return next(part for part in parts[1:] if part["outcome"] == "pass")


@pytest.mark.parametrize(
    "edit",
    [
        lambda parts: parts.pop(),
        lambda parts: parts.append(parts[-1]),
        lambda parts: parts[0]["suite"].update(digest="sha256:0"),
        lambda parts: parts[0]["hello"]["formats"].append("junit"),
        lambda parts: parts[0]["hello"].update(role="consumer"),
        lambda parts: first_pass(parts).update(outcome="unsupported"),
        lambda parts: first_pass(parts).update(transcript=None),
        lambda parts: first_pass(parts).update(reason="assertion-failed"),
    ],
)
def test_digests_that_fit_do_not_save_what_no_run_could_give(tmp_path, edit):
    forge(tmp_path / "passed", edit)
    assert verify(tmp_path / "passed").problems


def test_a_new_certificate_cannot_be_relabelled_as_old(tmp_path):
    def relabel(parts):
        digest = RELEASED_SUITES["1.0.0", "adapter"].digest
        parts[0].update(harness="0.1.0", suite={"version": "1.0.0", "digest": digest})

    assert certify("adapter", [*EXECMATRIX, "serve"], out=tmp_path / "new").seed is not None
    forge(tmp_path / "new", relabel)
    assert "the cases are not those of suite 1.0.0" in verify(tmp_path / "new").problems


def test_a_role_whose_cases_have_not_changed_is_judged_again(tmp_path, monkeypatch):
    same = SuiteVersion(version=SUITE_VERSION, digest=RELEASED_SUITES["1.0.0", "adapter"].digest)
    monkeypatch.setattr("execmatrix.harness.certificate.verify.current_suite", lambda _: same)
    forge(tmp_path / "passed", lambda parts: parts[0].update(seed=2))
    assert any("with the seed 2" in problem for problem in verify(tmp_path / "passed").problems)


def test_reports_are_compared_and_merged(cli, tmp_path):
    changes = json.loads(cli("report", "diff", "--json", "failed", "passed").stdout)
    assert (bool(changes["fixed"]), changes["newly_failing"]) == (True, [])
    assert cli("report", "merge", "shard-1", "shard-2", "--out", "all").returncode == 0
    assert verify(tmp_path / "all").problems == []
    assert not merge_reports([tmp_path / "shard-1"]).whole
    certify("adapter", ["./absent"], out=tmp_path / "new", shard=(2, 2))
    with pytest.raises(InputError):
        merge_reports([tmp_path / "shard-1", tmp_path / "new"])
