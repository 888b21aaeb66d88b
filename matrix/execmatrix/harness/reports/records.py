"""The harness's own results as records, so that they can be gated like any others."""

from collections.abc import Iterator

from execmatrix.contract.meaning import Meaning, exactly, one_of
from execmatrix.contract.records import Record, Subject, Tool
from execmatrix.contract.sequence import as_sequence
from execmatrix.contract.vocabulary import ReasonCode
from execmatrix.harness.results import Report
from execmatrix.version import VERSION

_HARNESS = Tool("execmatrix", VERSION, None)
_NOTHING_EXAMINED = "no case applies to what it offers"
_PARTIAL = "only some cases were selected; run them all, or join shards with `report merge`"


def as_records(report: Report) -> Iterator[Record]:
    return as_sequence(
        _meaning(reason).record(
            "", Subject(name, "conformance", None), message, required=required, tool=_HARNESS
        )
        for name, reason, message, required in _results(report)
    )


def _meaning(reason: ReasonCode) -> Meaning:
    if reason == "incomplete":
        return one_of(reason=reason)
    return exactly(reason, "planned" if reason == "capability-unavailable" else None)


def _results(report: Report) -> Iterator[tuple[str, ReasonCode, str | None, bool]]:
    for participant, result in report.named_results:
        yield f"{participant}::{result.id}", result.reason, result.message, result.applies
    for run in report.runs:
        for problem in run.problems:
            yield run.name, "check-failed", problem, True
        if not run.whole:
            yield run.name, "incomplete", _PARTIAL, True
        is_excused = run.name in report.absent and len(report.absent) < len(report.runs)
        if not is_excused and not any(result.applies for result in run.results):
            yield run.name, "no-checks", _NOTHING_EXAMINED, True
    if report.left_out:
        yield "matrix", "incomplete", f"these rows were not run: {', '.join(report.left_out)}", True
