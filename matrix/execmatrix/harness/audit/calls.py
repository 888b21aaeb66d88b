"""One call of the audited command on one report."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from execmatrix.harness.participants.config import masker_for
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.limits import MIB
from execmatrix.support.process import PIPE, ProcessTree, wait_for_exit

# Some tools go by a file's extension.
_EXTENSIONS = {"junit": "xml", "tap": "tap", "sarif": "sarif", "records": "jsonl"} | dict.fromkeys(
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
        self._running: set[ProcessTree] = set()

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
        for tree in self._running.copy():
            tree.kill()

    def _mentions(self, placeholder: str) -> bool:
        return any(placeholder in word for word in self._command)

    def _run(self, command: list[str], piped: bytes, stdout: Path, stderr: Path) -> int | None:
        with stdout.open("wb") as out, stderr.open("wb") as err, ProcessTree() as tree:
            try:
                process = tree.start(command, stdin=PIPE, stdout=out, stderr=err)
            except OSError as error:
                program = self.masker.mask_command(command)[0]
                raise ExecmatrixError(f"{program} cannot be started: {error.strerror}") from None
            self._running.add(tree)
            with process:
                try:
                    return wait_for_exit(process, piped, self._timeout)
                finally:
                    tree.kill()
                    self._running.discard(tree)


def _start_of(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as stream:
        return stream.read(_MAX_OUTPUT_BYTES)
