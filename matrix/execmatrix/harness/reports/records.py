"""The harness's own results as records, so that they can be gated like any others."""

import os
from collections.abc import Iterator

from execmatrix.contract.meaning import Meaning, exactly, one_of
from execmatrix.contract.records import Record, Subject, Tool
from execmatrix.contract.vocabulary import ReasonCode
from execmatrix.harness.results import Report
from execmatrix.version import VERSION

_HARNESS = Tool("execmatrix", VERSION, None)
_NOTHING_EXAMINED = "no case applies to what it offers"
_PARTIAL = "only some cases were selected; run them all, or join shards with `report merge`"


def as_records(report: Report) -> Iterator[Record]:
    execution = os.urandom(12).hex()
    for position, (name, reason, message, required) in enumerate(_results(report), 1):
        subject = Subject(name, "conformance", None)
        yield _meaning(reason).record(
            f"{execution}-{position}", subject, message, required=required, tool=_HARNESS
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
