import hashlib
import json
import re
import shutil
import subprocess
import sys

import pytest
import rfc8785

from execfixtures.suite import cases_of
from execmatrix.harness.certificate.verify import verify
from execmatrix.harness.certify import certify
from execmatrix.support.errors import InputError
from forging import forge
from helpers import EXECMATRIX, PATH, ROOT, need_tool

PROXY = ROOT / "tests/harness/proxy.py"


@pytest.fixture(scope="module")
def earned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("earned")
    assert certify("consumer", [sys.executable, str(PROXY), "pass"], out=folder, seed=3).conformant
    return folder


@pytest.fixture
def folder(earned, tmp_path):
    return shutil.copytree(earned, tmp_path / "copy")


def test_a_certificate_is_a_canonical_statement_that_binds_the_run(earned, cli):
    written = (earned / "certificate.json").read_bytes()
    stated = json.loads(written)
    assert written == rfc8785.dumps(stated)
    assert stated["_type"] == "https://in-toto.io/Statement/v1"
    assert {
        "name": str(PROXY),
        "digest": {"sha256": hashlib.sha256(PROXY.read_bytes()).hexdigest()},
    } in stated["subject"]
    predicate = stated["predicate"]
    assert (predicate["role"], predicate["seed"], predicate["conformant"]) == ("consumer", 3, True)
    assert [case["id"] for case in predicate["cases"]] == list(cases_of("consumer"))
    assert cli("verify", earned / "certificate.json", "--file", PROXY).returncode == 0
    assert cli("verify", earned / "certificate.json", "--file", __file__).returncode == 1


@pytest.mark.parametrize("role", ["producer", "adapter", "validator"])
def test_each_role_earns_a_certificate_that_verifies(tmp_path, role):
    run = certify(role, [*EXECMATRIX, "serve"], out=tmp_path, seed=11)
    assert [result.message for result in run.results if result.outcome != "pass"] == []
    assert verify(tmp_path).problems == []


def leaves(value):
    members = list(value.items() if isinstance(value, dict) else enumerate(value))
    for key, member in members if isinstance(value, dict) else members[:1]:
        if isinstance(member, dict | list):
            yield from leaves(member)
        else:
            yield value, key


def test_any_edit_of_the_certificate_fails_it(folder):
    stated = json.loads((folder / "certificate.json").read_bytes())
    for holder, key in leaves(stated):
        was = holder[key]
        holder[key] = was + "0" if isinstance(was, str) else was + 1
        (folder / "certificate.json").write_bytes(rfc8785.dumps(stated))
        assert verify(folder).problems, key
        holder[key] = was
    (folder / "certificate.json").write_text(json.dumps(stated))
    assert verify(folder).problems == ["the certificate is not in canonical JSON (RFC 8785)"]


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("blocked", "blocke\\u0064", 1),
        lambda text: text[: text.rindex("\n", 0, -1) + 1],
        lambda text: text[:-9],
        lambda text: text + "\n",
        lambda text: "",
    ],
)
def test_any_edit_of_the_transcripts_fails_it(folder, edit):
    path = folder / "transcripts.jsonl"
    path.write_text(edit(path.read_text()))
    assert verify(folder).problems


def wrong_answer(parts):
    exchange = parts[1]["transcript"]["exchanges"][0]
    answer = json.loads(exchange["response"])
    exchange["response"] = json.dumps(answer | {"records": answer["records"][:0], "counts": {}})


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        (wrong_answer, "is stated as pass, but is judged"),
        (lambda parts: parts.pop(), "is missing"),
        (lambda parts: parts.append(parts[-1]), "listed twice"),
        (lambda parts: parts[0].update(seed=4), "not one of this case"),
        (lambda parts: parts[1].update(transcript=parts[2]["transcript"]), "not one of this case"),
        (lambda parts: parts[1].update(transcript=None), "not one of this case"),
        (lambda parts: parts[1]["transcript"].update(exchanges=[]), "not one of this case"),
        (
            lambda parts: parts[1].update(
                transcript=None, outcome="unsupported", reason="capability-unavailable"
            ),
            "not one of this case",
        ),
    ],
)
def test_digests_that_fit_do_not_save_a_forgery(folder, edit, problem):
    forge(folder, edit)
    assert problem in verify(folder).problems[0]


def test_a_certificate_of_another_suite_opens_and_names_the_release_that_can_judge_it(folder):
    forge(
        folder,
        lambda parts: parts[0].update(harness="0.0.1", suite={"version": "0", "digest": "x"}),
    )
    with pytest.raises(InputError, match=r"agrees with its transcripts.*execmatrix 0\.0\.1"):
        verify(folder)


@pytest.mark.integration
def test_the_documented_signature_holds_until_the_certificate_is_edited(earned, tmp_path):
    sign, check = re.findall(
        r"^ssh-keygen (?:.*\\\n)*.*", (ROOT / "docs/certify.md").read_text(), re.MULTILINE
    )
    shutil.copytree(earned, tmp_path / "report")
    key = tmp_path / ".ssh/id_ed25519"
    key.parent.mkdir()
    subprocess.run([need_tool("ssh-keygen"), "-qt", "ed25519", "-N", "", "-f", key], check=True)
    (tmp_path / "allowed_signers").write_text(f"ci {key.with_suffix('.pub').read_text()}")

    def succeeds(command):
        env = {"PATH": PATH, "HOME": str(tmp_path), "SIGNER": "ci"}
        return subprocess.run(command, shell=True, cwd=tmp_path, env=env).returncode == 0

    assert succeeds(sign)
    assert succeeds(check)
    forge(tmp_path / "report", lambda parts: parts[0]["hello"]["implementation"].update(id="other"))
    assert verify(tmp_path / "report").problems == []
    assert not succeeds(check)
