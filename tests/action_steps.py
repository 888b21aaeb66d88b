"""Runs the steps of action.yml as a runner would."""

import os
import re
import subprocess
import sys

import yaml

from helpers import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
TOKEN = "ghs_aTokenThatMustNeverBePrinted"


def run_action(folder, inputs, install=False, variables=None):
    """Returns the last step's result and the summary."""
    assert inputs.keys() <= ACTION["inputs"].keys()
    context = {"github.token": TOKEN, "steps.install.outputs.python": sys.executable}

    def expand(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context[match[1]], text)

    for name, about in ACTION["inputs"].items():
        context[f"inputs.{name}"] = inputs.get(name, expand(about.get("default", "")))
    temp = folder / "runner temp"
    temp.mkdir(exist_ok=True)
    runner = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
    runner |= {
        "RUNNER_TEMP": temp,
        "GITHUB_ACTIONS": "true",
        "GITHUB_ACTION_PATH": ROOT,
        "GITHUB_STEP_SUMMARY": temp / "summary",
        "GITHUB_OUTPUT": temp / "output",
        **(variables or {}),
    }
    (temp / "summary").write_text("")
    for step in ACTION["runs"]["steps"][0 if install else 1 :]:
        assert "${{" not in step["run"]
        if step.get("if") not in (None, f"inputs.command == '{context['inputs.command']}'"):
            continue
        (temp / "output").write_text("")
        result = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            env=runner | {name: expand(text) for name, text in step["env"].items()},
            cwd=folder,
            capture_output=True,
            text=True,
        )
        if result.returncode:
            break
        for line in (temp / "output").read_text().splitlines():
            name, _, value = line.partition("=")
            context[f"steps.{step['id']}.outputs.{name}"] = value
    return result, (temp / "summary").read_text()
