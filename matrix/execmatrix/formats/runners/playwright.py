"""The report of Playwright's reporter `json`."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec import field

from execmatrix.contract.classification import CONTRADICTORY, NO_CHECKS, PASSED
from execmatrix.contract.records import Record
from execmatrix.formats.base import markers as m
from execmatrix.formats.base.json_report import (
    InvalidEntry,
    JsonObject,
    JsonReport,
    at,
    number,
    shaped,
    text,
)
from execmatrix.formats.base.pending import attempt
from execmatrix.formats.base.source import Format, Source, locate
from execmatrix.formats.base.status_map import Markers, Status, StatusMap
from execmatrix.formats.base.totals import TOTALS, check_totals, count
from execmatrix.support.text import with_slashes

_FAILURES = Markers(
    ("`timeout of Nms exceeded`, of a hook or fixture", m.PLAYWRIGHT_TIMEOUT, m.TIMED_OUT),
    (
        "`worker process exited unexpectedly`",
        r"(?:Error: )?[Ww]orker process exited unex",
        m.CRASHED,
    ),
)
_RUN_ERRORS = Markers(
    ("`No tests found`", "(?:Error: )?No tests found", NO_CHECKS),
    ("`Timed out waiting`", r"(?:Error: )?Timed out waiting [\d.]++m?s f", m.TIMED_OUT),
    ("`Testing stopped early`", r"Testing stopped early after \d", m.CANCELLED),
)
_UNEXPECTED = "in a test whose status is `unexpected`"

STATUS_MAP = StatusMap(
    Status("passed", "pass", PASSED, {"expected failed": m.FAILED, _UNEXPECTED: CONTRADICTORY}),
    Status("failed", "fail", m.FAILED, {"expected failed": m.EXPECTED_FAILURE} | _FAILURES.beside),
    Status("timedOut", "fail", m.TIMED_OUT),
    Status("interrupted", "skip", m.CANCELLED),
    Status("skipped", "skip", m.NOT_REACHED, {"expected skipped": m.SKIPPED}),
    Status("no result", "skip", m.NOT_RUN, {"expected skipped": m.SKIPPED}),
    Status("an error of the run", "pass", m.SETUP_BROKE, _RUN_ERRORS.beside),
    TOTALS,
)


class _PlaywrightResult(JsonObject, frozen=True):
    status: str
    duration: Any = None
    error: Any = None


class _PlaywrightTest(JsonObject, frozen=True):
    results: list[_PlaywrightResult]
    status: str = ""
    expected_status: str = "passed"
    project_name: str = ""


class _PlaywrightSpec(JsonObject, frozen=True):
    title: str
    tests: list[_PlaywrightTest]
    file: Any = None
    line: Any = None


class _PlaywrightSuite(JsonObject, frozen=True):
    title: str = ""
    specs: Any = field(default_factory=list)
    suites: Any = field(default_factory=list)


class _PlaywrightReader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._report = JsonReport(source, "specs", holder="suites")
        self._statuses: Counter[str] = Counter()

    def read(self) -> Iterator[Record]:
        report, source, shown = self._report, self._source, self._statuses
        root = report.part(report.root, dict)
        report.name_tool("playwright", at(root, "config", "version"))
        yield from self._suites(root.get("suites"), "", "")
        report.require_whole()
        for error in report.part(root.get("errors", []), list):
            message = _message(error) or "the run reports an error"
            meaning = STATUS_MAP.meaning("an error of the run", _RUN_ERRORS.find(message))
            yield source.run_record(meaning, message)
        if not report.invalid_entries:
            words = ("unexpected", "flaky", "skipped", "expected")
            stated = {word: count(at(root, "stats", word)) for word in words}
            counts = {word: (stated[word], shown[word]) for word in words[:-1]}
            yield from check_totals(
                source, counts | {"tests": (count(*stated.values()), shown.total())}
            )

    def _suites(self, suites: Any, pointer: str, titles: str) -> Iterator[Record]:
        report = self._report
        if pointer.count("/") > 2 * m.MAX_GROUP_DEPTH:
            raise self._source.damaged(f"is nested deeper than the limit of {m.MAX_GROUP_DEPTH}")
        for index, value in enumerate(report.values(suites, f"{pointer}/suites")):
            suite, place = shaped(value, _PlaywrightSuite), f"{pointer}/suites/{index}"
            if isinstance(suite, InvalidEntry):
                yield report.invalid_entry(suite, place)
                continue
            title = suite.title if pointer else with_slashes(suite.title)  # A file is outermost.
            path = f"{titles}{title} > "[: m.MAX_GROUP_NAME] if title else titles
            read = partial(self._spec, path)
            yield from report.entries(suite.specs, f"{place}/specs", _PlaywrightSpec, read)
            yield from self._suites(suite.suites, place, path)

    def _spec(self, titles: str, spec: _PlaywrightSpec, locator: str) -> list[Record]:
        """A spec has a test for each project, and that a result for each attempt."""
        records, record = [], self._source.record
        for test in spec.tests:
            self._statuses[test.status] += 1
            project, results = test.project_name, test.results
            name = f"[{project}] {titles}{spec.title}" if project else titles + spec.title
            expected = f"expected {test.expected_status}"
            if not results:
                records.append(
                    record(name, STATUS_MAP.meaning("no result", expected), None, locator)
                )
            for nth, result in enumerate(results, 1):
                word, duration = result.status, number(result.duration)
                if word == "passed" == test.expected_status and test.status == "expected":
                    meaning, message = PASSED, None
                else:
                    message = _message(result.error)
                    is_denied = test.status == "unexpected" and nth == len(results)
                    denied = _UNEXPECTED if is_denied else None
                    meaning = STATUS_MAP.meaning(word, _FAILURES.find(message), expected, denied)
                facts = attempt(nth) if len(results) > 1 else {}
                records.append(record(name, meaning, word, locator, duration, message, **facts))
        for each in records:
            locate(each, spec.file, spec.line)
        return records


def _message(error: Any) -> str | None:
    return m.without_colour(text(at(error, "message")) or text(at(error, "value")) or "") or None


FORMAT = Format(
    "playwright",
    "Playwright JSON",
    "test",
    lambda source: _PlaywrightReader(source).read(),
    STATUS_MAP.words,
)
