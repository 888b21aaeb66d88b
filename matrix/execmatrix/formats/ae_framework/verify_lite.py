"""Verify-lite summaries: the exit codes of a script's steps, in five words."""

from collections.abc import Iterator
from typing import Any

from execmatrix.contract.classification import EXIT_ZERO_MEANS_PASS, INCOMPLETE, exactly, one_of
from execmatrix.contract.records import Record
from execmatrix.formats.base.json_report import JsonObject, JsonReport, at
from execmatrix.formats.base.source import Format, Source
from execmatrix.formats.base.status_map import Status, StatusMap

_AFTER_FAILURE = "skipped-after-validation-failure"

STATUS_MAP = StatusMap(
    Status("success", "pass", exactly("check-passed", assumptions=(EXIT_ZERO_MEANS_PASS,)), {
        # A report left from an earlier run earns it too, and so does a timeout.
        "mutationQuick": one_of("pass", "skip", "timeout"),
        # So does a run in which every rule was skipped.
        "conformanceReport": one_of("pass", "skip"),
        # It only says that the matrix parsed.
        "the traceability block": one_of("pass", "fail", reason="inconclusive"),
    }),
    Status("failure", "fail", one_of("fail", "tool-error", "invocation-error"), {
        "the traceability block": exactly("malformed-output"),
    }),
    Status("skipped", "skip", exactly("disabled"), {_AFTER_FAILURE: exactly("not-reached")}),
    Status("pending", "skip", INCOMPLETE),
    Status("unknown", "skip", INCOMPLETE),
)  # fmt: skip


class _Step(JsonObject, frozen=True):
    status: str
    notes: str | None = None
    retried: bool | None = None


class _VerifyLiteSummary(JsonObject, frozen=True):
    steps: dict[str, Any]
    traceability: Any = None


def read(source: Source) -> Iterator[Record]:
    def step(name: str, entry: _Step, locator: str) -> Iterator[Record]:
        unreached = _AFTER_FAILURE if (entry.notes or "").startswith(_AFTER_FAILURE) else None
        place = "the traceability block" if locator == "/traceability" else name
        facts: dict[str, Any] = {}
        if entry.retried:
            yield source.record(
                name, STATUS_MAP.meaning("failure"), None, locator,
                message="the step was tried again after this attempt", configuration={"attempt": 1},
            )  # fmt: skip
            facts["configuration"] = {"attempt": 2}
        meaning = STATUS_MAP.meaning(entry.status, unreached, place)
        yield source.record(name, meaning, entry.status, locator, None, entry.notes, **facts)

    report = JsonReport(source)
    summary = report.part(report.root, _VerifyLiteSummary)
    report.name_revision(at(report.root, "metadata", "gitCommit"))
    yield from report.members(summary.steps, "/steps", _Step, step)
    report.require_whole()
    if summary.traceability is not None:
        yield from report.members({"traceability": summary.traceability}, "", _Step, step)


FORMAT = Format("verify-lite", "a verify-lite summary", "other", read, STATUS_MAP.words)
