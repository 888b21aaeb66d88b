"""CTest: the line that it prints for each attempt says more than its JUnit report."""

import re
from collections import Counter
from pathlib import Path

from .relay import STDOUT, EventWriter, ShimCall, option

_LISTING = re.compile(r"-N|-h|--(show-only.*|version.*|help.*|print-labels|list-presets)")
TEST_START = re.compile(r" +Start +(\d+): (.*?)(?: \(run \d+/\d+\))?")
_RESULT = re.compile(
    r" *(?:\d+/(\d+) +)?(?:Test|MemCheck) +#(\d+): .*?(?:   |\*\*\*)"
    r"(Passed|Failed|Timeout|Skipped|Exception|Not Run):?\s*(.*?)(?:\s*(\d+\.\d+) sec)?"
)
_CAUSES = ("Failed test dependencies: ", "Could not find executable ")


class CTestListener:
    """With `retries`, a test that failed may come again."""

    def __init__(self, events: EventWriter, retries: bool = False, depth: int = 0) -> None:
        self._events, self._retries = events, retries
        self._names: dict[str, str] = {}
        self.attempts: Counter[str] = Counter()
        self._planned = 0
        self.has_project = False
        # A test's output may hold that of another CTest.
        self.depth = depth
        self._cause = ""

    def listen(self, line: str, stream: int) -> None:
        line = line.rstrip()[:2000]
        if stream != STDOUT:
            return
        if line.startswith("Test project "):
            self.has_project = True
            self.depth += 1
        elif re.match(r"\d+% tests passed|No tests were found!!!", line):
            self.depth -= 1
        elif self.depth > 1:
            pass
        elif line.startswith(_CAUSES):
            self._cause = line
        elif start := TEST_START.fullmatch(line):
            self._names[start[1]], self._cause = start[2], ""
            self._events.emit("begin", test=start[2])
        elif (result := _RESULT.fullmatch(line)) and result[2] in self._names:
            planned, number, word, remark, seconds = result.groups()
            self._planned = max(self._planned, int(planned or 0))
            self.attempts[number] += 1
            attempt = self.attempts[number]
            is_attempt = self._retries and (
                attempt > 1 or word in ("Failed", "Timeout", "Exception")
            )
            self._events.emit(
                "result",
                test=self._names[number],
                word=word.replace(" ", ""),
                message=remark or self._cause,
                duration=seconds and float(seconds),
                attempt=attempt if is_attempt else None,
            )

    def close(self) -> None:
        if (count := len(self.attempts)) < self._planned:
            self._events.emit("error", word="stopped", message=f"{count}/{self._planned}")


def hook(relay: ShimCall) -> None:
    words = relay.arguments
    relay.start("ctest", rerun="--rerun-failed" in words)
    if any(map(_LISTING.fullmatch, words)):
        relay.withdraw()
    elif {"-Q", "--quiet"}.isdisjoint(words) or "--preset" in " ".join(words):
        repeat = option(words, "--repeat") or ""
        listener = CTestListener(relay, repeat.startswith(("until-pass", "after-timeout")))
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
