"""A CTRF test, as far as we read it, and the one that stands for a record."""

from typing import Any

from execmatrix.contract.records import Record
from execmatrix.formats.carry import appearance, caption
from execmatrix.formats.json_report import Shape

# Tools that gate on CTRF look at `failed` alone, so all that is broken must be counted there.
_STATUSES = {
    "passed": "passed",
    "failed": "failed",
    "broken": "failed",
    "skipped": "skipped",
    "expected-failure": "other",
}


class Attempt(Shape, frozen=True, omit_defaults=True):
    status: str
    raw_status: str | None = None
    duration: Any = None
    message: Any = None
    start: Any = None
    stop: Any = None


class Retry(Attempt, frozen=True):
    """An item of `retryAttempts`."""

    attempt: Any = None


class Entry(Attempt, frozen=True, kw_only=True):
    """A test, with its last attempt."""

    name: str
    suite: str | list[str] | None = None
    file_path: Any = None
    line: Any = None
    retries: int | None = None
    retry_attempts: list[Retry] | None = None
    flaky: bool | None = None
    extra: Any = None


def entry_of(record: Record, extra: object = None) -> Entry:
    status = _STATUSES[appearance(record)]
    unreal_pass = record.outcome == "pass" and status != "passed"
    return Entry(
        status,
        record.artifact_status if unreal_pass else record.outcome,
        round(record.duration_ms or 0),
        None if status == "passed" else caption(record),
        name=record.subject.id,
        extra=extra,
    )
