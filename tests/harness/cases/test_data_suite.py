"""The fixtures as a suite for those who have only the files and their README."""

import json
import re
import shutil
import subprocess
from base64 import b64decode
from dataclasses import replace

import pytest
from click.testing import CliRunner

from execfixtures import suite
from execfixtures.suite import GOLDEN_SEED, ROLES, cases_of
from execmatrix.cli.fixtures import command
from execmatrix.consumers.gate.evaluate import gate
from execmatrix.contract.rules.catalog import RULES
from execmatrix.formats.inputs.reader import Inputs
from execmatrix.harness.cases import fixtures, releases
from execmatrix.harness.cases.fixtures import check_fixtures
from execmatrix.support.errors import ExecmatrixError
from helpers import ROOT

FIXTURES = ROOT / "fixtures"
README = (FIXTURES / "README.md").read_text(encoding="utf-8")
# Objects whose keys are names, and lists of records, whose keys the contract explains.
MAPS = {
    "files", "digests", "expected.counts", "expected.claims", "expected.steps.records.fields",
    "expected.plan.repeatedFiles", "expected.plan.fileAges", "expected.plan.links",
    "expected.truth.inputDigests",
}  # fmt: skip
RECORDS = "request.records"


def stored_cases(folder, role):
    return list(map(json.loads, (folder / f"cases/{role}.jsonl").read_bytes().splitlines()))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    assert CliRunner().invoke(command, ["generate", "--all", str(folder)]).exit_code == 0
    return folder


def keys(value, path="", is_map=False):
    if isinstance(value, list):
        for item in value if path != RECORDS else ():
            yield from keys(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            inner = f"{path}.{key}".lstrip(".")
            yield from () if is_map else [key]
            yield from keys(item, inner, inner in MAPS)


def explained(*headings):
    sections = dict(part.split("\n", 1) for part in re.split(r"(?m)^#+ ", README)[1:])
    return set(re.findall(r"`([^`]+)`", "".join(sections[heading] for heading in headings)))


@pytest.mark.parametrize("role", ROLES)
def test_the_readme_explains_every_key_of_a_case(whole, role):
    cases = stored_cases(whole, role) + stored_cases(FIXTURES, role)
    assert set(keys(cases)) - explained("A case", role.capitalize()) == set()


def test_the_readme_explains_the_manifest_the_labels_and_the_steps(whole):
    manifest = json.loads((whole / "manifest.json").read_bytes())
    assert set(keys(manifest)) - explained("The manifest") == set()
    labels = [json.loads(path.read_bytes()) for path in FIXTURES.glob("recorded/*/case.json")]
    assert set(keys(labels)) - explained("A recorded report") == set()
    plans = [case["expected"]["plan"] for case in stored_cases(whole, "producer")]
    steps = {step[0] for plan in plans for step in plan["steps"] + plan["versionSteps"]}
    assert steps - explained("Producer") == set()


def test_every_rule_has_a_stored_case():
    cases = [case for role in ROLES for case in stored_cases(FIXTURES, role)]
    assert {case["rule"] for case in cases if "omitted" not in case} == set(RULES)


@pytest.mark.parametrize("role", ROLES)
def test_with_all_every_case_can_be_rebuilt_from_the_files(whole, role):
    def content(file):
        if "path" in file:
            return (whole / file["path"]).read_bytes()
        return file["text"].encode() if "text" in file else b64decode(file["base64"])

    stored = {case["id"]: case for case in stored_cases(whole, role)}
    assert stored.keys() == cases_of(role).keys()
    for case in list(cases_of(role).values())[::7]:
        files = {name: content(file) for name, file in stored[case.id]["files"].items()}
        assert files == case.scenario(GOLDEN_SEED).files
    assert all("request" in case for case in stored.values())


def test_the_whole_suite_checks_clean_and_opens_no_gate(whole):
    assert check_fixtures(whole) == []
    paths = [whole, whole / "cases", *whole.glob("cases/*")]
    assert [path for path in paths if gate(Inputs([path])).satisfied] == []


@pytest.mark.parametrize(("validator", "fails"), [("true", "invalid/"), ("false", "valid/")])
def test_the_readmes_runner_finds_a_validator_that_always_agrees_or_never(validator, fails):
    [script] = re.findall(r"```sh\n(.*?)```", README, re.DOTALL)
    script = script.replace("my-validator", validator)
    done = subprocess.run(["sh", "-c", script], cwd=FIXTURES, capture_output=True, check=True)
    assert f"FAIL {fails}" in done.stdout.decode()


@pytest.fixture
def pinned(tmp_path, monkeypatch):
    """The validator's cases alone, released under a version of their own."""
    pins = shutil.copy(releases.PINS, tmp_path / "pins.json")
    monkeypatch.setattr(fixtures, "PINS", pins)
    monkeypatch.setattr(fixtures, "golden_files", lambda *_: {})
    monkeypatch.setattr(releases, "SUITE_VERSION", "9.0.0")
    monkeypatch.setattr(releases, "ROLES", ("validator",))
    monkeypatch.setattr(releases, "suite_digest", suite.suite_digest.__wrapped__)
    releases.pin_suite(pins, "9.0")
    (tmp_path / "fixtures").mkdir()
    return pins


@pytest.mark.parametrize("edit", [{"rule": "no-conversion"}, {"id": "validator/new"}])
def test_a_changed_or_added_case_needs_a_new_version(pinned, monkeypatch, edit):
    folder, before = str(pinned.with_name("fixtures")), pinned.read_bytes()
    assert CliRunner().invoke(command, ["check", folder]).exit_code == 0
    case = replace(cases_of("validator")["validator/valid/pass/pass"], **edit)
    monkeypatch.setitem(cases_of("validator"), case.id, case)
    assert CliRunner().invoke(command, ["generate", folder]).exit_code == 0
    done = CliRunner().invoke(command, ["check", folder])
    assert (done.exit_code, done.output.splitlines()[0]) == (
        1,
        "unversioned: cases/validator.jsonl",
    )
    with pytest.raises(ExecmatrixError, match="pinned already"):
        releases.pin_suite(pinned, "9.1")
    assert pinned.read_bytes() == before
    monkeypatch.setattr(releases, "SUITE_VERSION", "9.1.0")
    assert CliRunner().invoke(command, ["check", folder]).exit_code == 0
