"""CTRF, the Common Test Report Format."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from execmatrix.contract.records import Record
from execmatrix.formats.base.carry import CARRIER, carried_record
from execmatrix.formats.base.json_report import (
    InvalidEntry,
    JsonObject,
    JsonReport,
    at,
    number,
    shaped,
    text,
)
from execmatrix.formats.base.pending import MAX_COUNTED_ATTEMPTS, ONLY_COUNTED
from execmatrix.formats.base.source import Format, Source, locate
from execmatrix.formats.ctrf.statuses import STATUS_MAP, meaning_of
from execmatrix.formats.ctrf.writer import WRITER, CtrfAttempt, CtrfTest, Retry, entry_of


class _CtrfSummary(JsonObject, frozen=True):
    tests: float | None = None
    failed: float | None = None
    skipped: float | None = None
    pending: float | None = None
    other: float | None = None


class _CtrfResults(JsonObject, frozen=True):
    tests: Any
    tool: Any = None
    summary: Any = None
    environment: Any = None


class _CtrfReport(JsonObject, frozen=True):
    results: _CtrfResults


class _CtrfReader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.report = JsonReport(source, "tests")
        self.statuses: Counter[str] = Counter()

    def read(self) -> Iterator[Record]:
        report = self.report
        results = report.part(report.root, _CtrfReport).results
        report.name_tool(at(results.tool, "name"), at(results.tool, "version"))
        report.name_revision(at(results.environment, "commit"))
        yield from report.entries(results.tests, "/results/tests", CtrfTest, self.test)
        report.require_whole()
        total, shown = shaped(results.summary or {}, _CtrfSummary, strict=False), self.statuses
        if isinstance(total, InvalidEntry):
            yield report.invalid_entry(total, "/results/summary", "the report's summary")
            return
        # An entry of the wrong shape may be any of those that are counted.
        unread = report.invalid_entries
        not_run = sum(filter(None, (total.skipped, total.pending, total.other)))
        shown_not_run = shown["skipped"] + shown["pending"] + shown["other"]
        counts = {
            "failed": (total.failed, shown["failed"] + unread),
            "not run": (not_run, shown_not_run + unread),
        }
        hidden = STATUS_MAP.meaning("summary", "counts failures or skips that no entry shows")
        lost = STATUS_MAP.meaning("summary", "counts more tests than there are entries")
        yield from report.unshown(hidden, counts) or report.unshown(
            lost, {"tests": (total.tests, shown.total() + unread)}
        )

    def test(self, entry: CtrfTest, locator: str) -> list[Record]:
        if entry.extra is not None and (packed := at(entry.extra, CARRIER)) is not None:
            self.statuses[entry.status] += 1
            bare = replace(entry, extra=None)
            return [carried_record(self.source, str(packed), bare, entry_of, entry.name, locator)]
        name = _subject_id(entry)
        if entry.retries or entry.retry_attempts or entry.flaky:
            records = self.attempts(name, entry, locator)
        else:
            records = [self.attempt(name, entry, locator)]
        for record in records:
            locate(record, entry.file_path, entry.line)
        return records

    def attempts(self, name: str, entry: CtrfTest, locator: str) -> list[Record]:
        listed, retries = _by_number(entry.retry_attempts or []), entry.retries or 0
        locators = {nth: f"{locator}/retryAttempts/{index}" for index, nth in enumerate(listed)}
        before = max(listed, default=0)
        if _lists_its_last_attempt(entry, before):
            entry = _as_attempt(entry, listed.pop(before))
            before = max(before - 1, retries - 1, int(bool(retries or entry.flaky)))
        else:
            # Without a list the count still tells that attempts failed: nothing else is retried.
            before = max(before, retries, int(bool(entry.flaky)))
        records = [
            self.attempt(name, listed[nth], locators[nth], nth)
            if nth in listed
            else self.counted_attempt(name, locator, nth)
            for nth in sorted({*listed, *range(1, min(before, MAX_COUNTED_ATTEMPTS) + 1)})
        ]
        last = min(before, 2**53) + 1 if before else None
        return [*records, self.attempt(name, entry, locator, last)]

    def counted_attempt(self, name: str, locator: str, nth: int) -> Record:
        return self.source.record(
            name, STATUS_MAP.meaning("failed"), None, locator,
            message=ONLY_COUNTED,
            configuration={"attempt": nth},
        )  # fmt: skip

    def attempt(
        self, name: str, attempt: CtrfAttempt, locator: str, nth: int | None = None
    ) -> Record:
        status, message = attempt.status, text(attempt.message)
        meaning = meaning_of(status, attempt.raw_status, message, self.source.tool.id)
        # Playwright's totals count an expected failure as failed.
        self.statuses["failed" if status == "passed" and not meaning.required else status] += 1
        facts: dict[str, Any] = {"configuration": {"attempt": nth}} if nth else {}
        if attempt.start is not None or attempt.stop is not None:
            facts |= _times(attempt)
        duration = number(attempt.duration)
        return self.source.record(name, meaning, status, locator, duration, message, **facts)


def _by_number(listed: list[Retry]) -> dict[int, Retry]:
    """The attempts by their own numbers, or by position unless those rise from 1 or above."""
    numbers = [retry.attempt for retry in listed]
    are_whole = all(type(nth) is int and 0 < nth < 2**53 for nth in numbers)
    if are_whole and numbers == sorted(set(numbers)):
        return dict(zip(numbers, listed, strict=True))
    return dict(enumerate(listed, 1))


def _lists_its_last_attempt(entry: CtrfTest, last_number: int) -> bool:
    """Some writers list only the attempts before the last; the format's own examples list all."""
    if not entry.retry_attempts or (last := entry.retry_attempts[-1]).status != entry.status:
        return False
    if last.status == "passed":  # No pass is tried again.
        return True
    if entry.retries is None:
        return last.duration is not None and last.duration == entry.duration
    return last_number > entry.retries


def _as_attempt(entry: CtrfTest, last: Retry) -> CtrfTest:
    """The test's own times may span all its attempts."""
    return replace(
        entry,
        raw_status=entry.raw_status or last.raw_status,
        message=last.message or entry.message,
        duration=entry.duration if last.duration is None else last.duration,
        start=last.start or entry.start,
        stop=last.stop or entry.stop,
    )


def _subject_id(entry: CtrfTest) -> str:
    suite = " > ".join(entry.suite) if isinstance(entry.suite, list) else entry.suite
    path = text(entry.file_path)
    # An absolute path differs from one checkout to the next.
    place = suite or (None if not path or re.match(r"[/\\]|\w+:", path) else path)
    if not place or entry.name.startswith((f"{place}:", f"{place} > ")):
        return entry.name
    return f"{place} > {entry.name}"


def _times(attempt: CtrfAttempt) -> dict[str, str | None]:
    start, stop = _time(attempt.start), _time(attempt.stop)
    return {} if start and stop and stop < start else {"started_at": start, "completed_at": stop}


def _time(stated: Any) -> str | None:
    # Some writers give 0, or seconds; either would be a day in 1970. Windows ends in the year 3000.
    if type(stated) not in (int, float) or not 1e11 < stated < 3e13:
        return None
    return datetime.fromtimestamp(stated / 1000, UTC).isoformat("T", "milliseconds")


FORMAT = Format(
    "ctrf",
    "CTRF",
    "test",
    lambda source: _CtrfReader(source).read(),
    STATUS_MAP.words,
    writer=WRITER,
)
