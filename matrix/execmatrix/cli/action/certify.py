"""The action's step `certify`."""

import subprocess
import sys
from pathlib import Path

from execmatrix.cli.action.runner import commands_stopped, input_text, publish
from execmatrix.cli.output import COULD_NOT_ANSWER, complain
from execmatrix.support.process.programs import split_command


def certify_step() -> int:
    report = Path(input_text("out") or "execmatrix-report", "report.md")
    command = [sys.executable, "-I", "-X", "utf8", "-m", "execmatrix", "certify"]
    command += [f"--role={input_text('role') or ''}", f"--out={report.parent}"]
    if known := input_text("known-failures"):
        command.append(f"--known-failures={known}")
    try:
        command += ["--", *split_command(input_text("participant") or "")]
    except ValueError as error:
        complain(f"the input 'participant' cannot be split into words: {error}")
        publish(COULD_NOT_ANSWER, "")
        return COULD_NOT_ANSWER
    if report.is_file():
        report.unlink()
    with commands_stopped():
        status = subprocess.run(command, stderr=subprocess.STDOUT, check=False).returncode
    publish(status, report.read_text(encoding="utf-8") if report.is_file() else "")
    return status
