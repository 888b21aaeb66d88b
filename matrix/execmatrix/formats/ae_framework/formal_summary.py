"""Formal summaries, read and written: a status and a reason for each runner."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, BinaryIO

import msgspec
from msgspec.structs import replace

from execmatrix.contract.classification import CONTRADICTORY, Classification, one_of
from execmatrix.contract.records import Record
from execmatrix.formats.ae_framework import shared as words
from execmatrix.formats.ae_framework.shared import KINDS, require_version
from execmatrix.formats.base.carry import carried_record, pack, write_items
from execmatrix.formats.base.json_report import JsonObject, JsonReport, at
from execmatrix.formats.base.source import Format, Source, Writer
from execmatrix.formats.base.status_map import Status, StatusMap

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


class FormalResult(JsonObject, frozen=True):
    name: str
    status: str
    code: int | None = None
    duration_ms: Any = None
    log_path: Any = None
    reason: str | None = None


def result_of(record: Record, reason: str | None = None) -> FormalResult:
    name = record.subject.id
    passed = record.outcome == "pass" and record.artifact_status == "real"
    return FormalResult(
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

    def counted(record: Record) -> FormalResult:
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


_CAUSES = (
    *words.CAUSES,
    *(
        Status(word, "fail", words.FAILED, words.FAILED_SMT)
        for word in ("failed", "ran", "ok=false")
    ),
    *(Status(word, "fail", one_of("tool-error", "invocation-error")) for word in words.REJECTED),
    Status(words.NOT_FOUND, "skip", one_of()),
)
_UNSUPPORTED = ("unsupported", "run_cmd_unsupported")


def _reasons(*reasons: str) -> dict[str, Classification]:
    return {
        f"{status.word}, {qualifier}" if qualifier else status.word: meaning
        for status in _CAUSES
        if status.word in reasons
        for qualifier, meaning in [("", status.alone), *status.beside.items()]
        if meaning
    }


STATUS_MAP = StatusMap(
    Status("ok", "pass", words.NO_VERDICT,
           words.EXIT_ZERO | {"a reason for trouble": CONTRADICTORY}),
    Status("failed", "fail", None, _reasons(
        "failed", "ran", "ok=false", *words.REJECTED, "error", "out_of_memory", *_UNSUPPORTED,
        "timeout", *words.BAD_INPUT,
    )),
    Status("skipped", "skip", None, _reasons(
        *_UNSUPPORTED, *words.ABSENT[:-1], *words.BAD_INPUT, "no_file", "detected"
    )),
    Status("missing", "skip", None, _reasons(words.NOT_FOUND, "jar_not_found", *words.BAD_INPUT)),
    Status("unknown", "skip", one_of(), _reasons("timeout")),
    Status("overall status", "pass", None, {"at odds with the results": CONTRADICTORY}),
)  # fmt: skip


class _FormalSummary(JsonObject, frozen=True):
    results: Any
    status: str | None = None
    ok: bool | None = None


def read(source: Source) -> Iterator[Record]:
    statuses: Counter[str] = Counter()

    def result(entry: FormalResult, locator: str) -> Iterator[Record]:
        statuses[entry.status] += 1
        if entry.reason and entry.reason.startswith("{"):
            bare = replace(entry, reason=None)
            yield carried_record(source, entry.reason, bare, result_of, entry.name, locator)
        else:
            yield _legacy_record(source, entry, locator)

    report = JsonReport(source, "results")
    require_version(report, "formal-summary/v1", "formal-summary/v2")
    summary = report.part(report.root, _FormalSummary)
    report.name_revision(at(report.root, "metadata", "gitCommit"))
    yield from report.entries(summary.results, "/results", FormalResult, result)
    report.require_whole()
    stated, derived = summary.status, overall(statuses)
    says_ok = {stated and stated == "ok", summary.ok} - {None}
    if says_ok - {derived == "ok"} or stated == "failed" != derived:
        meaning = STATUS_MAP.meaning("overall status", "at odds with the results")
        message = f"status is {stated} and ok is {summary.ok}, but the results make it {derived}"
        yield source.run_record(meaning, message, stated)


def _legacy_record(source: Source, entry: FormalResult, locator: str) -> Record:
    name, word, reason = entry.name, entry.status, entry.reason
    qualifiers = words.qualifiers_of(name, entry.code, entry.duration_ms)
    if word != "ok":
        cause = reason or word
        qualifiers = [*(f"{cause}, {qualifier}" for qualifier in qualifiers), cause]
    elif entry.code:
        qualifiers = ["a code other than 0"]
    elif reason != "ran" and any(reason == status.word for status in _CAUSES):
        qualifiers = ["a reason for trouble"]
    meaning = STATUS_MAP.meaning(word, *qualifiers)
    facts = words.believed(source, name, name, meaning, entry.code, entry.duration_ms)
    return source.record(name, meaning, word, locator, message=reason, **facts)


FORMAT = Format(
    "formal-summary",
    "a formal summary",
    "model-check",
    read,
    STATUS_MAP.words,
    writer=Writer(write, LOSSES),
)
