"""The events of `go test -json`."""

import re
from collections.abc import Iterator

import msgspec

from execmatrix.contract.classification import (
    INCOMPLETE,
    NO_CHECKS,
    PASSED,
    UNKNOWN_WORD,
    Classification,
)
from execmatrix.contract.records import Record
from execmatrix.formats.base.lines import line_blocks
from execmatrix.formats.base.markers import (
    BROKE,
    FAILED,
    GO_MARKERS,
    INCONCLUSIVE,
    SETUP_BROKE,
    SKIPPED,
    milliseconds,
)
from execmatrix.formats.base.pending import (
    PendingEntries,
    PendingEntry,
    records_of,
    with_attempts,
)
from execmatrix.formats.base.source import MAX_RAW_MESSAGE_LENGTH, Format, Source, StatusRow
from execmatrix.formats.base.stray_text import StrayLines
from execmatrix.support.errors import InputError

_RUN = "go-test run"
_VERDICTS = {"pass": PASSED, "fail": FAILED, "skip": SKIPPED, "bench": INCONCLUSIVE}
_PROGRESS = ("start", "run", "pause", "cont", "output", "attr", "artifacts")
_MARKER_STARTS = tuple(start for start, _ in GO_MARKERS)
_NOT_BUILT = re.compile(r"FAIL\s++(\S++) \[(?:build|setup) failed\]")

WORDS = (
    StatusRow("a test's `pass`", PASSED, "pass"),
    StatusRow("a test's `fail`", FAILED, "fail"),
    StatusRow("a test's `skip`", SKIPPED, "skip"),
    StatusRow("a benchmark that ran", INCONCLUSIVE, "pass"),
    StatusRow("any other action", UNKNOWN_WORD, "pass"),
    *(
        StatusRow(
            f"a line `{start.strip()}`, in a failed or unfinished test or package", meaning, "fail"
        )
        for start, meaning in GO_MARKERS
    ),
    StatusRow("a test or package with no closing event", INCOMPLETE, "pass"),
    StatusRow(
        "a package's `ok` line with no test and no `PASS` line before it", INCOMPLETE, "pass"
    ),
    StatusRow(
        "`build-fail`, `FailedBuild`, `[build failed]`, `[setup failed]`", SETUP_BROKE, "pass"
    ),
    StatusRow("a test's `pass` after an `ok` line, with no `--- PASS`", INCOMPLETE, "pass"),
    StatusRow("a package's `fail` that no test explains", BROKE, "pass"),
    StatusRow("an `exit status` other than 1 after the tests' `FAIL`", BROKE, "pass"),
    StatusRow("no test in any package, as with `[no tests to run]`", NO_CHECKS, "pass"),
)


class _GoEvent(msgspec.Struct, rename="pascal", gc=False):
    action: str
    package: str = ""
    test: str = ""
    output: str = ""
    elapsed: float | None = None
    import_path: str = ""
    failed_build: str = ""


_DECODER = msgspec.json.Decoder(_GoEvent)


class _TestOutput(msgspec.Struct, gc=False):
    """What we keep of the output of a test or package."""

    first_line: str | None = None
    marker: tuple[Classification, str] | None = None

    def add(self, line: str) -> None:
        if line.startswith(_MARKER_STARTS):
            meaning = next(meaning for start, meaning in GO_MARKERS if line.startswith(start))
            self.marker = self.marker or (meaning, line.strip()[:MAX_RAW_MESSAGE_LENGTH])
        elif not self.first_line and not line.lstrip().startswith(("=== ", "--- ", "# ", "PASS\n")):
            self.first_line = line.strip()[:MAX_RAW_MESSAGE_LENGTH]


class _Package:
    def __init__(self) -> None:
        self.output = _TestOutput()
        self.running: dict[str, _TestOutput] = {}
        self.shows_trouble = False
        # The go command prints `ok` whenever the test program exits 0, even before its tests.
        self.says_ok = self.reached_tests = self.ended_tests = False

    def add_own_output(self, line: str) -> None:
        if _NOT_BUILT.match(line):
            self.output.marker = SETUP_BROKE, line.strip()
        # The tests' own failure is status 1, so another one after their end is TestMain's.
        elif self.ended_tests and re.match(r"exit status (?!1\s*+$)\d", line):
            self.output.marker = self.output.marker or (BROKE, f"after its tests: {line.strip()}")
        self.ended_tests |= line.rstrip() == "FAIL"
        self.says_ok |= line.startswith("ok  \t")
        self.reached_tests |= line.rstrip().endswith(("PASS", "[no tests to run]"))


class _GoTestReader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._packages: dict[str, _Package] = {}
        self._builds: dict[str, _TestOutput] = {}
        # Builds that failed, and whether a package's record says so.
        self._failed_builds: dict[str, bool] = {}
        self._stray = StrayLines(source)
        self._line = 0
        # Packages whose `ok` line came inside a test. go then calls that test a pass.
        self._exited: set[str] = set()
        self._has_events = False
        self._damage: InputError | None = None

    def read(self) -> Iterator[Record]:
        pending = PendingEntries()
        try:
            for lines, ended in line_blocks(self._source):
                pending.add(list(self._lines(lines, ended)))
            self._stray.check()
        except InputError as problem:
            self._damage = problem
        pending.add(list(self._left_open()))
        yield from records_of(with_attempts(pending), self._source)
        if self._damage or not (self._has_events or self._failed_builds):
            raise self._damage or self._source.damaged("holds no event of `go test -json`")

    def _lines(self, lines: list[str], ended: bool) -> Iterator[PendingEntry]:
        for line in lines:
            self._line += 1
            try:
                event = _DECODER.decode(line)
            except (msgspec.DecodeError, RecursionError) as error:
                self._not_an_event(line, ended, error)
                continue
            self._has_events = True
            if event.action != "output" or not event.output.startswith(("=== ", "--- ")):
                yield from self._event(event, f"line {self._line}")
            elif self._exited:
                self._exited.discard(event.package)

    def _not_an_event(self, line: str, ended: bool, error: Exception) -> None:
        if not_built := _NOT_BUILT.match(line):  # Before Go 1.24 this is plain text.
            self._failed_builds.setdefault(not_built[1], False)
            return
        if '"Action"' not in line:
            self._stray.add(line, self._line)
        if not self._damage and _is_damaged_event(line):
            self._damage = (
                self._source.damaged(f"holds a damaged event: {error}", self._line)
                if ended
                else self._source.cut_off("is cut off inside an event", self._line)
            )

    def _left_open(self) -> Iterator[PendingEntry]:
        for name, package in self._packages.items():
            yield from self._unfinished(name, package)
            if not package.running:
                yield PendingEntry(
                    name or _RUN, INCOMPLETE, message="the package has no closing event"
                )
        for build, is_recorded in self._failed_builds.items():
            if not is_recorded:
                yield self._not_built(build.partition(" ")[0] or _RUN, build, "build-fail", None)

    def _event(self, event: _GoEvent, locator: str) -> Iterator[PendingEntry]:
        action, test = event.action, event.test
        if action == "build-output":
            self._builds.setdefault(event.import_path, _TestOutput()).add(event.output)
            return
        if action == "build-fail":
            self._failed_builds.setdefault(event.import_path, False)
            return
        package = self._packages.get(event.package)
        if package is None:
            package = self._packages[event.package] = _Package()
        if action == "run":
            package.running[test] = _TestOutput()
        elif action == "output":
            package.running.get(test, package.output).add(event.output)
            if not test:
                package.add_own_output(event.output)
            elif event.output.startswith("ok  \t"):
                self._exited.add(event.package)
        elif action in _PROGRESS:
            pass
        elif test or action not in _VERDICTS:
            yield self._test_ended(event, package, locator)
        else:
            yield from self._package_ended(event, self._packages.pop(event.package), locator)

    def _test_ended(self, event: _GoEvent, package: _Package, locator: str) -> PendingEntry:
        package.reached_tests = True
        output = package.running.pop(event.test, None) or _TestOutput()
        meaning, message = _VERDICTS.get(event.action, UNKNOWN_WORD), output.first_line
        if meaning is FAILED:
            meaning, message = output.marker or (meaning, message)
            package.shows_trouble = True
        elif meaning is PASSED and event.package in self._exited:
            meaning, message = INCOMPLETE, "the test program exited with 0 in this test"
        duration = milliseconds(None if event.elapsed is None else repr(event.elapsed))
        name, message = _subject(event.package, event.test), None if meaning is PASSED else message
        return PendingEntry(name, meaning, event.action, locator, duration, message)

    def _package_ended(
        self, event: _GoEvent, package: _Package, locator: str
    ) -> Iterator[PendingEntry]:
        yield from self._unfinished(event.package, package, passed=event.action == "pass")
        if event.action != "fail":
            if package.says_ok and not (package.reached_tests or package.running):
                message = "the test program exited with 0 before it ran its tests"
                yield PendingEntry(
                    event.package or _RUN, INCOMPLETE, event.action, locator, None, message
                )
            return
        if event.failed_build:
            self._failed_builds[event.failed_build] = True
            yield self._not_built(event.package, event.failed_build, event.action, locator)
        elif not package.running and (package.output.marker or not package.shows_trouble):
            meaning, message = package.output.marker or (
                BROKE,
                "the package failed, but no test did",
            )
            name = event.package or _RUN
            yield PendingEntry(name, meaning, event.action, locator, message=message)

    def _unfinished(
        self, name: str, package: _Package, passed: bool = False
    ) -> Iterator[PendingEntry]:
        # What ends the program ends all its tests, but is printed under only one of them.
        outputs = (*package.running.values(), package.output)
        cause = next((output.marker for output in outputs if output.marker), None)
        for test in package.running:
            meaning, message = cause or (INCOMPLETE, "the test has no closing event")
            if passed and test.startswith("Benchmark"):
                meaning, message = INCONCLUSIVE, "a measurement without a threshold"
            yield PendingEntry(_subject(name, test), meaning, message=message)

    def _not_built(self, name: str, build: str, word: str, locator: str | None) -> PendingEntry:
        cause = self._builds.get(build, _TestOutput()).first_line
        message = f"the build failed: {cause}" if cause else "the build failed"
        return PendingEntry(name, SETUP_BROKE, word, locator, message=message)


def _is_damaged_event(line: str) -> bool:
    """A whole line of other JSON is somebody's log."""
    text = line.strip()
    is_log = text.endswith("}") and not text.startswith('{"Time":')
    return '"Action":' in text or (text.startswith("{") and not is_log)


def _subject(package: str, test: str) -> str:
    return f"{package}::{test}" if package and test else package or test


FORMAT = Format(
    "go-test", "go test -json", "test", lambda source: _GoTestReader(source).read(), WORDS
)
