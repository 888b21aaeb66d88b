"""CTest: the line that it prints for each attempt says more than its JUnit report."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from .relay import STDOUT, ShimCall, option

_LISTING = re.compile(r"-N|-h|--(show-only.*|version.*|help.*|print-labels|list-presets)")
_TEST_START = re.compile(r" +Start +(\d+): (.*?)(?: \(run \d+/\d+\))?")
_RESULT = re.compile(
    r" *(?:\d+/(\d+) +)?(?:Test|MemCheck) +#(\d+): .*?(?:   |\*\*\*)"
    r"(Passed|Failed|Timeout|Skipped|Exception|Not Run):?\s*(.*?)(?:\s*(\d+\.\d+) sec)?"
)
_CAUSES = ("Failed test dependencies: ", "Could not find executable ")
_ARGUMENT = r'(?:"([^"\n]*)"|\[(=*)\[(.*?)\]\2\]|([^\s)]+))'
_MORE_FILES = re.compile(rf"^\s*(?:subdirs|include)\(\s*{_ARGUMENT}", re.MULTILINE)
_PROPERTIES = re.compile(rf"^\s*set_tests_properties\(\s*{_ARGUMENT}(.*)", re.MULTILINE)


class CTestProperties:
    """The properties of a build's tests, from the files that CMake wrote for CTest.

    Asking `ctest --show-only` would overwrite the log of the run.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def has(self, test: str, name: str) -> bool:
        return f" {name} " in self._by_test.get(test, "")

    def timeout(self, test: str) -> float:
        limit = re.search(r' TIMEOUT "?(\d+(?:\.\d+)?)', self._by_test.get(test, ""))
        return float(limit[1]) if limit else 0

    def phase(self, test: str) -> str | None:
        is_fixture = self.has(test, "FIXTURES_SETUP") or self.has(test, "FIXTURES_CLEANUP")
        return "fixture" if is_fixture else None

    @cached_property
    def _by_test(self) -> dict[str, str]:
        found: dict[str, str] = {}
        paths, seen = [self._folder], set()
        for path in paths:
            with suppress(OSError, ValueError):
                file = (path / "CTestTestfile.cmake" if path.is_dir() else path).resolve()
                text = "" if file in seen else file.read_text("utf-8", "replace")
                seen.add(file)
                paths += (file.parent / (a or b or c) for a, _, b, c in _MORE_FILES.findall(text))
                for a, _, b, c, rest in _PROPERTIES.findall(text):
                    found[a or b or c] = found.get(a or b or c, "") + rest
        return found


class CTestListener:
    """With `retries`, a test that failed may come again."""

    def __init__(self, emit: Callable[..., None], retries: bool = False) -> None:
        self._emit, self._retries = emit, retries
        self._properties = CTestProperties(Path())
        self._names: dict[str, str] = {}
        self.attempts: Counter[str] = Counter()
        self._planned = 0
        self.has_project = False
        # A test's output may hold that of another CTest.
        self.depth = 0
        self._cause = ""

    def listen(self, line: str, stream: int) -> None:
        line = line.rstrip()[:2000]
        if stream != STDOUT:
            return
        if line.startswith("Test project "):
            if not self.depth:
                self._properties = CTestProperties(Path(line[13:]))
            self.has_project = True
            self.depth += 1
        elif re.match(r"\d+% tests passed|No tests were found!!!", line):
            self.depth -= 1
        elif self.depth > 1:
            pass
        elif line.startswith(_CAUSES):
            self._cause = line
        elif start := _TEST_START.fullmatch(line):
            self._names[start[1]], self._cause = start[2], ""
            self._emit("begin", test=start[2])
        elif (result := _RESULT.fullmatch(line)) and result[2] in self._names:
            planned, number, word, remark, seconds = result.groups()
            self._planned = max(self._planned, int(planned or 0))
            self.attempts[number] += 1
            attempt = self.attempts[number]
            is_attempt = self._retries and (
                attempt > 1 or word in ("Failed", "Timeout", "Exception")
            )
            self._emit(
                "result",
                test=self._names[number],
                word=word.replace(" ", ""),
                phase=self._properties.phase(self._names[number]) if word == "Failed" else None,
                message=remark or self._cause,
                duration=seconds and float(seconds),
                attempt=attempt if is_attempt else None,
            )

    def close(self) -> None:
        if (count := len(self.attempts)) < self._planned:
            self._emit("error", word="stopped", message=f"{count}/{self._planned}")


def hook(relay: ShimCall) -> None:
    words = relay.arguments
    relay.start("ctest", rerun="--rerun-failed" in words)
    if any(map(_LISTING.fullmatch, words)):
        relay.withdraw()
    elif {"-Q", "--quiet"}.isdisjoint(words) or "--preset" in " ".join(words):
        repeat = option(words, "--repeat") or ""
        listener = CTestListener(relay.emit, repeat.startswith(("until-pass", "after-timeout")))
        code = relay.run(words, listener.listen)
        listener.close()
        if code and not listener.attempts:
            relay.emit("error", word="exit", message=str(code))
        elif not listener.has_project:  # A script or a preset kept it quiet.
            relay.file(".jsonl").unlink()
    else:
        since, theirs = relay.started_at(), option(words, "--output-junit")
        path = Path(option(words, "--test-dir") or "", theirs or relay.file(".xml"))
        code = relay.run(
            words if theirs else [*words, "--output-junit", str(path)], lambda *_: None
        )
        if not relay.copy_report(path, "junit", since):
            relay.emit("error", word="no-report", message=str(code))
        elif code and "--stop-on-failure" in words:
            relay.emit("error", word="fail-fast", message="--stop-on-failure")
