"""Maven and Gradle, which write JUnit reports unasked: what one launch made them do."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from execmatrix.formats.inputs.file_names import holds_no_results
from execmatrix.producers.hooks.events import EndEvent, ErrorEvent, Event, ReportEvent, StartEvent
from execmatrix.producers.staleness import Launch


class _BuildTool(NamedTuple):
    # The folder of a module's output, and the reports in it.
    output: str
    reports: tuple[str, ...]
    # A goal or task that is to run tests, and the options whose value is none.
    goal: str
    valued: str


_TOOLS = {
    "maven": _BuildTool(
        "target",
        ("surefire-reports/TEST-*.xml", "failsafe-reports/TEST-*.xml"),
        r"(.*:)?(integration-)?test(@.*)?|package|verify|install|deploy",
        "-pl --projects -P --activate-profiles -f --file -rf --resume-from",
    ),
    "gradle": _BuildTool(
        "build",
        ("test-results/*/TEST-*.xml",),
        r"(.*:)?(test|check|build|(?!clean|compile|assemble|install|connected)\w+Test)",
        "-x --exclude-task -p --project-dir --task --tests",
    ),
}
_COMMAND = re.compile(rb"sun\.rt\.javaCommand\0+([^\0]*)")
_REUSED = re.compile(r"> Task \S*:(\S+) (UP-TO-DATE|FROM-CACHE)")


def build_tool_events(
    tool: str, marks: Sequence[Path], said: Sequence[str], folder: str, launch: Launch
) -> Iterator[Event]:
    """Nothing, unless a call asked for tests or wrote reports. `said` are lines of its output."""
    reports = sorted(_reports(_TOOLS[tool], folder))
    # Gradle's cache restores a report as a new file. Its times are always in UTC.
    written = [path for path in reports if launch.wrote(path)]
    fresh = [path for path in written if not launch.is_backdated(path, in_utc=tool == "gradle")]
    tasks = {path.parent.name for path in reports}
    reused = [found[0][7:] for line in said if (found := _REUSED.match(line)) and found[1] in tasks]
    if not (written or reused or any(_asks_for_tests(_TOOLS[tool], mark) for mark in marks)):
        return
    yield StartEvent(tool)
    yield from (ReportEvent(str(path.absolute()), "junit") for path in fresh)
    for name in reused or {path.parent.name for path in set(written) - set(fresh)}:
        yield ErrorEvent("reused", message=name)
    # A script may swallow the exit code of a build that broke after some tests had passed.
    yield EndEvent(
        1 if any(line.startswith("Failed") or " FAILED" in line for line in said) else None
    )


def _asks_for_tests(tool: _BuildTool, mark: Path) -> bool:
    """The mark holds the counters that a JVM saves at its exit, among them its command line."""
    with suppress(OSError):
        if command := _COMMAND.search(mark.read_bytes()):
            words = command[1].decode(errors="replace").split()
            return any(
                re.fullmatch(tool.goal, word)
                and word[0] != "-"
                and before not in tool.valued.split()
                for before, word in zip(words, words[1:], strict=False)  # noqa: RUF007
            )
    return False


def _reports(tool: _BuildTool, top: str) -> Iterator[Path]:
    for parent, folders, _ in os.walk(top):
        if tool.output in folders:
            for pattern in tool.reports:
                yield from Path(parent, tool.output).glob(pattern)
        folders[:] = [
            name for name in folders if name != tool.output and not holds_no_results(name)
        ]
