"""The one place that starts, finds and ends processes, for `run`, the harness and the audit.

All that differs between systems is in `posix` and `windows`, which offer the same things.
"""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO, Self, TypeAlias

from execmatrix.support.files import StrPath

if sys.platform == "win32":
    from execmatrix.support.process.windows import WindowsPipeReader as _SystemPipeReader
    from execmatrix.support.process.windows import WindowsTree as _SystemTree
    from execmatrix.support.process.windows import adopt_orphans, end_daemons
else:
    from execmatrix.support.process.posix import PosixPipeReader as _SystemPipeReader
    from execmatrix.support.process.posix import PosixTree as _SystemTree
    from execmatrix.support.process.posix import adopt_orphans, end_daemons

__all__ = ["adopt_orphans", "end_daemons"]

Child: TypeAlias = subprocess.Popen[bytes]
Stream: TypeAlias = int | IO[bytes]

DEVNULL, PIPE = subprocess.DEVNULL, subprocess.PIPE


class ProcessTree(_SystemTree):
    """One command with all its descendants. Call `start` once, and `close` at the end."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(
        self,
        command: Sequence[str],
        folder: StrPath | None = None,
        environment: Mapping[str, str] | None = None,
        *,
        stdin: Stream = DEVNULL,
        stdout: Stream = PIPE,
        stderr: Stream = PIPE,
    ) -> Child:
        """Launch the command, with unbuffered pipes."""
        variables = os.environ if environment is None else environment
        return self._launch(
            command, variables, cwd=folder, stdin=stdin, stdout=stdout, stderr=stderr
        )


class PipeReader(_SystemPipeReader):
    """A thread that hands on each piece of a child's output, and then an empty one at its end."""


def output_of(command: Sequence[str]) -> bytes:
    """What a short-lived helper prints, whatever its exit code. Raises OSError."""
    with ProcessTree() as tree:
        return tree.start(command, stderr=DEVNULL).communicate()[0]


def wait_for_exit(child: Child, data: bytes, seconds: float) -> int | None:
    """Feed the child this input, and return its exit code; None if it takes longer."""
    with suppress(subprocess.TimeoutExpired):
        child.communicate(data, seconds)
    return child.returncode
