"""A test project, written from a kit, and the command that is run in it."""

import glob
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from execmatrix.harness.kits.kit import PLACEHOLDER, Kit, KitScenario
from execmatrix.protocol.messages import Json, Message
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.process import ProcessTree

# The name under which a setup or teardown hook writes to the journal.
HOOK = "hook"
_COMMAND_PLACEHOLDER = re.compile(r"\{(out|args|here)\}")


class TestFile(Message, frozen=True):
    """The tests of one file."""

    name: str
    tests: list[str]


class RunTests(Message, frozen=True, tag="run-tests"):
    """A project in no framework's terms. `absent` is a name that nothing in it has."""

    folder: str
    project: str
    scenario: str
    groups: list[TestFile]
    chosen_group: str
    chosen_test: str | None
    absent: str

    @property
    def root(self) -> Path:
        return Path(self.folder, self.project)

    @property
    def journal(self) -> Path:
        """Lies outside the project, where no runner takes it for an input or cleans it away."""
        return self.beside("journal")

    @property
    def out(self) -> Path:
        return self.beside("out")

    def beside(self, suffix: str) -> Path:
        return Path(self.folder, f"{self.project}.{suffix}")


class RunTestsAnswer(Message, frozen=True):
    """What the command left at `{out}`, read as records, and why that is not whole."""

    # Negative for a signal.
    exit_code: int
    # As the kit says of this scenario.
    exit_code_counts: bool
    # The project's files.
    files: list[str]
    records: list[Json]
    wrote_records: bool
    problem: str | None


class Project:
    """One scenario in one framework."""

    def __init__(self, kit: Kit, request: RunTests) -> None:
        self._kit, self._request = kit, request
        self._scenario = kit.scenarios[request.scenario]
        # In the tests' source a backslash would be an escape.
        self._values = {
            "project": request.project,
            "group": request.chosen_group,
            "name": request.chosen_test or request.absent,
            "absent": request.absent,
            "journal": request.journal.as_posix(),
            "flag": request.beside("flag").as_posix(),
            "cache": Path(request.folder, "cache").as_posix(),
        }
        self.files = self._files()

    def write(self) -> None:
        """Write the files, link what the kit borrows from the current folder, and build."""
        root = self._request.root
        for name, text in self.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode())
        for name in self._kit.links:
            if Path(name).exists():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).symlink_to(Path(name).resolve(), Path(name).is_dir())
        if self._kit.prepare:
            Path(self._values["cache"]).mkdir(exist_ok=True)
            if code := self.run(["sh", "-ec", _filled(self._kit.prepare, self._values)]):
                raise ExecmatrixError(f"the kit's `prepare` exited with {code}")

    def run(self, command: Sequence[str], stdout: IO[bytes] | None = None) -> int:
        """Run a command in the project. What it prints goes to our standard error."""
        log = sys.stderr.buffer
        with ProcessTree() as tree:
            return tree.start(command, self._request.root, stdout=stdout or log, stderr=log).wait()

    def command(self, words: Sequence[str]) -> list[str]:
        """The command as it runs in the project, with the scenario's arguments."""
        args = [_filled(arg, self._values) for arg in self._scenario.args]
        values = {"out": str(self._request.out), "here": str(Path.cwd()), "args": shlex.join(args)}
        command = []
        for word in words if any("{args}" in word for word in words) else [*words, "{args}"]:
            if word == "{args}":
                command += args
            else:
                command.append(_COMMAND_PLACEHOLDER.sub(lambda m: values[m[1]], self._found(word)))
        return command

    def _found(self, word: str) -> str:
        """A path in the current folder, made absolute unless the project has it too."""
        option, equals, value = word.rpartition("=")
        path = Path(value)
        # A bare word, such as `test`, is far more often a subcommand.
        with suppress(OSError):
            is_path = ("/" in value or "." in value) and path.exists()
            # Node.js finds a module without its suffix.
            is_module = "/" in value and any(path.parent.glob(f"{glob.escape(path.name)}.*js"))
            if (is_path or is_module) and not (self._request.root / path).exists():
                return f"{option}{equals}{path.absolute()}"
        return word

    def _files(self) -> dict[str, str]:
        values = self._values | {"body": self._body(HOOK, self._scenario.statement)}
        files = {
            _filled(path, values): _filled(text, values)
            for path, text in (self._kit.files | self._scenario.files).items()
        }
        for group in self._request.groups:
            scenario = self._scenario if group.name == self._request.chosen_group else KitScenario()
            own = values | {"group": group.name}
            tests = "\n\n".join(self._test(name, own) for name in group.tests)
            parts = {"hook": _filled(scenario.hook, own), "tests": tests}
            source = self._kit.source if scenario.source is None else scenario.source
            files[_filled(self._kit.path, own)] = _filled(source, own | parts)
        return files

    def _test(self, name: str, values: dict[str, str]) -> str:
        scenario = self._scenario if name == self._request.chosen_test else KitScenario()
        # The statement belongs to the hook, if there is one with a body.
        in_hook = "{{body}}" in "".join([scenario.hook, *scenario.files.values()])
        body = self._body(name, "" if in_hook else scenario.statement, f"end {name}")
        own = values | {"name": name}
        own |= {"mark": _filled(scenario.mark, own), "body": body}
        return _filled(scenario.test or self._kit.test, own).rstrip("\n")

    def _body(self, name: str, statement: str, last_line: str | None = None) -> str:
        first, last = (
            line and _filled(self._kit.note, self._values | {"line": line})
            for line in (f"start {name}", last_line)
        )
        parts = (first, _filled(statement, self._values), last)
        return "\n".join(part.rstrip("\n") for part in parts if part)


def _filled(template: str, values: Mapping[str, str]) -> str:
    """Each line of a value gets its placeholder's indentation. A line left empty is dropped."""
    lines = []
    for line in template.splitlines(keepends=True):
        indent = line[: len(line) - len(line.lstrip())]
        indented = {
            key: text.rstrip("\n").replace("\n", "\n" + indent) for key, text in values.items()
        }
        filled = "".join(
            indented[part] if number % 2 else part
            for number, part in enumerate(PLACEHOLDER.split(line))
        )
        if filled.strip() or not line.strip():
            lines.append(filled)
    return "".join(lines)
