"""A CTRF test, and writing records as such tests."""

from collections.abc import Iterable
from typing import Any, BinaryIO

import msgspec

from execmatrix.contract.records import Record
from execmatrix.contract.spelling import parse_time
from execmatrix.formats.base.carry import CARRIER, appearance, caption, pack, write_items
from execmatrix.formats.base.json_report import JsonObject
from execmatrix.formats.base.source import Writer
from execmatrix.version import VERSION

# Tools that gate on CTRF look at `failed` alone, so all that is broken must be counted there.
_STATUSES = {
    "passed": "passed",
    "failed": "failed",
    "broken": "failed",
    "skipped": "skipped",
    "expected-failure": "other",
}


class CtrfAttempt(JsonObject, frozen=True, omit_defaults=True):
    status: str
    raw_status: str | None = None
    duration: Any = None
    message: Any = None
    start: Any = None
    stop: Any = None


class Retry(CtrfAttempt, frozen=True):
    """An item of `retryAttempts`."""

    attempt: Any = None


class CtrfTest(CtrfAttempt, frozen=True, kw_only=True):
    """A test, with its last attempt."""

    name: str
    suite: str | list[str] | None = None
    file_path: Any = None
    line: Any = None
    retries: int | None = None
    retry_attempts: list[Retry] | None = None
    flaky: bool | None = None
    extra: Any = None


def entry_of(record: Record, extra: object = None) -> CtrfTest:
    status = _STATUSES[appearance(record)]
    unreal_pass = record.outcome == "pass" and status != "passed"
    return CtrfTest(
        status,
        record.artifact_status if unreal_pass else record.outcome,
        round(record.duration_ms or 0),
        None if status == "passed" else caption(record),
        name=record.subject.id,
        extra=extra,
    )


LOSSES = (
    "A timeout, a tool-error, an invocation-error, an unresolved result and a pass that is not "
    "real all read as `failed`; unsupported reads as `skipped`, and an expected failure as "
    "`other`. `rawStatus` and `message` name the true outcome.",
    "Durations are whole milliseconds. CTRF demands them and the run's start and stop, so 0 "
    "stands for one that was not observed.",
    "The other facts have no field. `extra.execmatrix` holds the exact record.",
)


def write(records: Iterable[Record], stream: BinaryIO) -> None:
    counts = dict.fromkeys(("passed", "failed", "skipped", "pending", "other"), 0)
    span: list[int] = []

    def counted(record: Record) -> CtrfTest:
        entry = entry_of(record, {CARRIER: pack(record)})
        counts[entry.status] += 1
        for time in filter(None, (record.started_at, record.completed_at)):
            instant = round(parse_time(time).timestamp() * 1000)
            span[:] = min([instant, *span]), max([instant, *span])
        return entry

    tool = msgspec.json.encode({"name": "execmatrix", "version": VERSION})
    stream.write(b'{"reportFormat":"CTRF","specVersion":"0.0.0","results":{"tool":%b,' % tool)
    stream.write(b'"tests":')
    write_items(map(counted, records), stream)
    start, stop = span or (0, 0)
    summary = {"tests": sum(counts.values()), **counts, "start": start, "stop": stop}
    stream.write(b',"summary":%b}}\n' % msgspec.json.encode(summary))


WRITER = Writer(write, LOSSES)
