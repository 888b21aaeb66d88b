"""A row of commands, its cases, and the folder in which one case runs."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, TypeAlias

from execfixtures.case import Scenario
from execfixtures.seeded_random import SeededRandom
from execmatrix.harness.results import Finding
from execmatrix.protocol.commands import CommandResult, call, launch
from execmatrix.protocol.messages import Json, Role

# No other variable reaches a case: no token, no proxy, and no sign of a CI service.
_INHERITED: tuple[str, ...] = (
    "LANG",
    "LC_ALL",
    "LD_LIBRARY_PATH",
    "PYTHONHOME",
    "PYTHONPATH",
    "TMPDIR",
)
_INHERITED += ("SYSTEMROOT", "TEMP")  # No program runs on Windows without these.


class Workspace:
    """One case's empty folder and environment, with the commands and records that it has seen."""

    def __init__(self, root: Path, rng: SeededRandom, as_process: bool) -> None:
        self.root, self.folder, self.rng = root, root / "work", rng
        self.folder.mkdir()
        self.as_process = as_process
        self.history: list[CommandResult] = []
        self.records: list[Json] = []
        self.environment = {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
            "PATH": os.pathsep.join([str(root / "bin"), os.environ.get("PATH", os.defpath)]),
            "HOME": str(root),
            "USERPROFILE": str(root),
            "GIT_CEILING_DIRECTORIES": str(root),
        }

    def execmatrix(self, *arguments: str, stdin: bytes = b"") -> CommandResult:
        done = call(
            *arguments,
            folder=self.folder,
            environment=self.environment,
            stdin=stdin,
            as_process=self.as_process,
        )
        self.history.append(done._replace(arguments=["execmatrix", *arguments]))
        return done

    def run(self, command: Sequence[str], stdin: bytes = b"") -> CommandResult:
        if command[0] == "execmatrix":
            return self.execmatrix(*command[1:], stdin=stdin)
        self.history.append(launch(command, self.folder, self.environment, stdin))
        return self.history[-1]

    def write(self, name: str, content: bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_bytes(content)
        return path

    def install(self, name: str, script: str) -> None:
        """Put a shell script first on the case's PATH."""
        path = self.root / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def install_module(self, name: str) -> None:
        self.install(name, f'exec {shlex.quote(sys.executable)} -m {name} "$@"')


class RowCase(NamedTuple):
    """One case of a row. It is unsupported without the programs and modules that it needs."""

    id: str
    rule: str
    description: str
    examine: Callable[[Workspace], Iterable[Finding]]
    programs: Sequence[str] = ()
    modules: Sequence[str] = ()

    @property
    def lacking(self) -> list[str]:
        programs = [name for name in self.programs if not shutil.which(name)]
        return programs + [name for name in self.modules if not find_spec(name)]


# Holds a command against a consumer's scenario, which has the records and the answer that is due.
ScenarioCheck: TypeAlias = Callable[[Workspace, Scenario], Iterable[Finding]]


class Row(NamedTuple):
    """A thing that users run. With a `hop`, the chains pass through it too."""

    name: str
    role: Role
    cases: Sequence[RowCase]
    hop: ScenarioCheck | None = None


def differing(rule: str, about: str, expected: object, got: object) -> Iterator[Finding]:
    """A finding, unless the two are equal."""
    if expected != got:
        yield Finding(rule, about, str(expected), str(got))
