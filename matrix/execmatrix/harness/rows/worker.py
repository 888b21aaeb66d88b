"""The long-lived process in which the rows' cases run: `python -m execmatrix.harness.rows.worker`.

A command that hangs or crashes takes only this process with it.
"""

import os
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path

from execfixtures.case import Scenario
from execfixtures.seeded_random import SeededRandom
from execmatrix.harness.results import Finding
from execmatrix.harness.rows.catalog import command_rows
from execmatrix.harness.rows.row import RowCase, Workspace
from execmatrix.protocol.messages import Hello, Json, Message
from execmatrix.protocol.server import introduce, serve
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.text import shorten

# One case in so many starts its commands as processes. The seed says which.
_CASES_PER_PROCESS = 100
_SHARED_MEMORY = "/dev/shm"
_TEXT_KEPT = 4000
_FINDINGS_KEPT = 50


class RunCase(Message, frozen=True, tag="case"):
    """Run a case of a row."""

    id: str
    seed: int


class RunHop(Message, frozen=True, tag="hop"):
    """Put a chain's scenario to a row."""

    row: str
    request: Json
    expected: Json


class CaseAnswer(Message, frozen=True):
    """What a case found, the records that crossed it, and a log of its commands if it failed."""

    findings: list[Finding]
    records: list[Json]
    log: str


@cache
def _cases() -> dict[str, RowCase]:
    return {case.id: case for row in command_rows().values() for case in row.cases}


def _answer(request: Hello | RunCase | RunHop) -> object:
    if isinstance(request, Hello):
        return introduce(request, "execmatrix")
    if isinstance(request, RunHop):
        hop, scenario = command_rows()[request.row].hop, Scenario(request.request, request.expected)
        assert hop
        return _examined(lambda space: hop(space, scenario), SeededRandom(0, request.row), False)
    seeded = partial(SeededRandom, request.seed)
    as_process = seeded(f"process {request.id}").number(1, _CASES_PER_PROCESS) == 1
    # Rows that share a scenario get the same records, which the schemas then see once.
    return _examined(_cases()[request.id].examine, seeded(request.id.partition("/")[2]), as_process)


@cache
def _folder_in_memory() -> str | None:
    """Where the commands' syncing costs nothing, if scripts may run there and TMPDIR is unset."""
    if sys.platform == "win32":
        return None
    is_open = "TMPDIR" not in os.environ and os.access(_SHARED_MEMORY, os.W_OK)
    may_run = is_open and not os.statvfs(_SHARED_MEMORY).f_flag & getattr(os, "ST_NOEXEC", 0)
    return _SHARED_MEMORY if may_run else None


def _examined(
    examine: Callable[[Workspace], Iterable[Finding]], rng: SeededRandom, as_process: bool
) -> CaseAnswer:
    with tempfile.TemporaryDirectory(
        prefix="execmatrix-", dir=_folder_in_memory(), ignore_cleanup_errors=True
    ) as root:
        space = Workspace(Path(root).resolve(), rng, as_process)
        try:
            findings = [
                Finding(
                    f.rule, *(shorten(text, _TEXT_KEPT) for text in (f.about, f.expected, f.got))
                )
                for f in examine(space)
            ]
        except (LookupError, OSError, SyntaxError, TypeError, ValueError) as error:
            problem = f"the output cannot be read: {error!r}"
            raise ExecmatrixError(f"{problem}\n{_log(space)}") from None
        return CaseAnswer(findings[:_FINDINGS_KEPT], space.records, _log(space) if findings else "")


def _log(space: Workspace) -> str:
    return "".join(
        f"$ {shlex.join(done.arguments)}  # exit {done.exit_code}\n"
        + "".join(shorten(text, _TEXT_KEPT) for text in (done.stderr, done.stdout))
        for done in space.history
    )


if __name__ == "__main__":
    serve(_answer, Hello | RunCase | RunHop)
