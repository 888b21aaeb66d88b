"""Runners that no hook got into, as the check's output shows them."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from execmatrix.producers.hooks.events import Event, ResultEvent, event_of
from execmatrix.producers.hooks.native import cargo
from execmatrix.producers.hooks.native.ctest import CTestListener
from execmatrix.producers.hooks.native.relay import COLOUR, MAX_KEPT_LINE, RELAYED, STDERR, STDOUT

_BEGINS = re.compile(r"\[={10}\] Running \d+ tests? from ")
_ENDS = re.compile(r"\[={10}\] \d+ tests? from \d+ test \w+ ran\.")
# A test's own output may stand before it on the line.
_STATUS = re.compile(r"\[ +(RUN|OK|FAILED|SKIPPED|DISABLED) +\] ([^\s,]+)(?:.*\((\d+) ms\)$)?")
_FIXTURE = re.compile(r"\[  FAILED  \] (\S+: SetUpTestSuite or TearDownTestSuite|0 tests)")
_REMARK = re.compile(r".*: (?:Failure|Skipped)$")
_CARGO_STEP = re.compile(r" +(Compiling|Checking|Finished(?: `?bench)?)\b")
_CARGO_TROUBLE = re.compile(
    r"error: (?:could not compile .*\(.*\btest\b|(?:doc)?test failed|\d+ targets? failed)"
    r"|\s+process didn't exit successfully: `\S*[/\\]deps[/\\]"
)
_CARGO_WENT_ON = re.compile(r"error: \d+ targets? failed")
# Whole lines that tell one program from another. A filter may have cut or mixed the rest.
_CARGO_KEY = re.compile(
    r" +Running .*\)|running \d+ tests?|test result: .* in [\d.]+s|error: .*(?:`|errors?|emitted)"
)
_CARGO_OWN = re.compile(
    r" +Running .*/deps/| +Doc-tests |test result: |error: (?:could not c|\w*test f)"
)
_MAX_PRINTED_LINES = 200_000
_NEXTEST = r" *Summary \[.*\] \S+ tests? run:.*"
_DOTNET = r"\w+! +- (?=Failed: .* - (?P<test>\S+)).*"
# Of these runners only the totals are read. Each row that fits a line gives a result.
_TOTALS = [
    (runner, word, re.compile(pattern))
    for runner, word, pattern in (
        ("go-test", "not-built", r"FAIL\t(?P<test>\S+) \[(?:build|setup) failed\]"),
        ("go-test", "some-failed", r"FAIL\t(?P<test>\S+)\t\d+\.\d+s"),
        ("go-test", "exited-zero", r"ok  \t(?P<test>\S+)\t(?!.*\[no tests to run\])"),
        ("go-test", "", r"(?:ok|\? )  \t\S+\t.*\[no test"),
        ("cargo-nextest", "some-passed", rf"{_NEXTEST} [1-9]\d* passed"),
        ("cargo-nextest", "some-failed", rf"{_NEXTEST} [1-9]\d* (?:exec )?failed"),
        ("cargo-nextest", "some-timed-out", rf"{_NEXTEST}, [1-9]\d* timed out"),
        ("cargo-nextest", "some-retried", rf"{_NEXTEST}\b[1-9]\d* flaky"),
        ("cargo-nextest", "some-unreached", r" *Summary \[.*\] \d+/\d+ tests? run:"),
        ("cargo-nextest", "", _NEXTEST),
        ("dotnet-test", "some-passed", rf"{_DOTNET}Passed: +[1-9]|Test Run Successful\.$"),
        ("dotnet-test", "some-failed", rf"{_DOTNET}Failed: +[1-9]|Test Run Failed\.$"),
        ("dotnet-test", "some-skipped", rf"{_DOTNET}Skipped: +[1-9]| {{4}}Skipped: [1-9]\d*$"),
        ("dotnet-test", "aborted", r"Test Run Aborted\b"),
        ("dotnet-test", "", r"No test (?:matches the given testcase filter|is available in) "),
    )
]


class EventList(list[Event]):
    """The events that a hook would have written."""

    def __init__(self, runner: str, time: float = 0) -> None:
        self.runner = runner
        self.emit("start", runner=runner, time=time)

    def emit(self, event: str, **fields: object) -> None:
        self.append(event_of({"event": event, **fields}))

    def results(self) -> Iterator[ResultEvent]:
        return (event for event in self if isinstance(event, ResultEvent))


def _plain(line: bytes) -> str:
    return COLOUR.sub("", os.fsdecode(line[-MAX_KEPT_LINE:])).rstrip()


def _unrelayed(lines: Iterable[str], folder: Path) -> set[str]:
    """Those that did not come through a hook."""
    left = set(lines)
    for path in folder.rglob(f"*{RELAYED}") if left else ():
        with path.open("rb") as relayed:
            left.difference_update(_plain(line[:-1]) for line in relayed)
    return left


class _GoogleTestListener:
    """Programs that run side by side share one, since each result names its test."""

    def __init__(self, events: EventList) -> None:
        self._events = events
        self.programs = 0
        self._running: list[str] = []
        self._remarks: list[str] = []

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


class _CargoListener:
    """It keeps the lines of test programs, and Cargo's own about them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lines: list[tuple[int, str]] = []
        self.is_in_program = False
        self._step = ""
        self._unanswered_names = 0

    def listen(self, line: str, stream: int, is_in_a_runner: Callable[[], bool]) -> None:
        is_start, is_name = stream == STDOUT and cargo.START.match(line), cargo.TARGET.match(line)
        if step := _CARGO_STEP.match(line):
            self._step = step[1]
        if is_start or is_name or _CARGO_TROUBLE.match(line):
            # Clippy and benchmarks print the same lines.
            is_lint = self._step == "Checking" and "could not compile" in line
            if is_lint or self._step.endswith("bench") or is_in_a_runner():
                return
            self._unanswered_names += bool(is_name) - bool(is_start)
            self.is_in_program |= bool(is_start)
        elif not (self.is_in_program and stream == STDOUT):
            return
        self.is_in_program &= not line.startswith("test result: ")
        # What tests print is not needed, and has no bound.
        if len(self._lines) < _MAX_PRINTED_LINES or line.startswith(("test ", "running ")):
            self._lines.append((stream, line))

    def events(self) -> EventList | None:
        new = _unrelayed(
            (line for _, line in self._lines if _CARGO_KEY.fullmatch(line)), self._folder
        )
        # Any script may say that it is running 3 tests.
        parts = (part for part in self._programs() if any(map(_CARGO_OWN.match, part)))
        lines = [line for part in parts if not new.isdisjoint(part) for line in part]
        events, path = EventList("cargo-test"), self._folder / "cargo.txt"
        with path.open("wb") as file:
            transcript = cargo.CargoTranscript(
                file, lambda: events.emit("report", path=str(path), format="cargo-test")
            )
            for line in lines:
                transcript.listen(f"{line}\n", STDOUT)
        if not (transcript.is_report or transcript.has_failed):
            return None
        if not transcript.is_report:
            events.emit("error", word="some-failed", message=transcript.error)
        # Only with --no-fail-fast does it count the targets that failed.
        if transcript.has_failed and not any(map(_CARGO_WENT_ON.match, lines)):
            events.emit("error", word="fail-fast", message="the lack of --no-fail-fast")
        events.emit("end")
        return events

    def _programs(self) -> Iterator[list[str]]:
        """The lines of each. The streams come in no firm order, and need none if they pair up."""
        ordered = BytesIO()
        transcript = cargo.CargoTranscript(ordered, lambda: None)
        if not self._unanswered_names:
            self._lines.sort(key=lambda heard: heard[0] != STDERR)
        for stream, line in self._lines:
            transcript.listen(f"{line}\n", stream)
        transcript.flush()
        part: list[str] = []
        for line in os.fsdecode(ordered.getvalue()).split("\n"):
            is_named = part and cargo.TARGET.match(part[-1])
            if cargo.TARGET.match(line) or (cargo.START.match(line) and not is_named):
                yield part
                part = []
            part.append(line)
        yield part


class ConsoleListener:
    """What a test prints of another runner is passed over, as far as that can be told."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._previous = ""
        self._runs: list[EventList] = []
        # The target `test` of CMake never goes through a shim.
        self._targets: list[EventList] = []
        # For each runner, its lines with their words and tests.
        self._totals: dict[str, list[tuple[str, str, str]]] = {}
        self._googletest: _GoogleTestListener | None = None
        self._cargo = _CargoListener(folder)
        self._ctest: tuple[CTestListener, EventList] | None = None
        self._ctest_start = ""
        self._is_target = self._has_empty_ctest = False
        self._ended: set[Path] = set()

    @property
    def is_in_a_run(self) -> bool:
        """Whether any line may matter, and not only one that a runner could begin with."""
        is_in_googletest = self._googletest and self._googletest.programs
        is_in_ctest = self._ctest_start or self._previous.endswith("Running tests...")
        return bool(is_in_googletest or is_in_ctest or self._cargo.is_in_program)

    def listen(self, stream: int, whole_lines: bytes) -> None:
        for line in whole_lines.split(b"\n")[:-1]:
            with suppress(OSError):
                self._line(_plain(line), stream)

    def runs(self, hooked: Collection[str]) -> list[EventList]:
        """Without what the hooks of these runners have seen."""
        runs = [*self._runs, *self._counted(hooked)]
        if self._has_empty_ctest:
            runs.append(empty := EventList("ctest"))
            empty.emit("end")
        # nextest quotes the text of test programs.
        if not any(events.runner == "cargo-nextest" for events in runs):
            runs += filter(None, [self._cargo.events()])
        is_relayed = "ctest" in hooked
        return [*self._targets, *(one for one in runs if one.runner != "ctest" or not is_relayed)]

    def _counted(self, hooked: Collection[str]) -> Iterator[EventList]:
        for runner, totals in self._totals.items():
            new = _unrelayed((line for line, _, _ in totals), self._folder)
            # Go's programs are hooked one by one. A package that was not built has none.
            is_hooked = runner == "go-test" and runner in hooked
            events = EventList(runner)
            for line, word, test in totals:
                if line in new and word and (word == "not-built" or not is_hooked):
                    events.emit("result", test=test, word=word, message=line.strip())
            events.emit("end")
            yield from [events] if new else ()

    def _line(self, line: str, stream: int) -> None:
        if line == "No tests were found!!!":
            self._has_empty_ctest |= not (self._ctest or self._is_in_a_runner())
        if stream == STDOUT and self._in_ctest(line):
            return
        if stream == STDOUT and self._in_googletest(line):
            return
        self._cargo.listen(line, stream, self._is_in_a_runner)
        for runner, word, pattern in _TOTALS:
            if (found := pattern.match(line)) and not self._is_in_a_runner(but=runner):
                test = found.groupdict().get("test") or "unnamed tests"
                self._totals.setdefault(runner, []).append((line, word, test))

    def _in_googletest(self, line: str) -> bool:
        if _BEGINS.match(line) and not (self._googletest and self._googletest.programs):
            events = EventList("googletest")
            self._runs += [] if self._is_in_a_runner() else [events]
            self._googletest = _GoogleTestListener(events)
        if self._googletest:
            self._googletest.listen(line)
        return bool(self._googletest and self._googletest.programs)

    def _in_ctest(self, line: str) -> bool:
        """A CTest that only lists its tests, or finds none, starts none."""
        if not self._ctest and line.startswith("Test project "):
            self._ctest_start = line
            self._is_target = self._previous.endswith("Running tests...")
        elif not self._ctest and self._ctest_start and re.match(r" +Start +\d+: ", line):
            events = EventList("ctest")
            if not self._is_in_a_runner():
                (self._targets if self._is_target else self._runs).append(events)
            self._ctest = CTestListener(events.emit), events
            self._ctest[0].listen(self._ctest_start, STDOUT)
        self._previous = line
        if not self._ctest:
            return False
        listener, events = self._ctest
        listener.listen(line, STDOUT)
        if not listener.depth:
            listener.close()
            events.emit("end")
            self._ctest, self._ctest_start = None, ""
        return True

    def _is_in_a_runner(self, but: str = "") -> bool:
        """Whether one is at its tests. A job of tox or nox is none."""
        for file in self._folder.rglob("*.jsonl"):
            if file not in self._ended and file.name != "job.jsonl":
                text = file.read_bytes()
                kinds = set(re.findall(rb'"event": ?"(\w+)"', text))
                if b"end" in kinds:
                    self._ended.add(file)
                elif kinds & {b"begin", b"result", b"report"} and not (
                    but and but.encode() in text.partition(b"\n")[0]
                ):
                    return True
        return False
