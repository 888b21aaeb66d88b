"""Loop summaries. Their runner executes nothing: it copies each status from its input."""

from collections.abc import Iterator
from typing import Any

from execmatrix.contract.classification import INCOMPLETE, NO_CHECKS, PASSED, one_of
from execmatrix.contract.records import Record
from execmatrix.formats.ae_framework.shared import require_version
from execmatrix.formats.base.json_report import JsonObject, JsonReport
from execmatrix.formats.base.source import Format, Source
from execmatrix.formats.base.status_map import Status, StatusMap

STEPS = StatusMap(
    Status("pass", "pass", PASSED),
    Status("fail", "fail", one_of("fail", "tool-error", "timeout"), {
        "expectedStatus fail": one_of("fail", "tool-error", "timeout", reason="expected-failure"),
    }),
    Status("warn", "pass", one_of("pass", "fail")),
    Status("not-run", "skip", one_of("skip", "unsupported", "invocation-error")),
)  # fmt: skip
# `success` only says that the steps went as expected, so it adds nothing to them.
_STOPS = ("blocked", "max-iterations", "validation-failed", "unsafe-action", "human-required")
RESULTS = StatusMap(*(Status(word, "fail", INCOMPLETE) for word in _STOPS))


class _Validation(JsonObject, frozen=True):
    actual_status: str
    expected_status: str | None = None


class _Iteration(JsonObject, frozen=True):
    id: str
    validation: _Validation


class _LoopSummary(JsonObject, frozen=True):
    iterations: Any
    result: str = ""


def read(source: Source) -> Iterator[Record]:
    def step(entry: _Iteration, locator: str) -> Iterator[Record]:
        word, expected = entry.validation.actual_status, entry.validation.expected_status
        meaning = STEPS.meaning(word, f"expectedStatus {expected}")
        yield source.record(entry.id, meaning, word, locator, artifact_status="synthetic")

    report = JsonReport(source, "iterations")
    require_version(report, "loop-run-summary/v1")
    summary = report.part(report.root, _LoopSummary)
    yield from report.entries(summary.iterations, "/iterations", _Iteration, step)
    report.require_whole()
    if not summary.iterations:
        yield source.run_record(NO_CHECKS, "the loop has no step", artifact_status="synthetic")
    if (word := summary.result) != "success":
        message = f"the loop ended as {word or 'nothing that it names'}"
        yield source.run_record(
            RESULTS.meaning(word), message, word or None, artifact_status="synthetic"
        )


FORMAT = Format("loop-summary", "a loop summary", "other", read, STEPS.words + RESULTS.words)
