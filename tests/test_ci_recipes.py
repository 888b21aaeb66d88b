import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from helpers import EXECMATRIX, PATH, ROOT, make_record, need_tool, save_records

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
EXAMPLES = ROOT / "examples/ci"


def run_action(folder, inputs, install=False):
    """Runs the shell steps as a runner would. Returns the last one's result and the summary."""
    values = {name: about.get("default", "") for name, about in ACTION["inputs"].items()}
    assert inputs.keys() <= values.keys()
    values |= inputs
    temp = folder / "runner temp"
    temp.mkdir(exist_ok=True)
    if not install and not (temp / "execmatrix").exists():
        (temp / "execmatrix").symlink_to(Path(sys.executable).parent.parent)
    runner = {
        "RUNNER_TEMP": temp,
        "GITHUB_ACTION_PATH": ROOT,
        "GITHUB_STEP_SUMMARY": temp / "summary",
        "GITHUB_OUTPUT": temp / "output",
    }
    (temp / "summary").write_text("")
    for step in ACTION["runs"]["steps"][0 if install else 1 :]:
        assert "${{" not in step["run"]
        if step.get("if") not in (None, f"inputs.command == '{values['command']}'"):
            continue
        env = {
            name: values[re.fullmatch(r"\$\{\{ inputs\.(\S+) \}\}", text)[1]]
            for name, text in step["env"].items()
        }
        result = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            env=os.environ | runner | env,
            cwd=folder,
            capture_output=True,
            text=True,
        )
        if result.returncode:
            break
    return result, (temp / "summary").read_text()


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
        assert "\n    Gate " in summary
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
    assert head in (tmp_path / "runner temp/execmatrix-records.jsonl").read_text()


def stand_in_python(path, version):
    """Answers the version test as that version would, and makes a venv whose pip names it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"""#!{sys.executable}
import pathlib, sys
sys.version_info = {version}
if "-c" in sys.argv:
    exec(sys.argv[-1])
python = pathlib.Path(sys.argv[-1], "bin/python")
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
def test_the_example_workflow_passes_actionlint(tmp_path):
    # As a local action, its inputs are checked against action.yml.
    workflow = (EXAMPLES / "github-workflow.yml").read_text().replace("OWNER/execmatrix@main", "./")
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
