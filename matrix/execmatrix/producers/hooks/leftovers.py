"""The files that CTest and GoogleTest leave behind, for runs whose output we did not get."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from execmatrix.producers.hooks.console import EventList
from execmatrix.producers.hooks.native.ctest import CTestProperties

_LOGGED_TEST = re.compile(r"\d+/\d+ Test: (.*)")
_SECONDS = re.compile(r"Test time = +(\d+\.\d+) sec")
_CASE = re.compile(
    rb'<testcase name="([^"]*)"[^<>]* status="run"[^<>]* classname="([^"]*)"[^<>]*>\s*(<failure)?'
)


def ctest_events(log: Path, is_fresh: Callable[[Path], bool]) -> EventList | None:
    costs = log.with_name("CTestCostData.txt")
    events, properties = EventList("ctest"), CTestProperties(log.parents[2])
    # The log calls every test that did not run a pass.
    failed, skipped = (
        {line.partition(":")[2] for line in _lines(path)} if is_fresh(path) else set()
        for path in map(log.with_name, ("LastTestsFailed.log", "LastTestsDisabled.log"))
    )
    for test, word, seconds, remark in _logged_tests(log):
        if word == "NotRun":
            remark = remark if test in failed else "(Disabled)"
        elif word == "Passed" and test in skipped:
            word = "Skipped"
        elif word == "Failed" and 0 < properties.timeout(test) <= (seconds or 0):
            word = "Timeout"
        phase = properties.phase(test) if word == "Failed" else None
        events.emit("result", test=test, word=word, phase=phase, duration=seconds, message=remark)
    events.emit("end")
    # A listing may have emptied the log of an earlier run. A run writes both files as it ends.
    is_run = abs(costs.stat().st_mtime - log.stat().st_mtime) < 0.005
    return events if is_run or any(events.results()) or [*_lines(costs)] == ["---"] else None


def _lines(path: Path) -> Iterator[str]:
    with suppress(OSError), path.open(encoding="utf-8", errors="replace") as lines:
        yield from (line.rstrip("\n") for line in lines)


def _logged_tests(log: Path) -> Iterator[tuple[str, str, float | None, str]]:
    """Each test's name, word, time and remark. Its own output lies between them, and is skipped."""
    test, word, seconds, remark, previous = "", "", None, "", ""
    is_output = False
    for line in _lines(log):
        if is_output:
            is_output = not line.endswith("<end of output>")
        elif line == "Output:":
            is_output = True
        elif found := _LOGGED_TEST.fullmatch(line):
            test, word = found[1], ""
        elif line == 'Command: ""':
            word = "NotRun"
        elif found := _SECONDS.fullmatch(line):
            seconds = float(found[1])
        elif line in ("Test Passed.", "Test Pass Reason:", "Test Failed.", "Test Fail Reason:"):
            word = word or ("Passed" if "Pass" in line else "Failed")
        elif previous.endswith(" Reason:") or line.startswith(("Failed test dep", "Unable to ")):
            remark = line
        elif test and line.startswith(f'"{test}" end time: '):
            yield test, word or "unknown", seconds, remark
            test, seconds, remark = "", None, ""
        previous = line


def googletest_events(reports: Iterable[Path], heard: Iterable[EventList]) -> Iterator[EventList]:
    """Those of the programs that the check's output has not shown."""
    shown = Counter(
        (result.test.encode(errors="replace"), result.word == "FAILED")
        for events in heard
        if events.runner == "googletest"
        for result in events.results()
    )
    for report in reports:
        text = report.read_bytes()
        if re.search(rb'<testsuites tests="\d+" name=', text[:200]):  # It lists tests.
            continue
        cases = _CASE.findall(text)
        tests = Counter((group + b"::" + name, bool(failure)) for name, group, failure in cases)
        if tests <= shown and (tests or shown):
            shown.subtract(tests)
            continue
        events = EventList("googletest", report.stat().st_mtime)
        events.emit("report", path=str(report), format="junit")
        events.emit("end")
        yield events
