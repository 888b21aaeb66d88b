"""One call of the audited command on one report."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from execmatrix.harness.participants.config import masker_for
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.limits import MIB

# Some tools go by a file's extension.
_EXTENSIONS = {"junit": "xml", "tap": "tap", "sarif": "sarif"} | dict.fromkeys(
    ("z3", "cvc5", "spin"), "txt"
)
_MAX_OUTPUT_BYTES = 16 * MIB
_STDERR_KEPT = 400


class Call(NamedTuple):
    """`exit_code` is None if the deadline passed, and negative after a signal."""

    exit_code: int | None
    output: bytes
    stderr: str


class Caller:
    """Runs the command in the user's folder; `stop` ends the calls that are under way."""

    def __init__(self, command: Sequence[str], source: str, target: str, timeout: float) -> None:
        self.masker = masker_for(command)
        self._command = command
        self._names = {
            "{in}": f"in.{_EXTENSIONS.get(source, 'json')}",
            "{out}": f"out.{_EXTENSIONS.get(target, 'json')}",
        }
        self._timeout = timeout
        self._running: set[int] = set()

    def __call__(self, report: str) -> Call:
        with tempfile.TemporaryDirectory(prefix="execmatrix-audit-") as name:
            folder = Path(name)
            source, output = (folder / name for name in self._names.values())
            source.write_bytes(report.encode())
            command = [
                word.replace("{in}", str(source)).replace("{out}", str(output))
                for word in self._command
            ]
            stdout = folder / "stdout" if self._mentions("{out}") else output
            piped = b"" if self._mentions("{in}") else report.encode()
            exit_code = self._run(command, piped, stdout, folder / "stderr")
            stderr = _start_of(folder / "stderr").decode(errors="replace").strip()
            return Call(exit_code, _start_of(output), self.masker.mask(stderr)[-_STDERR_KEPT:])

    def stop(self) -> None:
        for group in self._running.copy():
            _end_group(group)

    def _mentions(self, placeholder: str) -> bool:
        return any(placeholder in word for word in self._command)

    def _run(self, command: list[str], piped: bytes, stdout: Path, stderr: Path) -> int | None:
        with stdout.open("wb") as out, stderr.open("wb") as err:
            try:
                process = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=out, stderr=err, start_new_session=True
                )
            except OSError as error:
                program = self.masker.mask_command(command)[0]
                raise ExecmatrixError(f"{program} cannot be started: {error.strerror}") from None
        self._running.add(process.pid)
        with process:
            try:
                process.communicate(piped, self._timeout)
            except subprocess.TimeoutExpired:
                return None
            finally:
                _end_group(process.pid)
                self._running.discard(process.pid)
        return process.returncode


def _end_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _start_of(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as stream:
        return stream.read(_MAX_OUTPUT_BYTES)
