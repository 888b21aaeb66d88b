"""Writing records as CTRF."""

from collections.abc import Iterable
from typing import BinaryIO

import msgspec

from execmatrix.contract.records import Record
from execmatrix.contract.spelling import parse_time
from execmatrix.formats.carry import CARRIER, pack
from execmatrix.formats.ctrf_entries import Entry, entry_of
from execmatrix.formats.json_writing import write_items
from execmatrix.version import VERSION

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

    def counted(record: Record) -> Entry:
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
