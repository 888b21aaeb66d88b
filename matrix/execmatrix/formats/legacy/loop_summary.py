"""Loop summaries. Their runner executes nothing: it copies each status from its input."""

from collections.abc import Iterator
from typing import Any

from execmatrix.contract.meaning import INCOMPLETE, NO_CHECKS, PASSED, one_of
from execmatrix.contract.records import Record
from execmatrix.formats.glossary import Glossary, Term
from execmatrix.formats.json_report import JsonReport, Shape
from execmatrix.formats.legacy.versions import require_version
from execmatrix.formats.source import Format, Source

STEPS = Glossary(
    Term("pass", "pass", PASSED),
    Term("fail", "fail", one_of("fail", "tool-error", "timeout"), {
        "expectedStatus fail": one_of("fail", "tool-error", "timeout", reason="expected-failure"),
    }),
    Term("warn", "pass", one_of("pass", "fail")),
    Term("not-run", "skip", one_of("skip", "unsupported", "invocation-error")),
)  # fmt: skip
# `success` only says that the steps went as expected, so it adds nothing to them.
_STOPS = ("blocked", "max-iterations", "validation-failed", "unsafe-action", "human-required")
RESULTS = Glossary(*(Term(word, "fail", INCOMPLETE) for word in _STOPS))


class _Validation(Shape, frozen=True):
    actual_status: str
    expected_status: str | None = None


class _Iteration(Shape, frozen=True):
    id: str
    validation: _Validation


class _Summary(Shape, frozen=True):
    iterations: Any
    result: str = ""


def read(source: Source) -> Iterator[Record]:
    def step(entry: _Iteration, locator: str) -> Iterator[Record]:
        word, expected = entry.validation.actual_status, entry.validation.expected_status
        meaning = STEPS.meaning(word, f"expectedStatus {expected}")
        yield source.record(entry.id, meaning, word, locator, artifact_status="synthetic")

    report = JsonReport(source, "iterations")
    require_version(report, "loop-run-summary/v1")
    summary = report.part(report.root, _Summary)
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
