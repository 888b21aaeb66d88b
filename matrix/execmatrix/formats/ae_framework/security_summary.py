"""Security findings, reviews and audits. None of them can show a pass."""

from collections.abc import Iterator
from typing import Any

from execmatrix.contract.classification import UNREADABLE, exactly, one_of
from execmatrix.contract.records import Record
from execmatrix.formats.ae_framework.shared import require_version
from execmatrix.formats.base.json_report import JsonObject, JsonReport, at, text
from execmatrix.formats.base.source import Format, Source
from execmatrix.formats.base.status_map import Status, StatusMap

_UNDECIDED = one_of("pass", "fail", reason="inconclusive")

FINDINGS = StatusMap(
    Status("confirmed", "fail", exactly("findings-reported")),
    Status("out-of-scope", "skip", exactly("declined")),
    Status("candidate", "skip", _UNDECIDED),
    Status("needs-human-review", "skip", _UNDECIDED),
    Status("waived", "pass", _UNDECIDED),
    # One keyword in a finding's title is enough to get it rejected.
    Status("rejected", "pass", _UNDECIDED),
)
# An audit starts out as `passed`, and an exception makes it `failed`.
AUDITS = StatusMap(
    Status("passed", "pass", None, {"an audit": one_of()}),
    Status("warning", "pass", None, {"an audit": one_of()}),
    Status("failed", "fail", None, {"an audit": one_of("fail", "tool-error", "invocation-error")}),
)


class _Provenance(JsonObject, frozen=True):
    origin: str | None = None


class _Finding(JsonObject, frozen=True):
    id: str
    status: str
    title: Any = None
    provenance: _Provenance = _Provenance()


class _Review(JsonObject, frozen=True):
    finding_id: str
    result: str
    provenance: _Provenance = _Provenance()


class _Audit(JsonObject, frozen=True):
    status: str


class _Audits(JsonObject, frozen=True):
    audits: dict[str, Any]


def read(source: Source) -> Iterator[Record]:
    def finding(entry: _Finding | _Review, locator: str) -> Iterator[Record]:
        if isinstance(entry, _Finding):
            name, word, title = entry.id, entry.status, text(entry.title)
        else:
            name, word, title = entry.finding_id, entry.result, None
        standing = "test-only" if entry.provenance.origin == "fixture" else "real"
        meaning = FINDINGS.meaning(word)
        yield source.record(name, meaning, word, locator, None, title, artifact_status=standing)

    def audit(name: str, entry: _Audit, locator: str) -> Iterator[Record]:
        yield source.record(name, AUDITS.meaning(entry.status, "an audit"), entry.status, locator)

    report = JsonReport(source, "findings", "reviews")
    if at(report.root, "audits") is not None:
        yield from report.members(
            report.part(report.root, _Audits).audits, "/audits", _Audit, audit
        )
        report.require_whole()
        return
    reviews = require_version(report, "security-finding/v1", "security-review/v1").count("review")
    key = "reviews" if reviews else "findings"
    entries = at(report.root, key)
    shape: type[_Finding | _Review] = _Review if reviews else _Finding
    yield from report.entries(entries, f"/{key}", shape, finding)
    report.require_whole()
    if not entries:
        yield source.run_record(UNREADABLE, f"the list of {key} is empty, which its schema forbids")


FORMAT = Format(
    "security-summary", "a security summary", "security", read, FINDINGS.words + AUDITS.words
)
