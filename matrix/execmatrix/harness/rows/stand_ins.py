"""A stand-in that replays a real tool's recorded streams, files and exit code.

It answers only the command lines that were recorded, so a changed profile needs a new recording.
"""

import re
import shlex
from pathlib import Path

import msgspec

from execmatrix.harness.rows.row import Workspace

RECORDINGS = Path(__file__).with_name("recordings")
# In a recording these stand for the case's folder, and for a path that `run` made up.
FOLDER, FRESH_PATH = "${FOLDER}", "${FRESH}"


class RecordedCall(msgspec.Struct, omit_defaults=True):
    """One launch of the real tool. A negative exit code is a signal.

    `report` is what it wrote to the fresh path among its arguments, `files` what it wrote in the
    case's folder, and `events` what its hook wrote.
    """

    arguments: list[str]
    exit: int
    stdout: str = ""
    stderr: str = ""
    report: str | None = None
    files: dict[str, str] = {}
    events: dict[str, str] = {}


Recordings = dict[str, list[RecordedCall]]


def install_recording(space: Workspace, tool: str, case: str) -> None:
    row, _, name = case.partition("/")
    calls = msgspec.json.decode((RECORDINGS / f"{row}.json").read_bytes(), type=Recordings)[name]
    branches = "\n".join(
        _branch(call, space, f"call-{number}") for number, call in enumerate(calls)
    )
    advice = f"no recording of these arguments; run: python -m scripts.record_tools {row}"
    space.install(tool, f'case "$*" in\n{branches}\nesac\necho "$*: {advice}" >&2\nexit 97')


def _branch(call: RecordedCall, space: Workspace, name: str) -> str:
    def printing(text: str) -> str:
        path = space.root / f"{name}-{len(lines)}"
        path.write_text(text.replace(FOLDER, str(space.folder)), "utf-8")
        return f"cat {shlex.quote(str(path))}"

    lines: list[str] = []
    for position, word in enumerate(call.arguments, 1):
        if FRESH_PATH in word and call.report is not None:
            option = shlex.quote(word.partition(FRESH_PATH)[0])
            lines.append(f'path=${{{position}#{option}}}; {printing(call.report)} > "$path"')
    for file, text in call.files.items():
        path = shlex.quote(file)
        lines.append(f'mkdir -p "$(dirname {path})"; {printing(text)} > {path}')
    for file, text in call.events.items():
        path = f'"$EXECMATRIX_EVENTS"/{shlex.quote(file)}'
        write = f'mkdir -p "$(dirname {path})" && {printing(text)} > {path}'
        lines.append(f'[ -n "$EXECMATRIX_EVENTS" ] && {write}')
    for text, redirection in ((call.stdout, ""), (call.stderr, " >&2")):
        if text:
            lines.append(printing(text) + redirection)
    lines.append(f"exit {call.exit}" if call.exit >= 0 else f"ulimit -c 0; kill {call.exit} $$")
    fixed = re.split(f"{re.escape(FRESH_PATH)}|{re.escape(FOLDER)}", " ".join(call.arguments))
    return "*".join(map(shlex.quote, fixed)) + ")\n" + "\n".join(lines) + ";;"
