"""CTRF, the Common Test Report Format."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec.structs import replace

from execmatrix.contract.meaning import CONTRADICTORY, INCOMPLETE, PASSED, exactly, one_of
from execmatrix.contract.records import Record
from execmatrix.formats.carry import CARRIER, carried_record
from execmatrix.formats.ctrf_entries import Attempt, Entry, entry_of
from execmatrix.formats.glossary import Glossary, Term
from execmatrix.formats.json_report import JsonReport, Shape, at, number, text
from execmatrix.formats.recognition import COLOUR
from execmatrix.formats.source import Format, Source

_SKIPPED = exactly("declined")
_TIMEOUT = exactly("deadline-exceeded")
_EXPECTED = one_of(reason="expected-failure")
_RAW_TROUBLE = {
    "rawStatus timedOut": _TIMEOUT,
    "rawStatus interrupted": exactly("cancelled", "launched"),
    "rawStatus error": exactly("process-error"),
    "rawStatus setup_failed": exactly("setup-error"),
}
_RAW_NOT_RUN = {
    "rawStatus skipped": _SKIPPED,
    "rawStatus unsupported": exactly("capability-unavailable"),
    "rawStatus xfailed": _EXPECTED,
}
_NOT_A_FAILURE = dict.fromkeys(["rawStatus failed", *_RAW_TROUBLE], CONTRADICTORY)

GLOSSARY = Glossary(
    Term("passed", "pass", PASSED, {
        **_NOT_A_FAILURE,
        **dict.fromkeys([*_RAW_NOT_RUN, "rawStatus pending"], CONTRADICTORY),
        "rawStatus xfailed": _EXPECTED,
        "rawStatus failed, from playwright": _EXPECTED,
    }),
    # CTRF has no word for a broken fixture, a deadline or an interruption, so writers use this.
    Term("failed", "fail", one_of("fail", "tool-error", "timeout", "invocation-error"), {
        **_RAW_TROUBLE,
        "a runner's own timeout message": _TIMEOUT,
        "jest's message for a dead worker": one_of("tool-error", "invocation-error"),
    }),
    Term("skipped", "skip", _SKIPPED, {
        **_NOT_A_FAILURE, **_RAW_NOT_RUN, "rawStatus passed": CONTRADICTORY,
    }),
    # Elsewhere it can also mean that the run ended first.
    Term("pending", "skip", one_of("skip", "invocation-error"), {
        **_NOT_A_FAILURE, **_RAW_NOT_RUN, "from jest": _SKIPPED, "from mocha": _SKIPPED,
    }),
    Term("other", "skip", one_of(), _RAW_TROUBLE | _RAW_NOT_RUN),
    Term("summary", "pass", None, {
        "counts failures or skips that no entry shows": CONTRADICTORY,
        "counts more tests than there are entries": INCOMPLETE,
    }),
)  # fmt: skip

# Other spellings of the raw statuses above, in lower case and with letters only.
_RAW = {
    spelling: f"rawStatus {raw}"
    for raw, spellings in {
        "passed": "passed pass",
        "failed": "failed fail failure callfailed",
        "timedOut": "timedout timeout",
        "interrupted": "interrupted cancelled canceled",
        "error": "error errored toolerror",
        "setup_failed": "setupfailed teardownfailed",
        "skipped": "skipped skip todo disabled",
        "pending": "pending",
        "unsupported": "unsupported",
        "xfailed": "xfailed xfail",
    }.items()
    for spelling in spellings.split()
}
_MARKERS = re.compile(
    r'(?P<timeout>(?:Error: )?(?:thrown: "Exceeded timeout of [\d.]+ m?s for a (?:test|hook)\.'
    r"|(?:Test|Hook) timed out in \d+ms\.|Timeout of \d+ms exceeded\."
    r"|Test timeout of \d+ms exceeded)|Failed: Timeout \(>[\d.]+s\) from pytest-timeout\.)"
    r"|(?P<worker>A jest worker process \(pid=\d+\) was terminated by another process)"
)
_MARKER_SIGNS: dict[str | None, str] = {
    "timeout": "a runner's own timeout message",
    "worker": "jest's message for a dead worker",
}
# A count alone must not be able to stand for millions of records.
_MOST_UNLISTED_ATTEMPTS = 100
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class _Summary(Shape, frozen=True):
    tests: float | None = None
    failed: float | None = None
    skipped: float | None = None
    pending: float | None = None
    other: float | None = None


class _Results(Shape, frozen=True):
    tests: Any
    tool: Any = None
    summary: _Summary | None = None
    environment: Any = None


class _Report(Shape, frozen=True):
    results: _Results


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.report = JsonReport(source, "tests")
        self.statuses: Counter[str] = Counter()
        self.signs: dict[str | None, tuple[str | None, ...]] = {}

    def read(self) -> Iterator[Record]:
        report = self.report
        results = report.part(report.root, _Report).results
        report.name_tool(at(results.tool, "name"), at(results.tool, "version"))
        report.name_revision(at(results.environment, "commit"))
        count = 0
        for record in report.entries(results.tests, "/results/tests", Entry, self.test):
            count += 1
            yield record
        report.require_whole()
        total, shown = results.summary or _Summary(), self.statuses
        # An entry of the wrong shape may be any of those that are counted.
        unread = count - shown.total() + shown["expected"]
        not_run = sum(filter(None, (total.skipped, total.pending, total.other)))
        shown_not_run = shown["skipped"] + shown["pending"] + shown["other"]
        hidden = list(report.unshown(
            GLOSSARY.meaning("summary", "counts failures or skips that no entry shows"),
            {
                "failed": (total.failed or 0, shown["failed"] + shown["expected"] + unread),
                "not run": (not_run, shown_not_run + unread),
            },
        ))  # fmt: skip
        yield from hidden or report.unshown(
            GLOSSARY.meaning("summary", "counts more tests than there are entries"),
            {"tests": (total.tests or 0, count)},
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
        self.statuses["unlisted"] += len(records) - len(listed)
        return [*records, self.attempt(name, entry, locator, min(before, 2**53) + 1)]

    def attempt(self, name: str, attempt: Attempt, locator: str, nth: int | None = None) -> Record:
        status, raw, message = attempt.status, attempt.raw_status, text(attempt.message)
        signs = self.signs.get(raw) or self.signs_of(raw)
        if message and (marker := _MARKERS.match(_uncoloured(message))):
            signs += (_MARKER_SIGNS[marker.lastgroup],)
        meaning = GLOSSARY.meaning(status, *signs)
        self.statuses["expected" if status == "passed" and not meaning.required else status] += 1
        facts: dict[str, Any] = {"configuration": {"attempt": nth}} if nth else {}
        if attempt.start is not None or attempt.stop is not None:
            facts |= _times(attempt)
        duration = number(attempt.duration)
        return self.source.record(name, meaning, status, locator, duration, message, **facts)

    def signs_of(self, raw: str | None) -> tuple[str | None, ...]:
        sign = _RAW.get(re.sub("[^a-z]", "", (raw or "").lower()))
        writer = f"from {(self.source.tool.id or '').lower()}"
        self.signs[raw] = (f"{sign}, {writer}", sign, writer)
        return self.signs[raw]


def _uncoloured(message: str) -> str:
    return re.sub(COLOUR, "", message[:200]) if "\x1b" in message else message


def _subject_id(entry: Entry) -> str:
    suite = " > ".join(entry.suite) if isinstance(entry.suite, list) else entry.suite
    path = text(entry.file_path)
    # An absolute path differs from one checkout to the next.
    place = suite or (None if not path or re.match(r"[/\\]|\w+:", path) else path)
    return f"{place} > {entry.name}" if place and not entry.name.startswith(place) else entry.name


def _times(attempt: Attempt) -> dict[str, str]:
    # Some writers give 0, or seconds; either would be a day in 1970.
    stated = {"started_at": number(attempt.start), "completed_at": number(attempt.stop)}
    times = {field: time for field, time in stated.items() if time and 1e11 < time < 1e14}
    if list(times.values()) != sorted(times.values()):
        return {}
    return {
        field: (_EPOCH + timedelta(milliseconds=time)).isoformat(timespec="milliseconds")
        for field, time in times.items()
    }


FORMAT = Format("ctrf", "CTRF", "test", lambda source: _Reader(source).read(), GLOSSARY.words)
