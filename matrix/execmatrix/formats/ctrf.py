"""CTRF, the Common Test Report Format."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from execmatrix.contract.records import Record
from execmatrix.formats.carry import CARRIER, carried_record
from execmatrix.formats.ctrf_entries import Attempt, Entry, entry_of
from execmatrix.formats.ctrf_words import GLOSSARY, meaning_of
from execmatrix.formats.json_report import JsonReport, Misshapen, Shape, at, number, shaped, text
from execmatrix.formats.source import Format, Source

# A count alone must not be able to stand for millions of records.
_MOST_UNLISTED_ATTEMPTS = 100


class _Summary(Shape, frozen=True):
    tests: float | None = None
    failed: float | None = None
    skipped: float | None = None
    pending: float | None = None
    other: float | None = None


class _Results(Shape, frozen=True):
    tests: Any
    tool: Any = None
    summary: Any = None
    environment: Any = None


class _Report(Shape, frozen=True):
    results: _Results


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.report = JsonReport(source, "tests")
        self.statuses: Counter[str] = Counter()

    def read(self) -> Iterator[Record]:
        report = self.report
        results = report.part(report.root, _Report).results
        report.name_tool(at(results.tool, "name"), at(results.tool, "version"))
        report.name_revision(at(results.environment, "commit"))
        yield from report.entries(results.tests, "/results/tests", Entry, self.test)
        report.require_whole()
        total, shown = shaped(results.summary or {}, _Summary, strict=False), self.statuses
        if isinstance(total, Misshapen):
            yield report.misshapen(total, "/results/summary", "the report's summary")
            return
        # An entry of the wrong shape may be any of those that are counted.
        unread = report.misshapen_entries
        not_run = sum(filter(None, (total.skipped, total.pending, total.other)))
        shown_not_run = shown["skipped"] + shown["pending"] + shown["other"]
        counts = {
            "failed": (total.failed, shown["failed"] + unread),
            "not run": (not_run, shown_not_run + unread),
        }
        hidden = GLOSSARY.meaning("summary", "counts failures or skips that no entry shows")
        lost = GLOSSARY.meaning("summary", "counts more tests than there are entries")
        yield from report.unshown(hidden, counts) or report.unshown(
            lost, {"tests": (total.tests, shown.total() + unread)}
        )

    def test(self, entry: Entry, locator: str) -> list[Record]:
        if entry.extra is not None and (packed := at(entry.extra, CARRIER)) is not None:
            self.statuses[entry.status] += 1
            bare = replace(entry, extra=None)
            return [carried_record(self.source, str(packed), bare, entry_of, entry.name, locator)]
        name = _subject_id(entry)
        if not (entry.retries or entry.retry_attempts or entry.flaky):
            return [self.attempt(name, entry, locator)]
        listed = entry.retry_attempts or []
        # Without a list the count still tells that attempts failed: nothing else is retried.
        before = max(len(listed), entry.retries or 0, entry.flaky or 0)
        records = [
            self.attempt(name, attempt, f"{locator}/retryAttempts/{index}", index + 1)
            for index, attempt in enumerate(listed)
        ]
        records += (
            self.source.record(
                name, GLOSSARY.meaning("failed"), None, locator,
                message="the test was run again after this attempt, which the report only counts",
                configuration={"attempt": index + 1},
            )
            for index in range(len(listed), min(before, _MOST_UNLISTED_ATTEMPTS))
        )  # fmt: skip
        return [*records, self.attempt(name, entry, locator, min(before, 2**53) + 1)]

    def attempt(self, name: str, attempt: Attempt, locator: str, nth: int | None = None) -> Record:
        status, message = attempt.status, text(attempt.message)
        meaning = meaning_of(status, attempt.raw_status, message, self.source.tool.id)
        # Playwright's totals count an expected failure as failed.
        self.statuses["failed" if status == "passed" and not meaning.required else status] += 1
        facts: dict[str, Any] = {"configuration": {"attempt": nth}} if nth else {}
        if attempt.start is not None or attempt.stop is not None:
            facts |= _times(attempt)
        duration = number(attempt.duration)
        return self.source.record(name, meaning, status, locator, duration, message, **facts)


def _subject_id(entry: Entry) -> str:
    suite = " > ".join(entry.suite) if isinstance(entry.suite, list) else entry.suite
    path = text(entry.file_path)
    # An absolute path differs from one checkout to the next.
    place = suite or (None if not path or re.match(r"[/\\]|\w+:", path) else path)
    if not place or entry.name.startswith((f"{place}:", f"{place} > ")):
        return entry.name
    return f"{place} > {entry.name}"


def _times(attempt: Attempt) -> dict[str, str | None]:
    start, stop = _time(attempt.start), _time(attempt.stop)
    return {} if start and stop and stop < start else {"started_at": start, "completed_at": stop}


def _time(stated: Any) -> str | None:
    # Some writers give 0, or seconds; either would be a day in 1970.
    if type(stated) not in (int, float) or not 1e11 < stated < 1e14:
        return None
    return datetime.fromtimestamp(stated / 1000, UTC).isoformat("T", "milliseconds")


FORMAT = Format("ctrf", "CTRF", "test", lambda source: _Reader(source).read(), GLOSSARY.words)
