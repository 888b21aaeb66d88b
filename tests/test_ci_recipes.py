import os
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml

from action_steps import run_action
from helpers import EXECMATRIX, PATH, ROOT, make_record, need_tool, save_records

EXAMPLES = ROOT / "examples/ci"


@pytest.mark.parametrize(
    ("inputs", "code", "true_code"),
    [
        ({}, 1, 1),
        ({"allow": "timeout\nskip:::error::*\n", "expect": "unit"}, 0, 0),
        ({"allow": "skip", "expect": "unit\n$(touch hacked)"}, 1, 1),
        ({"allow": "skip", "claims": "claims.toml"}, 1, 1),
        ({"allow": "skip", "revision": "abc"}, 1, 1),
        ({"report-only": "true"}, 0, 1),
        ({"files": "my reports/a.jsonl\nlost/*.xml", "report-only": "true"}, 2, 2),
        ({"files": ""}, 2, 2),
        ({"report-only": "perhaps"}, 2, 2),
        ({"policy": "absent.toml"}, 2, 2),
    ],
)
def test_the_action_gates(tmp_path, inputs, code, true_code):
    save_records(tmp_path / "my reports/a.jsonl", make_record())
    save_records(tmp_path / "my reports/job/b.jsonl", make_record("declined", "::error::<b>"))
    (tmp_path / "claims.toml").write_text('[[claim]]\nid = "c"\nevidence = ["absent"]')
    result, summary = run_action(tmp_path, {"files": "my reports/**/*.jsonl\n"} | inputs)
    assert result.returncode == code
    assert (tmp_path / "runner temp/output").read_text() == f"exit-code={true_code}\n"
    assert result.stdout.startswith("::stop-commands::")
    assert not (tmp_path / "hacked").exists()
    if code < 2:
        assert " Gate " in summary.splitlines()[0]
        assert "| skip | 1 |" in summary
        assert all(line.startswith("    ") for line in summary.splitlines() if "<b>" in line)


@pytest.mark.parametrize(
    ("participant", "code"), [(shlex.join([*EXECMATRIX, "serve"]), 0), ("sh -c 'exit 3'", 1)]
)
def test_the_action_certifies(tmp_path, participant, code):
    inputs = {"command": "certify", "role": "validator", "participant": participant}
    result, summary = run_action(tmp_path, inputs)
    assert result.returncode == code
    assert summary == (tmp_path / "execmatrix-report/report.md").read_text()


def test_the_action_names_an_open_quote(tmp_path):
    result, _ = run_action(tmp_path, {"command": "certify", "participant": "node 'a"})
    assert result.returncode == 2
    assert "the input 'participant'" in result.stderr


PASSING = '<testsuite tests="1"><testcase classname="a" name="b"/></testsuite>'


@pytest.mark.parametrize(
    ("other", "code"),
    [
        (PASSING, 0),
        (PASSING.replace("/>", "><failure/></testcase>"), 1),
        (
            '{"reportFormat": "CTRF", "results": {"tool": {"name": "t"}, "summary": {"tests": 1},'
            ' "environment": {"commit": "def"}, "tests": [{"name": "c", "status": "passed"}]}}',
            1,
        ),
        ("", 1),
        (PASSING[:-5], 2),
    ],
)
def test_the_actions_revision_with_plain_reports(tmp_path, other, code):
    (tmp_path / "junit.xml").write_text(PASSING)
    (tmp_path / "other").write_text(other)
    (tmp_path / "claims.toml").write_text('[[claim]]\nid = "c"\nevidence = ["a::b"]')
    inputs = {"files": "junit.xml\nother", "revision": "abc", "claims": "claims.toml"}
    result, _ = run_action(tmp_path, inputs)
    assert result.returncode == code, result.stdout
    assert ("revision def instead of abc" in result.stdout) == ("def" in other)


def test_the_actions_revision_may_be_head(tmp_path):
    (tmp_path / "junit.xml").write_text(PASSING)
    inputs = {"files": "junit.xml", "revision": "HEAD"}
    assert run_action(tmp_path, inputs)[0].returncode == 2
    script = "git init -q; git -c user.name=a -c user.email=a@b commit -qm a --allow-empty"
    head = subprocess.getoutput(f"cd {shlex.quote(str(tmp_path))}; {script}; git rev-parse HEAD")
    assert run_action(tmp_path, inputs)[0].returncode == 0
    save_records(tmp_path / "r.jsonl", make_record())
    assert head in run_action(tmp_path, inputs | {"files": "r.jsonl"})[0].stdout


@pytest.mark.parametrize("revision", ["", "abc"])
@pytest.mark.parametrize(
    ("inputs", "code", "said"),
    [
        ({"files": "head"}, 1, "a::c (job windows)"),
        ({"files": "head/*/junit.xml"}, 1, "a::c (job windows)"),
        ({"files": "head/windows", "job": "windows"}, 1, "a::c"),
        ({"files": "head/linux", "job": "linux"}, 0, "Gate satisfied"),
        ({"files": "head/linux"}, 1, "windows"),
        ({"files": "head", "against": "lost"}, 2, "lost"),
    ],
)
def test_the_action_holds_each_job_against_the_base(tmp_path, inputs, code, said, revision):
    both = PASSING.replace('"1">', '"2"><testcase classname="a" name="c"/>')
    for folder in "base/linux", "base/windows", "head/linux", "head/windows":
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "junit.xml").write_text(PASSING if folder == "head/windows" else both)
    inputs = {"against": "base/linux\nbase/windows", "revision": revision} | inputs
    result, _ = run_action(tmp_path, inputs)
    assert result.returncode == code, result.stdout
    assert said in result.stdout


def stand_in_python(path, version):
    """Answers the version test as that version would, and makes a venv whose pip names it."""
    inside = "Scripts/python.exe" if path.suffix == ".exe" else "bin/python"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"""#!{sys.executable}
import pathlib, sys
sys.version_info = {version}
if "-c" in sys.argv:
    exec(sys.argv[-1])
python = pathlib.Path(sys.argv[-1], "{inside}")
python.parent.mkdir(parents=True)
python.write_text("#!/bin/sh\\necho 'installed with {path}'; exit 9")
python.chmod(0o755)
""")
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("fit", "inputs", "found"),
    [
        ("bin/python3.12", {}, True),
        ("later/python3", {}, True),
        ("tool cache/Python/3.12.8/x64/bin/python3", {}, True),
        ("tool cache/Python/3.12.8/x64/python.exe", {}, True),
        ("elsewhere/python3", {}, False),
        ("bin/python3.12", {"python": "python3.10"}, False),
    ],
)
def test_the_action_finds_a_fit_python(tmp_path, monkeypatch, fit, inputs, found):
    for old in ("bin/python3", "bin/python3.10", "tool cache/Python/3.9.1/x64/bin/python3"):
        stand_in_python(tmp_path / old, (3, 10, 12))
    stand_in_python(tmp_path / fit, (3, 12, 8))
    for tool in ("bash", "grep", "sort"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{tmp_path}/later")
    monkeypatch.setenv("RUNNER_TOOL_CACHE", str(tmp_path / "tool cache"))
    result, _ = run_action(tmp_path, inputs, install=True)
    if found:
        assert (result.returncode, result.stdout) == (9, f"installed with {tmp_path / fit}\n")
    else:
        assert result.returncode == 2
        assert "3.11 or newer" in result.stderr


def test_the_action_refuses_an_unknown_command(tmp_path):
    assert run_action(tmp_path, {"command": "gates"}, install=True)[0].returncode == 2


@pytest.mark.integration
def test_the_action_installs_itself(tmp_path):
    save_records(tmp_path / "r.jsonl", make_record())
    result, summary = run_action(tmp_path, {"files": "r.jsonl", "python": sys.executable}, True)
    assert result.returncode == 0, result.stderr
    assert "Gate satisfied" in summary


@pytest.mark.integration
@pytest.mark.parametrize("name", ["github-workflow.yml", "github-pull-request.yml"])
def test_the_example_workflows_pass_actionlint(tmp_path, name):
    # As a local action, its inputs are checked against action.yml.
    workflow = (EXAMPLES / name).read_text().replace("OWNER/execmatrix@main", "./")
    (tmp_path / ".github/workflows").mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    (tmp_path / ".github/workflows/tests.yml").write_text(workflow)
    shutil.copy(ROOT / "action.yml", tmp_path)
    result = subprocess.run([need_tool("actionlint")], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")


def gitlab_script():
    job = yaml.safe_load((EXAMPLES / "gitlab-ci.yml").read_text())["test"]
    _install, check = job["script"]
    kept = [*job["artifacts"]["paths"], job["artifacts"]["reports"]["junit"]]
    lines = [
        f"{check}; status=$?",
        "set -e",
        *job["after_script"],
        *(f"test -s {name}" for name in kept),
    ]
    return "\n".join([*lines, "exit $status"])


@pytest.mark.parametrize(
    "script", [gitlab_script(), (EXAMPLES / "gate.sh").read_text()], ids=["gitlab", "shell"]
)
@pytest.mark.parametrize(("body", "code"), [("pass", 0), ("__import__('pytest').skip()", 1)])
def test_the_recipes_block_on_a_skip(tmp_path, script, body, code):
    (tmp_path / "policy.toml").write_text("expect = ['test_it::*']")
    (tmp_path / "test_it.py").write_text(f"def test_a(): pass\ndef test_b(): {body}\n")
    env = os.environ | {"PATH": PATH}
    result = subprocess.run(
        ["sh", "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert result.returncode == code
    assert ("Gate blocked" if code else "Gate satisfied") in result.stdout + result.stderr
