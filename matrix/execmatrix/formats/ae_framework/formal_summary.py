"""Formal summaries, read and written: a status and a reason for each runner."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, BinaryIO

import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from execmatrix.contract.classification import CONTRADICTORY, Classification, exactly, one_of
from execmatrix.contract.records import Record
from execmatrix.formats.ae_framework import shared as words
from execmatrix.formats.ae_framework.evidence import (
    CONFLICT,
    EXECUTED,
    SUMMARY_PRODUCER,
    ExecutionEvidence,
    evidence_of,
    has_version,
)
from execmatrix.formats.ae_framework.shared import KINDS, require_version
from execmatrix.formats.base.carry import carried_record, pack, write_items
from execmatrix.formats.base.json_report import InvalidEntry, JsonObject, JsonReport, at, shaped
from execmatrix.formats.base.source import Format, Source, Writer
from execmatrix.formats.base.status_map import Status, StatusMap

VERSIONS = ("formal-summary/v1", "formal-summary/v2")
_WORST_FIRST = ("failed", "tool-error", "timeout")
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
    artifact_status: str | UnsetType = UNSET
    execution_evidence: Any = UNSET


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


def evidenced_result_of(record: Record, reason: str | None = None) -> FormalResult:
    """The entry in the vocabulary that has `timeout` and `tool-error`, and demands evidence."""
    result = result_of(record, reason)
    status = record.outcome if record.outcome in ("timeout", "tool-error") else result.status
    if status == "ok" and not (record.exit_code == 0 and has_version(record)):
        status = "unknown"
    if status not in EXECUTED:
        return replace(result, status=status, artifact_status="not-executed")
    stated = evidence_of(record, status)
    return replace(
        result, status=status, artifact_status="execution-report", execution_evidence=stated
    )


def overall(statuses: Collection[str]) -> str:
    """The status of a summary whose results have these distinct statuses."""
    for worst in _WORST_FIRST:
        if worst in statuses:
            return worst
    return next(iter(statuses)) if len(statuses) == 1 else "unknown"


def write(records: Iterable[Record], stream: BinaryIO, with_evidence: bool = False) -> None:
    statuses: Counter[str] = Counter()
    revisions: set[str | None] = set()

    def counted(record: Record) -> FormalResult:
        result = (evidenced_result_of if with_evidence else result_of)(record, pack(record))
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
    if with_evidence:
        rest |= {"artifactStatus": "execution-report", "producer": SUMMARY_PRODUCER}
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
_TROUBLE = {"tool-error", *(status.word for status in _CAUSES)}
_UNSUPPORTED = ("unsupported", "run_cmd_unsupported")

# A runner's own output has a status and no reason.
_BARE = "evidence, and no reason"
_WITHOUT_REASON = {
    "skipped": {_BARE: one_of("skip", "unsupported", "invocation-error")},
    "missing": {_BARE: exactly("input-missing")},
}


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
    Status("timeout", "skip", exactly("deadline-exceeded"), _reasons("timeout")),
    Status("tool-error", "fail", exactly("process-error")),
    Status("skipped", "skip", None, _WITHOUT_REASON["skipped"] | _reasons(
        *_UNSUPPORTED, *words.ABSENT[:-1], *words.BAD_INPUT, "no_file", "detected"
    )),
    Status("missing", "skip", None, _WITHOUT_REASON["missing"] | _reasons(
        words.NOT_FOUND, "jar_not_found", *words.BAD_INPUT
    )),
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
            entry_of = result_of if entry.artifact_status is UNSET else evidenced_result_of
            yield carried_record(source, entry.reason, bare, entry_of, entry.name, locator)
            return
        stated = entry.execution_evidence
        stated = None if stated in (UNSET, None) else shaped(stated, ExecutionEvidence)
        if isinstance(stated, InvalidEntry):
            yield report.invalid_entry(stated, locator, entry.name)
        else:
            yield result_record(source, entry, stated, locator, entry.name)

    report = JsonReport(source, "results")
    require_version(report, *VERSIONS)
    summary = report.part(report.root, _FormalSummary)
    report.name_revision(at(report.root, "metadata", "gitCommit"))
    yield from report.entries(summary.results, "/results", FormalResult, result)
    report.require_whole()
    stated, derived = summary.status, overall(statuses)
    says_ok = {stated and stated == "ok", summary.ok} - {None}
    if says_ok - {derived == "ok"} or (stated in _WORST_FIRST and stated != derived):
        meaning = STATUS_MAP.meaning("overall status", "at odds with the results")
        message = f"status is {stated} and ok is {summary.ok}, but the results make it {derived}"
        yield source.run_record(meaning, message, stated)


def result_record(
    source: Source, entry: FormalResult, stated: ExecutionEvidence | None, locator: str, name: str
) -> Record:
    """The record of a runner's result, with or without evidence. The entry names the runner."""
    meaning = _meaning(entry, stated, source.options.expect_answer)
    facts = words.believed(source, entry.name, name, meaning, entry.code, entry.duration_ms)
    if stated:
        facts["tool"] = stated.named_tool
        facts["limitations"] += stated.limitations
    return source.record(name, meaning, entry.status, locator, message=entry.reason, **facts)


def _meaning(
    entry: FormalResult, stated: ExecutionEvidence | None, expect_answer: str | None
) -> Classification:
    word, reason = entry.status, entry.reason
    qualifiers = words.qualifiers_of(entry.name, entry.code, entry.duration_ms)
    if word != "ok":
        cause = reason or word
        qualifiers = [*(f"{cause}, {qualifier}" for qualifier in qualifiers), cause]
        qualifiers += [_BARE] if stated and not reason else []
    elif entry.code:
        return STATUS_MAP.meaning(word, "a code other than 0")
    elif reason != "ran" and reason in _TROUBLE:
        return STATUS_MAP.meaning(word, "a reason for trouble")
    if word in EXECUTED and entry.artifact_status == "not-executed":
        return CONFLICT
    if word in EXECUTED and stated:
        if stated.result.status != word:
            return CONFLICT
        if verdict := stated.verdict(expect_answer):
            return verdict
    return STATUS_MAP.meaning(word, *qualifiers)


FORMAT = Format(
    "formal-summary",
    "a formal summary",
    "model-check",
    read,
    STATUS_MAP.words,
    writer=Writer(write, LOSSES),
)
