"""The folder that the runners below one launch write to, and the environment that leads there."""

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from execmatrix.producers.hooks.loaders import LOADERS
from execmatrix.producers.hooks.shims import Shims

if TYPE_CHECKING:
    from execmatrix.producers.hooks.console import ConsoleListener

_EVENTS = "EXECMATRIX_EVENTS"
_SPARE_REPORT = "EXECMATRIX_SPARE_REPORT"
# Each variable that was added to, with the value and its separator, for tox and nox to pass on.
_VARIABLES = "EXECMATRIX_VARIABLES"
# Listeners keep out where one of these shows a runner around them. One around `run` does not count.
_INSIDE_A_RUNNER = ("PYTEST_CURRENT_TEST", "PYTEST_XDIST_WORKER")
# mvnw and gradlew are started by their paths, past any shim, and JAVA_HOME leads past one for java.
# But they hand this variable to a JVM, which then saves its command line at its exit, silently.
_BUILD_TOOLS = {"maven": "MAVEN_OPTS", "gradle": "GRADLE_OPTS"}
_SAVE_COUNTERS = "-XX:PerfDataSaveFile={}-%p.jvm"
_PLAIN_PATH = r"[\w/.+-]+"
# Where a script has replaced the variable, their output still shows them.
_SIGNS = {
    "maven": (rb"Scanning for projects", rb"Failed to execute goal"),
    "gradle": (rb"> Task :\S+ ?[A-Z-]*+(?=\r?\n)",),
}
_CONSOLE_SIGNS = b"[==========] ", b"Running tests...", b"Test project "
_MAX_LINE, _MAX_SIGNS = 500, 100_000


class EventFolder:
    """The folder for one launch's events. Unless it is wanted and can be made, no hook is on."""

    def __init__(self, is_wanted: bool, cleanup: ExitStack) -> None:
        self._path: str | None = None
        self._shims = Shims()
        self._said: dict[str, list[str]] = {tool: [] for tool in _BUILD_TOOLS}
        self._last_line = b""
        self._console: ConsoleListener | None = None
        if is_wanted:
            import tempfile  # Slow to import.

            with suppress(OSError):
                made = tempfile.TemporaryDirectory(prefix="execmatrix-", ignore_cleanup_errors=True)
                self._path = cleanup.enter_context(made)
                self._shims.install(Path(self._path))

    def command(self, words: Sequence[str]) -> list[str]:
        return [self._shims.bypassed(words[0]), *words[1:]]

    def environment(self, spare_report: Path | None = None) -> dict[str, str]:
        """A listener takes the argument that asks for the spare report out again."""
        variables = self._shims.environment()
        inside = _INSIDE_A_RUNNER if self._path else ()
        for name in (_EVENTS, _SPARE_REPORT, _VARIABLES, *inside):
            variables.pop(name, None)
        if not self._path:
            return variables
        added = [(one.variable, one.value, one.separator) for one in LOADERS if one.variable]
        for name, value, separator in added:
            variables[name] = separator.join(filter(None, (value, variables.get(name))))
        # The scripts split these at spaces. Ours comes last, to outdo an outer run's.
        for tool, name in _BUILD_TOOLS.items() if re.fullmatch(_PLAIN_PATH, self._path) else ():
            added.append((name, _SAVE_COUNTERS.format(f"{self._path}/{tool}"), " "))
            variables[name] = " ".join(filter(None, (variables.get(name), added[-1][1])))
        variables[_EVENTS] = self._path
        with suppress(UnicodeError):
            variables[_VARIABLES] = msgspec.json.encode(added).decode()
        if spare_report:
            variables[_SPARE_REPORT] = str(spare_report)
        return variables

    def listen(self, output: bytes) -> None:
        text = self._last_line + output
        if self._console:
            self._console.listen(output)
        elif self._path and any(sign in text for sign in _CONSOLE_SIGNS):
            from execmatrix.producers.hooks.console import ConsoleListener  # Slow to import.

            self._console = ConsoleListener(self._path)
            self._console.listen(text)
        self._last_line = text[text.rfind(b"\n") + 1 :][-_MAX_LINE:]
        for tool, said in self._said.items() if self._path else ():
            signs = [sign for pattern in _SIGNS[tool] for sign in re.findall(pattern, text)]
            said += (sign.decode(errors="replace") for sign in signs[: _MAX_SIGNS - len(said)])

    def files(self) -> list[Path]:
        """One for each runner that was started, and each job of tox or nox."""
        if not self._path:
            return []
        found: list[Path] = []
        for parent, folders, names in os.walk(self._path):
            folders[:] = (name for name in folders if name.startswith("job-"))
            found += (Path(parent, name) for name in names if name.endswith(".jsonl"))
        return sorted(found)

    def build_tools(self) -> list[tuple[str, list[Path], list[str]]]:
        """Each one that was seen, with the marks of its calls and the lines that showed it."""
        seen = (
            (tool, list(Path(self._path).glob(f"{tool}-*.jvm")), said)
            for tool, said in self._said.items()
            if self._path
        )
        return [(tool, marks, said) for tool, marks, said in seen if marks or said]
