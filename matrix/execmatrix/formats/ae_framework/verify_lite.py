"""Verify-lite summaries: the exit codes of a script's steps, in five words."""

from collections.abc import Iterator
from typing import Any

from execmatrix.contract.classification import (
    CONTRADICTORY,
    EXIT_ZERO_MEANS_PASS,
    INCOMPLETE,
    exactly,
    one_of,
)
from execmatrix.contract.records import Record
from execmatrix.formats.ae_framework.shared import require_version
from execmatrix.formats.base.json_report import JsonObject, JsonReport, at, text
from execmatrix.formats.base.source import Format, Source
from execmatrix.formats.base.status_map import Status, StatusMap

_AFTER_FAILURE = "skipped-after-validation-failure"

_SUCCESS = exactly("check-passed", assumptions=(EXIT_ZERO_MEANS_PASS,))
_FAILURE = one_of("fail", "tool-error", "invocation-error")

STATUS_MAP = StatusMap(
    Status("success", "pass", _SUCCESS, {
        # A report left from an earlier run earns it too, and so does a timeout.
        "mutationQuick": one_of("pass", "skip", "timeout"),
        # So does a run in which every rule was skipped.
        "conformanceReport": one_of("pass", "skip"),
        # It only says that the matrix parsed.
        "the traceability block": one_of("pass", "fail", reason="inconclusive"),
    }),
    Status("failure", "fail", _FAILURE, {
        "the traceability block": exactly("malformed-output"),
    }),
    Status("skipped", "skip", exactly("disabled"), {_AFTER_FAILURE: exactly("not-reached")}),
    Status("pending", "skip", INCOMPLETE),
    Status("unknown", "skip", INCOMPLETE),
)  # fmt: skip
# The form that has `checks` and a `result` in place of steps.
CHECKS = StatusMap(
    Status("pass", "pass", _SUCCESS),
    Status("fail", "fail", _FAILURE),
    Status("result", "pass", None, {"at odds with the checks": CONTRADICTORY}),
)


class _NamedCheck(JsonObject, frozen=True):
    name: str
    status: str
    summary: Any = None


class _CheckList(JsonObject, frozen=True):
    result: str
    checks: Any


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
    if at(report.root, "steps") is None and at(report.root, "checks") is not None:
        yield from _checks(report)
        return
    summary = report.part(report.root, _VerifyLiteSummary)
    report.name_revision(at(report.root, "metadata", "gitCommit"))
    yield from report.members(summary.steps, "/steps", _Step, step)
    report.require_whole()
    if summary.traceability is not None:
        yield from report.members({"traceability": summary.traceability}, "", _Step, step)


def _checks(report: JsonReport) -> Iterator[Record]:
    source, statuses = report.source, set()

    def check(entry: _NamedCheck, locator: str) -> Iterator[Record]:
        statuses.add(entry.status)
        meaning = CHECKS.meaning(entry.status)
        yield source.record(entry.name, meaning, entry.status, locator, None, text(entry.summary))

    require_version(report, "verify-lite-run-summary/v1")
    summary = report.part(report.root, _CheckList)
    yield from report.entries(summary.checks, "/checks", _NamedCheck, check)
    report.require_whole()
    if statuses and (summary.result == "pass") != (statuses == {"pass"}):
        meaning = CHECKS.meaning("result", "at odds with the checks")
        message = f"the result is {summary.result}, which the checks do not bear out"
        yield source.run_record(meaning, message, summary.result)


FORMAT = Format(
    "verify-lite", "a verify-lite summary", "other", read, STATUS_MAP.words + CHECKS.words
)
