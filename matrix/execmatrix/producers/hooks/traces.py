"""The traces of runners that write no events: the check's output, and the files that they leave."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from execmatrix.producers.hooks import by_path
from execmatrix.producers.hooks.summaries import Summaries
from execmatrix.producers.staleness import Launch

if TYPE_CHECKING:
    from execmatrix.producers.hooks.console import ConsoleListener, EventList
    from execmatrix.producers.hooks.events import Event

# mvnw and gradlew are started by their paths, past any shim, and JAVA_HOME leads past one for java.
# But they hand this variable to a JVM, which then saves its command line at its exit, silently.
_BUILD_TOOLS = {"maven": "MAVEN_OPTS", "gradle": "GRADLE_OPTS"}
_SAVE_COUNTERS = "-XX:PerfDataSaveFile={}-%p.jvm"
# Where a script has replaced the variable, their output still shows them.
_BUILD_SIGNS = {
    "maven": (rb"Scanning for projects", rb"Failed to execute goal"),
    "gradle": (rb"> Task :\S+ ?[A-Z-]*+(?=\r?\n)", rb"BUILD FAILED in \d"),
}
# Output without one of these is spared the console's listener, which is slow.
_CONSOLE_SIGNS = (
    b"[==========] ", b"[  FAILED  ] ", b"Running tests...", b"Test project ", b"No test",
    b"/deps/", b"Doc-tests", b"\nrunning ", b"error: ", b"error\x1b", b"Compiling", b"Checking",
    b"Finished", b" run: ", b"FAIL\t", b"  \t", b"Skipped: ", b"Test Run ", b"\\deps\\",
)  # fmt: skip
_MAX_LINE, _MAX_SIGNS = 2000, 100_000
# Such as out/build/PRESET. The search follows every launch, so it has to stay short.
_CTEST_LOG, _CTEST_DEPTH, _MAX_FOLDERS = "Testing/Temporary/LastTest.log", 3, 500
_NO_BUILDS = (".git", "node_modules", ".venv", ".tox", ".nox", "__pycache__")
# `ctest -N` writes a log too, but not this.
_COSTS = "CTestCostData.txt"
# The times of files lag by this many seconds at most.
_TICK = 0.01
# A run below this one leaves this mark. What it shows of its runners is for it to judge.
INNER_RUN = "inner-run"


class _HookedRun(NamedTuple):
    runner: str
    began: float
    ended: float


class Traces:
    """Those of one launch. It needs the folder of events."""

    _open: ClassVar[set["Traces"]] = set()

    def __init__(self, events: Path, cleanup: ExitStack) -> None:
        self._events, self._cleanup = events, cleanup
        self._began = events.stat().st_mtime
        self._said: dict[str, list[str]] = {tool: [] for tool in _BUILD_TOOLS}
        self._last_lines: dict[int, bytes] = {}
        self._console: ConsoleListener | None = None
        self._summaries = Summaries()
        self._googletest: Path | None = None
        # CTest's log does not say which of the checks that run side by side has started it.
        self._is_alone = True
        self._open.add(self)
        cleanup.callback(self._open.discard, self)
        for traces in list(self._open) if len(self._open) > 1 else ():
            traces._is_alone = False

    def add_variables(self, variables: dict[str, str]) -> list[tuple[str, str, str]]:
        """Returns the additions that tox and nox are to pass on."""
        with suppress(OSError):
            self._googletest = by_path.add_variables(variables, self._events, self._cleanup)
        added = []
        # The scripts split these at spaces. Ours comes last, to outdo an outer run's.
        is_plain = re.fullmatch(by_path.PLAIN_PATH, str(self._events))
        for tool, name in _BUILD_TOOLS.items() if is_plain else ():
            added.append((name, _SAVE_COUNTERS.format(self._events / tool), " "))
            variables[name] = " ".join(filter(None, (variables.get(name), added[-1][1])))
        return added

    def listen(self, stream: int, output: bytes) -> None:
        text = self._last_lines.get(stream, b"\n") + output
        self._summaries.listen(text)
        if not self._console and _has_sign(text):
            from execmatrix.producers.hooks.console import ConsoleListener  # Slow to import.

            self._console = ConsoleListener(self._events)
        if self._console and (self._console.is_in_a_run or _has_sign(text)):
            self._console.listen(stream, text[1 : text.rfind(b"\n") + 1])
        self._last_lines[stream] = b"\n" + text[text.rfind(b"\n") + 1 :][-_MAX_LINE:]
        for tool, said in self._said.items():
            signs = [sign for pattern in _BUILD_SIGNS[tool] for sign in re.findall(pattern, text)]
            said += (sign.decode(errors="replace") for sign in signs[: _MAX_SIGNS - len(said)])

    def runs(self, files: list[Path], folder: str, launch: Launch) -> "list[list[Event]]":
        """The events of each runner that none of these files of events tells of."""
        found: list[list[Event]] = []
        if not (self._events / INNER_RUN).exists():
            with suppress(OSError):
                found += self._unhooked(files, folder)
        for tool, said in self._said.items():
            if (marks := list(self._events.glob(f"{tool}-*.jvm"))) or said:
                from execmatrix.producers.hooks.build_tools import build_tool_events  # Slow.

                found.append(list(build_tool_events(tool, marks, said, folder, launch)))
        # Beside a runner that was seen, a summary is its own or one that its tests printed.
        if not (any(found) or any(map(_hooked_run, files)) or (self._events / INNER_RUN).exists()):
            found += self._summaries.runs()
        return found

    def _unhooked(self, files: list[Path], folder: str) -> "Iterator[EventList]":
        logs = [log for log in _ctest_logs(folder) if self._is_fresh(log)]
        reports = sorted(self._googletest.glob("*.xml")) if self._googletest else []
        if not (self._console or logs or reports):
            return
        from execmatrix.producers.hooks import leftovers  # Slow to import.

        for stream, rest in self._last_lines.items():
            if self._console and rest.strip():
                self._console.listen(stream, rest[1:] + b"\n")
        hooked = list(filter(None, map(_hooked_run, files)))
        runs = self._console.runs({run.runner for run in hooked}) if self._console else []

        def is_outermost(path: Path) -> bool:
            written = path.stat().st_mtime
            return not any(run.began <= written + _TICK and written <= run.ended for run in hooked)

        logs = [log for log in logs if is_outermost(log) and self._is_fresh(log.with_name(_COSTS))]
        is_heard = any(run.runner == "ctest" and any(run.results()) for run in runs)
        if self._is_alone and not is_heard:
            runs += filter(None, (leftovers.ctest_events(log, self._is_fresh) for log in logs))
        yield from runs
        # A program below CTest is one of its tests.
        if not (logs or is_heard):
            yield from leftovers.googletest_events(filter(is_outermost, reports), runs)

    def _is_fresh(self, path: Path) -> bool:
        with suppress(OSError):
            return self._began < path.stat().st_mtime <= time.time()
        return False


def _has_sign(text: bytes) -> bool:
    return any(sign in text for sign in _CONSOLE_SIGNS)


def _hooked_run(file: Path) -> _HookedRun | None:
    with suppress(OSError, ValueError, LookupError, TypeError), file.open("rb") as stream:
        start, ended = json.loads(stream.readline()), file.stat().st_mtime
        if start["runner"] not in ("tox", "nox"):
            return _HookedRun(start["runner"], float(start.get("time", ended)), ended)
    return None


def runner_in(file: Path) -> str | None:
    """The runner whose events this file holds."""
    return run.runner if (run := _hooked_run(file)) else None


def _ctest_logs(top: str) -> Iterator[Path]:
    folders = [(top, 0)]
    for folder, depth in folders:
        if os.access(f"{folder}/{_CTEST_LOG}", os.F_OK):
            yield Path(folder, _CTEST_LOG)
        if depth < _CTEST_DEPTH and len(folders) < _MAX_FOLDERS:
            with suppress(OSError), os.scandir(folder) as entries:
                folders += (
                    (entry.path, depth + 1)
                    for entry in entries
                    if entry.is_dir() and entry.name not in _NO_BUILDS
                )
