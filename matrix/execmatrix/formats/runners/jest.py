"""Jest's JSON, whose shape Vitest writes too."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from execmatrix.contract.classification import CONTRADICTORY, INCOMPLETE, PASSED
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
from execmatrix.formats.base.pending import MAX_COUNTED_ATTEMPTS, attempt, counted_attempts
from execmatrix.formats.base.source import Format, Source, locate
from execmatrix.formats.base.status_map import Markers, Status, StatusMap
from execmatrix.formats.base.totals import NO_SUCCESS, TOTALS, check_success, check_totals, count

_VITEST_TIMEOUT = rf"(?:\w*Error: )?{m.VITEST_TIMEOUT}|Error: STACK_TRACE_ERROR\n"
_FAILURES = Markers(
    ('`thrown: "Exceeded timeout of`', m.JEST_TIMEOUT, m.TIMED_OUT),
    ("`Test timed out in Nms.`, or Vitest's `STACK_TRACE_ERROR`", _VITEST_TIMEOUT, m.TIMED_OUT),
    ("a stack through `_callCircusHook`", r"(?s:.*?)\n ++at _callCircusHook ", m.SETUP_BROKE),
)
_FILE_FAILURES = Markers(
    ("a worker ended by a crash signal", m.JEST_WORKER + m.CRASH_SIGNAL, m.CRASHED),
    ("a worker ended by another signal", m.JEST_WORKER + "SIG", m.TERMINATED),
    ("`Hook timed out in Nms.`", m.VITEST_TIMEOUT, m.TIMED_OUT),
)
_FILE = "a failed file, with a message of its own or no failed test"
_DIED = "Vitest left its tests pending"
_WITH_MESSAGES = "with failure messages, but not retried"
_NOT_RUN_WORDS = ("pending", "skipped", "todo", "disabled")

STATUS_MAP = StatusMap(
    Status(
        "passed", "pass", PASSED, {"failing": m.EXPECTED_FAILURE, _WITH_MESSAGES: CONTRADICTORY}
    ),
    Status("failed", "fail", m.FAILED, _FAILURES.beside),
    Status("pending", "skip", m.SKIPPED, {"in Vitest": INCOMPLETE}),
    *(Status(word, "skip", m.SKIPPED) for word in _NOT_RUN_WORDS[1:]),
    Status("an attempt that `invocations` counts", "pass", m.RETRIED),
    Status(_FILE, "pass", m.SETUP_BROKE, _FILE_FAILURES.beside | {_DIED: m.BROKE}),
    Status("wasInterrupted", "pass", m.CANCELLED),
    NO_SUCCESS,
    TOTALS,
)


class _JestTest(JsonObject, frozen=True):
    status: str
    title: str = ""
    full_name: str = ""
    ancestor_titles: tuple[str, ...] = ()
    failure_messages: tuple[str, ...] | None = None
    invocations: int = 1
    failing: bool = False
    duration: Any = None
    location: Any = None


class _JestFile(JsonObject, frozen=True):
    assertion_results: Any
    name: str = ""
    status: str = ""
    message: Any = None


class _JestReport(JsonObject, frozen=True):
    test_results: Any
    success: bool = True
    was_interrupted: bool | None = None


class _JestReader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._report = JsonReport(source, "assertionResults", holder="testResults")
        self._words: Counter[str] = Counter()
        self._path = self._prefix = ""
        # The groups of the current file that hold a failed test, the file itself included.
        self._failed_groups: set[tuple[str, ...]] = set()
        self._is_vitest = self._has_unfinished = False

    def read(self) -> Iterator[Record]:
        report, source, words = self._report, self._source, self._words
        run, stated = report.part(report.root, _JestReport), report.root.get
        self._is_vitest = "numRuntimeErrorTestSuites" not in report.root
        files = failed_groups = broken_files = 0
        for files, value in enumerate(report.values(run.test_results, "/testResults"), 1):
            file, pointer = shaped(value, _JestFile), f"/testResults/{files - 1}"
            if isinstance(file, InvalidEntry):
                yield report.invalid_entry(file, pointer)
                continue
            self._path, self._failed_groups, self._has_unfinished = file.name, set(), False
            self._prefix = f"{m.base_name(file.name)}::" if file.name else ""
            tests = f"{pointer}/assertionResults"
            yield from report.entries(file.assertion_results, tests, _JestTest, self._test)
            failed_groups += len(self._failed_groups)
            for record in self._own_failure(file, pointer):
                broken_files += 1
                yield record
        report.require_whole()
        if run.was_interrupted:
            yield source.run_record(m.CANCELLED, "the run was interrupted")
        elif not report.invalid_entries:
            not_run = count(stated("numPendingTests"), stated("numTodoTests"))
            # Vitest counts each `describe` as a suite, and shows a broken hook in no other way.
            suites = None if broken_files else count(stated("numFailedTestSuites"))
            shows_trouble = bool(failed_groups or broken_files or not files)
            yield from check_totals(source, {
                "failed": (count(stated("numFailedTests")), words["failed"]),
                "not run": (not_run, sum(words[word] for word in _NOT_RUN_WORDS)),
                "failed suites": (suites, failed_groups),
                "tests": (count(stated("numTotalTests")), words.total()),
                "files": (None if self._is_vitest else count(stated("numTotalTestSuites")), files),
            }) or check_success(source, run.success, shows_trouble)  # fmt: skip

    def _test(self, test: _JestTest, locator: str) -> list[Record]:
        word, messages = test.status, test.failure_messages
        self._words[word] += 1
        name = self._prefix + (test.full_name or " ".join((*test.ancestor_titles, test.title)))
        if word == "passed" and not (messages or test.failing or test.invocations > 1):
            records = [self._source.record(name, PASSED, word, locator, number(test.duration))]
        else:
            records = self._attempts(test, name, locator)
        line = test.location and at(test.location, "line")
        for record in records:
            locate(record, self._path, line)
        return records

    def _attempts(self, test: _JestTest, name: str, locator: str) -> list[Record]:
        source, word = self._source, test.status
        messages = [m.without_colour(message) for message in test.failure_messages or ()]
        records = counted_attempts(source, name, locator, test.invocations - 1)
        if word == "failed":
            titles = test.ancestor_titles[: m.MAX_GROUP_DEPTH] if self._is_vitest else ()
            self._failed_groups.update(titles[:depth] for depth in range(len(titles) + 1))
        elif word == "passed" and self._is_vitest:  # It keeps the errors of earlier attempts.
            for nth, error in enumerate(messages[:MAX_COUNTED_ATTEMPTS], len(records) + 1):
                meaning = STATUS_MAP.meaning("failed", _FAILURES.find(error))
                records.append(
                    source.record(name, meaning, None, locator, None, error, **attempt(nth))
                )
            messages = []
        message = messages[0] if messages else None
        meaning = STATUS_MAP.meaning(
            word,
            _FAILURES.find(message),
            _WITH_MESSAGES if messages else None,
            "failing" if test.failing else None,
            "in Vitest" if self._is_vitest else None,
        )
        self._has_unfinished |= meaning is INCOMPLETE
        facts = attempt(len(records) + 1) if records else {}
        last = source.record(name, meaning, word, locator, number(test.duration), message, **facts)
        return [*records, last]

    def _own_failure(self, file: _JestFile, pointer: str) -> Iterator[Record]:
        """Jest's message of a file also repeats the failures of its tests; Vitest's does not."""
        message = m.without_colour(text(file.message) or "")
        _, heading, rest = message.partition("● Test suite failed to run")
        if file.status == "failed" and (
            not self._failed_groups or heading or (message and self._is_vitest)
        ):
            message = (rest or message).strip() or "the file failed, but none of its tests did"
            died = _DIED if self._has_unfinished else None
            meaning = STATUS_MAP.meaning(_FILE, _FILE_FAILURES.find(message), died)
            name = m.base_name(file.name)
            record = self._source.record(name, meaning, file.status, pointer, message=message)
            locate(record, file.name, None)
            yield record


FORMAT = Format(
    "jest", "Jest JSON", "test", lambda source: _JestReader(source).read(), STATUS_MAP.words
)
