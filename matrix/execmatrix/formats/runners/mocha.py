"""The report of Mocha's reporter `json`. A test's verdict is the list that it stands in."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from execmatrix.contract.classification import CONTRADICTORY, NO_CHECKS, PASSED, Classification
from execmatrix.contract.records import Record
from execmatrix.formats.base import markers as m
from execmatrix.formats.base.json_report import JsonObject, JsonReport, at, number, text
from execmatrix.formats.base.pending import attempt, counted_attempts
from execmatrix.formats.base.source import Format, Source, locate
from execmatrix.formats.base.status_map import Markers, Status, StatusMap
from execmatrix.formats.base.totals import TOTALS, check_totals, count

_LISTS = ("passes", "pending", "failures")
_TIMEOUT = "`Timeout of Nms exceeded.`"
_TITLES = Markers(
    ('the title `"before all" hook`, and the other three hooks', m.MOCHA_HOOK, m.SETUP_BROKE),
    (
        "the title `Uncaught error outside test suite`",
        "Uncaught error outside test suite$",
        m.BROKE,
    ),
)
_DRY = "with a speed but no duration, as with --dry-run"

STATUS_MAP = StatusMap(
    Status("passes", "pass", PASSED, {_DRY: m.SKIPPED, "with an error": CONTRADICTORY}),
    Status("pending", "skip", m.SKIPPED),
    Status("failures", "fail", m.FAILED, {_TIMEOUT: m.TIMED_OUT} | _TITLES.beside),
    Status("an attempt that `currentRetry` counts", "pass", m.RETRIED),
    Status("a dry run", "pass", NO_CHECKS),
    TOTALS,
)


class _MochaTest(JsonObject, frozen=True):
    full_title: str
    title: str = ""
    current_retry: int = 0
    file: Any = None
    duration: Any = None
    speed: Any = None
    err: Any = None


class _MochaReader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._words: Counter[str] = Counter()
        self._is_dry = False

    def read(self) -> Iterator[Record]:
        report, words = JsonReport(self._source, "tests", *_LISTS), self._words
        root = report.part(report.root, dict)
        for word in _LISTS:
            if word in root or not report.damage:
                read = partial(self._test, word)
                yield from report.entries(root.get(word), f"/{word}", _MochaTest, read)
        report.require_whole()
        if self._is_dry:
            yield self._source.run_record(NO_CHECKS, "this was a dry run")
        elif not report.invalid_entries:
            stated = {key: count(at(root, "stats", key)) for key in ("tests", *_LISTS)}
            # A broken hook is among the failures, but not among the tests.
            yield from check_totals(self._source, {
                "failed": (stated["failures"], words["failures"]),
                "pending": (stated["pending"], words["pending"]),
                "tests": (stated["tests"], words.total()),
                "passed": (stated["passes"], words["passes"]),
            })  # fmt: skip

    def _test(self, word: str, test: _MochaTest, locator: str) -> list[Record]:
        source, file, name = self._source, test.file, test.full_title
        self._words[word] += 1
        if type(file) is str and file:
            name = f"{m.base_name(file)}::{name}"
        meaning, message, duration = PASSED, None, number(test.duration)
        if word != "passes" or test.err or duration is None:
            message = text(at(test.err, "message"))
            meaning = self._meaning(word, test, message)
        if test.current_retry > 0:
            records = counted_attempts(source, name, locator, test.current_retry)
            facts = attempt(len(records) + 1)
            records.append(source.record(name, meaning, word, locator, duration, message, **facts))
        else:
            records = [source.record(name, meaning, word, locator, duration, message)]
        for record in records:
            locate(record, file, None)
        return records

    def _meaning(self, word: str, test: _MochaTest, message: str | None) -> Classification:
        if word == "passes" and not test.err and test.speed:
            self._is_dry = True
            return STATUS_MAP.meaning(word, _DRY)
        timeout = _TIMEOUT if re.match(m.MOCHA_TIMEOUT, message or "") else None
        error = "with an error" if test.err else None
        return STATUS_MAP.meaning(word, timeout, _TITLES.find(test.title), error)


FORMAT = Format(
    "mocha", "Mocha JSON", "test", lambda source: _MochaReader(source).read(), STATUS_MAP.words
)
