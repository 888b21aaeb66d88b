"""Writing records as a formal summary, for readers that have not moved to the contract."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from typing import Any, BinaryIO

import msgspec

from execmatrix.contract.records import Record
from execmatrix.formats.carry import pack
from execmatrix.formats.json_report import Shape
from execmatrix.formats.json_writing import write_items
from execmatrix.formats.legacy.formal_words import KINDS

LOSSES = (
    "A timeout, a tool-error, an unresolved result and a pass that is not real all read as "
    "`unknown`; unsupported reads as `skipped`, and an invocation-error as `missing`.",
    "A subject named like a runner, such as `smt`, is written as `smt:result`, because existing "
    "readers take an `ok` under the bare name as support for every claim.",
    "Of the other facts only the exit code and the duration have a field. `reason` holds the "
    "exact record.",
)
# Existing readers show `failed` as a verdict on the subject, so nothing else may use it.
_STATUSES = {
    "fail": "failed",
    "skip": "skipped",
    "unsupported": "skipped",
    "invocation-error": "missing",
}


class Result(Shape, frozen=True):
    name: str
    status: str
    code: int | None = None
    duration_ms: Any = None
    log_path: Any = None
    reason: str | None = None


def result_of(record: Record, reason: str | None = None) -> Result:
    name = record.subject.id
    passed = record.outcome == "pass" and record.artifact_status == "real"
    return Result(
        f"{name}:result" if name.strip().lower() in KINDS else name,
        "ok" if passed else _STATUSES.get(record.outcome, "unknown"),
        record.exit_code,
        record.duration_ms,
        reason=reason,
    )


def overall(statuses: Collection[str]) -> str:
    """The status of a summary whose results have these distinct statuses."""
    if "failed" in statuses:
        return "failed"
    return next(iter(statuses)) if len(statuses) == 1 else "unknown"


def write(records: Iterable[Record], stream: BinaryIO) -> None:
    statuses: Counter[str] = Counter()
    revisions: set[str | None] = set()

    def counted(record: Record) -> Result:
        result = result_of(record, pack(record))
        statuses[result.status] += 1
        revisions.add(record.subject.revision)
        return result

    # Version 1, because every existing reader takes it.
    stream.write(b'{"schemaVersion":"formal-summary/v1","tool":"aggregate","results":')
    write_items(map(counted, records), stream)
    revision = revisions.pop() if len(revisions) == 1 else None
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    in_utc = now.replace("+00:00", "Z")
    rest = {
        "status": overall(statuses),
        "ok": overall(statuses) == "ok",
        "generatedAtUtc": in_utc,
        "metadata": {
            "generatedAtUtc": in_utc,
            "generatedAtLocal": now,
            "timezoneOffset": "+00:00",
            "gitCommit": revision if re.fullmatch("[0-9a-f]{7,40}", revision or "") else None,
            "branch": None,
            "runner": {"name": None, "os": None, "arch": None, "ci": bool(os.environ.get("CI"))},
            "toolVersions": {},
        },
    }
    stream.write(b",%b\n" % msgspec.json.encode(rest)[1:])
