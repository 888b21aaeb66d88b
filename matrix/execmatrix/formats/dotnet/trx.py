"""TRX, the report of `dotnet test`, Visual Studio and Microsoft.Testing.Platform."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from execmatrix.contract.classification import INCOMPLETE, PASSED, one_of
from execmatrix.contract.records import Record
from execmatrix.formats.base import markers as m
from execmatrix.formats.base.pending import PendingEntries, PendingEntry
from execmatrix.formats.base.source import MAX_RAW_MESSAGE_LENGTH, Format, Source
from execmatrix.formats.base.status_map import Markers, Status, StatusMap
from execmatrix.formats.base.totals import NO_SUCCESS, TOTALS, check_success, check_totals, count
from execmatrix.formats.base.xml_stream import child, child_text, plain_tag, xml_elements
from execmatrix.formats.dotnet.markers import FAILURES
from execmatrix.support.errors import InputError
from execmatrix.support.limits import MAX_NESTING

_TAGS = (
    "unittestresult", "unittest", "resultsummary", "testresultaggregation", "testresult",
    "generictestresult", "webtestresult", "manualtestresult", "loadtestresult",
)  # fmt: skip
_STOPPED = one_of("invocation-error", "timeout", "tool-error")
_RUN_ERRORS = Markers(
    ("`test run timeout of`", r"[^\n]*?\btest run timeout of \d", m.TIMED_OUT),
    ("`Test host process crashed`", r"[^\n]*?\bTest host process crashed", m.CRASHED),
    ("`Cleanup Failure`", r"\[xUnit\.net [^\n]*?\[Test (?:\w++ )?Cleanup Failure", m.SETUP_BROKE),
)
# These errors of the run only say again that a test failed.
_ECHO = r"(?s)\[xUnit\.net [\d:.,]++\] .*\[FAIL\]$|Exit code indicates failure: '2'"
_FAILED_WORDS = ("Failed", "Error", "Timeout", "Aborted")

STATUS_MAP = StatusMap(
    Status("Passed", "pass", PASSED),
    Status("Failed", "fail", m.FAILED, FAILURES.beside),
    Status("NotExecuted", "skip", m.SKIPPED),
    Status("Timeout", "fail", m.TIMED_OUT),
    Status("Error", "fail", m.BROKE),
    Status("NotRunnable", "skip", m.SETUP_BROKE),
    Status("Aborted", "fail", _STOPPED),
    Status("Disconnected", "skip", _STOPPED),
    *(Status(word, "pass", m.INCONCLUSIVE) for word in ("Inconclusive", "Warning", "Completed")),
    *(
        Status(word, "pass", INCOMPLETE)
        for word in ("PassedButRunAborted", "InProgress", "Pending")
    ),
    Status("RunInfo with an error", "pass", m.BROKE, _RUN_ERRORS.beside),
    NO_SUCCESS,
    TOTALS,
)


class _TrxReader:
    """Results wait for the definitions, which name their classes and may come after them."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._words: Counter[str] = Counter()
        self._shows_trouble = False
        # By the hash of a test's id, to keep it small.
        self._classes: dict[int, str] = {}

    def read(self) -> Iterator[Record]:
        pending, summary, damage = PendingEntries(), None, None
        try:
            for element, _ in xml_elements(self._source, *_TAGS, roots=("testrun",)):
                tag = plain_tag(element.tag)
                if tag == "unittest":
                    self._define(element)
                elif tag == "resultsummary":
                    summary = element
                else:
                    pending.add(self._entries(element, 0))
        except InputError as problem:
            damage = problem
        yield from map(self._record, pending)
        if damage or summary is None:
            raise damage or self._source.cut_off("has no <ResultSummary>")
        yield from self._run_records(summary)

    def _define(self, test: Element) -> None:
        method = child(test, "testmethod")
        # Visual Studio adds the assembly and its version after a comma.
        owner = "" if method is None else method.get("className", "").partition(", ")[0]
        if owner and not test.get("name", "").startswith(f"{owner}."):
            self._classes[hash(test.get("id"))] = sys.intern(owner[: m.MAX_GROUP_NAME])

    def _entries(self, result: Element, depth: int) -> list[PendingEntry]:
        """The rows of a data-driven test stand for it, unless it alone shows trouble."""
        # The writer leaves out a value that is the default, and that is `Error`.
        name, word = result.get("testName", ""), result.get("outcome", "Error")
        self._words[word] += 1
        meaning, message, rows = PASSED, None, []
        if word != "Passed":
            message = child_text(result, "output", "errorinfo", "message")
            message = message and message[:MAX_RAW_MESSAGE_LENGTH]
            meaning = STATUS_MAP.meaning(word, FAILURES.find(message or name))
            self._shows_trouble |= meaning is not m.SKIPPED
        if len(result) and (inner := child(result, "innerresults")) is not None:
            if depth == MAX_NESTING:
                raise self._source.damaged(f"is nested deeper than the limit of {MAX_NESTING}")
            rows = [entry for row in inner for entry in self._entries(row, depth + 1)]
            if any(meaning is PASSED or row.word == word for row in rows):
                return rows
        duration = _duration(result.get("duration", ""))
        return [*rows, PendingEntry(name, meaning, word, result.get("testId"), duration, message)]

    def _record(self, entry: PendingEntry) -> Record:
        name, owner = entry.name, self._classes.get(hash(entry.locator))
        if owner and not name.startswith(f"{owner}."):
            name = f"{owner}.{name}"
        locator = f"testId {entry.locator}" if entry.locator else None
        return self._source.record(
            name, entry.meaning, entry.word, locator, entry.duration_ms, entry.message
        )

    def _run_records(self, summary: Element) -> list[Record]:
        source, words = self._source, self._words
        errors = dict.fromkeys(
            child_text(info, "text") or "the run reports an error"
            for info in summary.iterfind(".//{*}RunInfo")
            if info.get("outcome", "Error") in _FAILED_WORDS
        )
        records = [
            source.run_record(
                STATUS_MAP.meaning("RunInfo with an error", _RUN_ERRORS.find(text)), text
            )
            for text in errors
            if not (words["Failed"] and re.match(_ECHO, text))
        ]
        counters = child(summary, "counters")
        stated = {} if counters is None else counters.attrib
        failed = count(*(stated.get(word.lower()) for word in _FAILED_WORDS))
        records += check_totals(source, {
            "failed": (failed, sum(words[word] for word in _FAILED_WORDS)),
            "tests": (count(stated.get("total")), words.total()),
            "passed": (count(stated.get("passed")), words["Passed"]),
        })  # fmt: skip
        succeeded = summary.get("outcome") in ("Completed", "Passed", "Warning")
        return records or check_success(source, succeeded, self._shows_trouble)


def _duration(span: str) -> float | None:
    """The milliseconds of `hours:minutes:seconds`."""
    if span.startswith("00:00:"):
        return m.milliseconds(span[6:])
    parts = re.fullmatch(r"(?:(\d{1,5})\.)?(\d\d):(\d\d):(.*)", span)
    if not parts or (rest := m.milliseconds(parts[4])) is None:
        return None
    return ((int(parts[1] or 0) * 24 + int(parts[2])) * 60 + int(parts[3])) * 60_000 + rest


FORMAT = Format("trx", "TRX", "test", lambda source: _TrxReader(source).read(), STATUS_MAP.words)
