"""Runners that are started by their paths and load no hook, as the check's output shows them.

These are GoogleTest's programs, and the CTest behind the target `test` of a CMake build.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from execmatrix.producers.hooks.native.ctest import TEST_START, CTestListener
from execmatrix.producers.hooks.native.relay import COLOUR, STDOUT, EventWriter

_MAX_LINE = 2000
_BEGINS = re.compile(r"\[={10}\] Running \d+ tests? from ")
_ENDS = re.compile(r"\[={10}\] \d+ tests? from \d+ test \w+ ran\.")
# A test's own output may stand before it on the line.
_STATUS = re.compile(r"\[ +(RUN|OK|FAILED|SKIPPED|DISABLED) +\] ([^\s,]+)(?:.*\((\d+) ms\)$)?")
_FIXTURE = re.compile(r"\[  FAILED  \] (\S+: SetUpTestSuite or TearDownTestSuite|0 tests)")
_REMARK = re.compile(r".*: (?:Failure|Skipped)$")


class _GoogleTestListener:
    """Programs that run side by side share one, since each result names its test."""

    def __init__(self, events: EventWriter) -> None:
        self._events = events
        self.programs = 0
        self._running: list[str] = []
        self._remarks: list[str] = []
        events.start("googletest")

    def listen(self, line: str) -> None:
        emit = self._events.emit
        if _BEGINS.match(line):
            self.programs += 1
        elif self.programs and _ENDS.search(line):
            self.programs -= 1
            if not self.programs:
                emit("end")
        elif fixture := _FIXTURE.match(line):
            emit("error", word="fixture", message=fixture[1])
        elif self.programs and (status := _STATUS.search(line)):
            word, name, took = status.groups()
            test = name.replace(".", "::", 1)
            if word == "RUN":
                self._running.append(test)
                emit("begin", test=test)
            elif word == "DISABLED":
                emit("result", test=test, word=word)
            elif test in self._running:
                self._running.remove(test)
                message = None if word == "OK" else "\n".join(self._remarks)
                duration = int(took) / 1000 if took else None
                emit("result", test=test, word=word, message=message, duration=duration)
            self._remarks = []
        elif _REMARK.match(line) or 0 < len(self._remarks) < 10:
            self._remarks.append(line)


class ConsoleListener:
    """It writes to the folder of events what a hook would."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._rest = b""
        self._previous = ""
        self._googletest: _GoogleTestListener | None = None
        self._ctest: CTestListener | None = None
        self._target: EventWriter | None = None

    def listen(self, output: bytes) -> None:
        *lines, rest = (self._rest + output).split(b"\n")
        self._rest = rest[-_MAX_LINE:]
        for line in lines:
            with suppress(OSError):
                self._line(COLOUR.sub("", os.fsdecode(line[-_MAX_LINE:])).rstrip())

    def _line(self, line: str) -> None:
        if self._ctest:
            self._in_ctest(self._ctest, line)
        elif line.startswith("Test project "):
            self._target = None
            if self._previous.endswith("Running tests...") and not self._is_in_a_runner():
                # One that finds no test prints nothing more here.
                self._target = EventWriter(self._folder)
                self._target.start("ctest")
                self._target.emit("end")
        elif TEST_START.fullmatch(line):
            # Any other CTest is followed only to pass over the output of its tests.
            if self._target:
                self._target.file(".jsonl").unlink(missing_ok=True)
                self._target.start("ctest")
            self._ctest = CTestListener(self._target or EventWriter(os.devnull), depth=1)
            self._in_ctest(self._ctest, line)
        else:
            if _BEGINS.match(line) and not (self._googletest and self._googletest.programs):
                events = None if self._is_in_a_runner() else EventWriter(self._folder)
                self._googletest = _GoogleTestListener(events) if events else None
            if self._googletest:
                self._googletest.listen(line)
        self._previous = line

    def _in_ctest(self, ctest: CTestListener, line: str) -> None:
        ctest.listen(line, STDOUT)
        if not ctest.depth:
            ctest.close()
            if self._target:
                self._target.emit("end")
            self._ctest = self._target = None

    def _is_in_a_runner(self) -> bool:
        """Whether one is at its tests. tox and nox have their files further down."""
        for file in Path(self._folder).glob("*.jsonl"):
            kinds = set(re.findall(rb'"event": ?"(\w+)"', file.read_bytes()))
            if kinds & {b"begin", b"result", b"report"} and b"end" not in kinds:
                return True
        return False
