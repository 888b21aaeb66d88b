"""Where a command's program is, what to call it, and which version it has."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from execmatrix.producers.process import STDERR, STDOUT, LaunchError, supervise
from execmatrix.producers.stopping import Flag

_PROBE_BYTES = 1 << 16
_NUMBER = r"(?<![\d.])\d{1,20}(?:\.\d{1,20}){1,9}(?:[-+.~]?[A-Za-z0-9]{1,40}+){0,9}"


def locate(program: str, folder: str) -> Path | None:
    """The file that a launch would run or, failing that, one that it would be refused."""
    places = [""] if os.sep in program else os.get_exec_path()
    paths = [os.path.join(folder, place, program) for place in places]  # noqa: PTH118
    present = [path for path in paths if os.path.exists(path)]  # noqa: PTH110
    runnable = [path for path in present if os.access(path, os.X_OK) and Path(path).is_file()]
    return next((Path(path).absolute() for path in runnable or present if program), None)


def storable(text: str) -> str:
    """The text with the bytes that were not UTF-8, which JSON cannot hold, spelled out."""
    return text.encode(errors="backslashreplace").decode()


def program_name(program: str, folder: str) -> str:
    if locate(program, folder) is None:
        # It may be a whole command line in quotes, or VARIABLE=secret.
        program = re.split(r"[\s=]", program.strip(), maxsplit=1)[0]
    return storable(Path(program).name or program or "command")


def ask(command: Sequence[str], folder: str, timeout: float | None, stop: Flag) -> list[str]:
    """The first lines that a helper prints; none if it fails."""
    succeeded, lines = consult(command, folder, timeout, stop)
    return lines if succeeded else []


def consult(
    command: Sequence[str], folder: str, timeout: float | None, stop: Flag
) -> tuple[bool, list[str]]:
    """Whether a helper succeeded, and its first lines, those on standard error last."""
    said = {STDOUT: bytearray(), STDERR: bytearray()}

    def listen(stream: int, data: bytes) -> None:
        said[stream] += data[: _PROBE_BYTES - len(said[stream])]

    try:
        ending = supervise(command, folder=folder, timeout=timeout, stop=stop, listener=listen)
    except LaunchError:
        return False, []
    lines = b"\n".join(said.values()).decode(errors="replace").splitlines()
    return not ending.cut_by and ending.exit_code == 0, lines


def version_in(lines: list[str]) -> str | None:
    """The first version number, or the one that its line calls so; binary noise has none."""
    for line in lines:
        if "\0" in line or "\ufffd" in line:
            return None
        for pattern in (rf"(?i)version:? v?({_NUMBER})", f"({_NUMBER})"):
            if found := re.search(pattern, line):
                return found[1]
    return None
