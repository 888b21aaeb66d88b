"""The judge, which turns one runner's events into records."""

import os
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any

from msgspec.structs import replace

from execmatrix.contract.classification import (
    CONTRADICTORY,
    INCOMPLETE,
    PASSED,
    Classification,
    exactly,
)
from execmatrix.contract.io.sequence import new_name, result_id
from execmatrix.contract.records import Reason, Record, Subject, Tool
from execmatrix.contract.rules.consumers import SUBTEST
from execmatrix.contract.spelling import none_if_placeholder
from execmatrix.contract.vocabulary import BEFORE_LAUNCH, Kind
from execmatrix.formats.base import markers
from execmatrix.formats.exit_codes import Failures
from execmatrix.producers.hooks.events import (
    BeginEvent,
    EndEvent,
    ErrorEvent,
    Event,
    PlanEvent,
    ResultEvent,
    StartEvent,
    WithdrawEvent,
)
from execmatrix.producers.hooks.runners.table import fitting_row, table_of
from execmatrix.producers.provenance import sanitize_text
from execmatrix.support.files import relative_path
from execmatrix.support.text import shorten

_MESSAGE_WIDTH = 2000
_NOT_REACHED = exactly("not-reached")
_DRY_RUN = markers.SKIPPED, "this was a dry run"


class EventJudge:
    """A converter from one runner's events to a numbered sequence of records.

    Give it each event in turn, then ask for `closing_records`.
    """

    def __init__(
        self,
        start: StartEvent,
        mask: Callable[[str], str],
        revision: str | None = None,
        limitations: tuple[str, ...] = (),
    ) -> None:
        self.start = start
        self.end: EndEvent | None = None
        self.is_withdrawn = False
        self.failures = Failures()
        self.count = 0
        self.table = table_of(start.runner)
        kind: Kind = "other" if self.table.runs_jobs else "test"
        self.subject = Subject(sanitize_text(f"{start.runner} run"), kind, revision)
        self.tool = Tool(
            none_if_placeholder(sanitize_text(start.runner)),
            none_if_placeholder(sanitize_text(start.version or "")),
            None,
        )
        self._rows_for = cache(self.table.rows_for)
        folder = os.getcwd()  # noqa: PTH109
        self._relative = cache(lambda file: sanitize_text(relative_path(file, folder)))
        # Copying a record is faster than building one.
        self._blank = cache(
            partial(
                Classification.record,
                result_id="",
                subject=self.subject,
                tool=self.tool,
                limitations=limitations,
            )
        )
        self._mask = mask
        self._job = {"job": sanitize_text(start.job)} if start.job else {}
        self._sequence = new_name()
        self._unreached: dict[str, None] = {}
        self._under_way: dict[str, None] = {}
        self._errors: list[tuple[Classification, str | None]] = []
        self._reached_failure_limit = False

    def take(self, event: Event) -> Record | None:
        """The record of a result. Other events are only noted."""
        match event:
            case ResultEvent():
                return self._result(event)
            case BeginEvent():
                self._unreached.pop(event.test, None)
                self._under_way[event.test] = None
            case PlanEvent():
                self._unreached |= dict.fromkeys(event.tests)
            case ErrorEvent():
                meaning, message = self._meaning_of(event)
                if meaning:
                    self.add_error(meaning, message)
                self._reached_failure_limit |= meaning is None
            case StartEvent():
                self.start = replace(self.start, options=event.options)
            case WithdrawEvent():
                self.is_withdrawn = True
            case EndEvent():
                self.end = event
        return None

    def add_error(self, meaning: Classification, message: str | None) -> None:
        self._errors.append((meaning, message))

    def adopt(self, entry: Record) -> Record:
        """An entry of the runner's own report, under what the start mark says of the run."""
        if entry.reason.message:
            entry = replace(
                entry, reason=Reason(entry.reason.code, self._mask(entry.reason.message))
            )
        if entry.outcome == "pass" and self.start.options.get("dry-run"):
            return replace(self.record(*_DRY_RUN), subject=entry.subject)
        self.failures.add([entry])
        tool = entry.tool if entry.tool.id else self.tool
        return replace(entry, tool=tool, configuration=entry.configuration | self._job)

    def _meaning_of(
        self, event: ResultEvent | ErrorEvent
    ) -> tuple[Classification | None, str | None]:
        message = event.message or ""
        row = fitting_row(self._rows_for(event.word, event.phase), message)
        if row.meaning is PASSED and self.start.options.get("dry-run"):
            return _DRY_RUN
        return row.meaning, row.text.format(word=event.word, phase=event.phase, message=message)

    def _result(self, event: ResultEvent) -> Record:
        self._unreached.pop(event.test, None)
        self._under_way.pop(event.test, None)
        meaning, message = self._meaning_of(event)
        meaning = meaning or INCOMPLETE
        configuration: dict[str, Any] = {}
        if event.file:
            configuration["file"] = self._relative(event.file)
        if event.line:
            configuration["line"] = event.line
        if event.phase == "subtest" and meaning.outcome == "skip":
            configuration[SUBTEST] = True
        if event.attempt:
            configuration |= {"attempt": event.attempt, "series": self._sequence}
        facts = {} if meaning.stage in BEFORE_LAUNCH else _times(event)
        record = self.record(meaning, message, event.test, configuration, **facts)
        if meaning is not PASSED or event.attempt:
            self.failures.add([record])
        return record

    def cut_off(self, meaning: Classification, message: str | None) -> Iterator[Record]:
        """A record for each test that was under way."""
        for test in self._under_way:
            yield self.record(meaning, message, test)

    def closing_records(self, declared_exit: int | None = None) -> Iterator[Record]:
        """What no test's result says: tests that did not end or start, and the run's trouble.

        An exit code whose meaning was declared is left to the caller.
        """
        runner, errors = self.start.runner, list(dict.fromkeys(self._errors))
        interrupts = (error for error in errors if error[0] is markers.CANCELLED)
        yield from self.cut_off(*next(interrupts, (INCOMPLETE, f"{runner} ended in this test")))
        for test in self._unreached:
            yield self.record(_NOT_REACHED, "the run ended before this test", test)
        if self.end is None:
            errors.append((INCOMPLETE, f"{runner} started, but did not finish"))
        elif not errors and self.end.exit != declared_exit:
            problem = self._unexplained(self.end.exit or 0)
            errors += [(CONTRADICTORY, problem)] if problem else []
        for error in errors:
            yield self.record(*error)

    def _unexplained(self, code: int) -> str | None:
        is_empty = code in self.table.empty_exits and not self.failures.count
        if is_empty or (self._reached_failure_limit and self.failures.count):
            return None
        return self.failures.unexplained(code, self.start.runner)

    def record(
        self,
        meaning: Classification,
        message: str | None,
        test: str | None = None,
        configuration: dict[str, Any] | None = None,
        **facts: Any,
    ) -> Record:
        """The next record of the sequence; without a test, one for the run as a whole."""
        self.count += 1
        subject = self.subject
        if test and (name := self.table.subject(test, self.start)).strip():
            subject = replace(subject, id=name if name.isascii() else sanitize_text(name))
        if message:
            message = sanitize_text(shorten(self._mask(message), _MESSAGE_WIDTH))
        blank = self._blank(meaning)
        return replace(
            blank,
            result_id=result_id(self._sequence, self.count),
            subject=subject,
            reason=Reason(meaning.reason, message) if message and message.strip() else blank.reason,
            configuration=(configuration or {}) | self._job,
            **facts,
        )


def _times(event: ResultEvent) -> dict[str, Any]:
    start, stop = event.start, event.stop
    # A test may have set the clock back.
    if not (start and stop and start <= stop):
        return {} if event.duration is None else {"duration_ms": round(event.duration * 1000, 3)}
    return {
        "started_at": datetime.fromtimestamp(start, UTC).isoformat(),
        "completed_at": datetime.fromtimestamp(stop, UTC).isoformat(),
        "duration_ms": round((stop - start) * 1000, 3),
    }
