"""Comparing the output of one audited call with its input."""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from execfixtures.records import outcome_of, value_at
from execfixtures.reports.report import DAMAGE, SampleReport
from execmatrix.contract.records import as_json
from execmatrix.contract.spelling import parse_time
from execmatrix.formats.adapt import read_report
from execmatrix.formats.base.source import AdaptOptions
from execmatrix.harness.audit.calls import Call
from execmatrix.harness.audit.results import (
    EXIT_CODE,
    NEEDS_DURATION,
    Fate,
    FaultKind,
    fate_of,
    is_trouble,
    shows_trouble,
)
from execmatrix.harness.judges.adapter import allowed, match_records, shown
from execmatrix.protocol.messages import Json
from execmatrix.support.errors import InputError

GONE, UNREADABLE = "gone", "unreadable"
_BECAME = {GONE: "is gone", UNREADABLE: "got exit 0, but no readable report"}
_FACTS = ("durationMs", "startedAt", "completedAt", "exitCode", "signal")
# Formats differ in how finely they write time; go test has hundredths of a second.
_TIME_TOLERANCE_MS = 10


@dataclass
class Judgement:
    """The outcome changes and faults of one call.

    `answered` is false if the command left no report to judge, or refused a damaged one.
    """

    answered: bool = True
    moves: list[tuple[str, str, Fate]] = field(default_factory=list)
    faults: dict[FaultKind, str] = field(default_factory=dict)

    def move(self, true: str, got: str, fate: Fate) -> None:
        self.moves.append((true, got, fate))
        if fate == "converted":
            self.faults.setdefault("converted", f"{true} {_BECAME.get(got, f'came out as {got}')}")


def judge(report: SampleReport, call: Call, target: str) -> Judgement:
    if target == EXIT_CODE:
        return _judge_gate(report, call.exit_code == 0)
    records = _read(call.output, target, report)
    if call.exit_code != 0 and (records is None or report.is_damaged):
        return Judgement(answered=False)
    if records is None:
        # The next reader refuses it, which is all that a damaged or unclear input deserves.
        judgement, true = Judgement(answered=False), _worst(report)["outcome"]
        fate: Fate = "preserved" if report.is_damaged else "lost"
        judgement.move(true, UNREADABLE, fate if true == "unresolved" else "converted")
        return judgement
    return _judge_report(report, records, call.exit_code == 0, target)


def _judge_report(
    report: SampleReport, records: list[Json], exited_zero: bool, target: str
) -> Judgement:
    judgement = Judgement()
    looks_green = exited_zero and not any(map(shows_trouble, records))
    if looks_green and _is_bad(report, records):
        judgement.faults["green"] = f"{_described(report)} came out with no failure and exit 0"
    # A group's own record is optional, and then free to stand in for the subtests that it sums up.
    expectations = [
        expectation
        for expectation in report.records
        if not expectation["mayBeAbsent"] or (report.is_damaged and expectation["name"])
    ]
    matches = match_records(expectations, records, _distance)
    for expectation, record in matches.pairs:
        fate = fate_of(expectation, record, report.dialect.format, target)
        judgement.move(expectation["outcome"], outcome_of(record), fate)
        if fact := next(_invented(expectation, record, report, target), None):
            judgement.faults.setdefault("invented", fact)
    for expectation in matches.missing:
        # A sign about the whole run has no entry of its own, and need only show somehow.
        excused = expectation["name"] is None and not (looks_green and is_trouble(expectation))
        judgement.move(expectation["outcome"], GONE, "lost" if excused else "converted")
    added = next(filter(shows_trouble, matches.extra), None)
    if added and not judgement.faults and not any(map(is_trouble, report.records)):
        judgement.faults["invented"] = f"a run without trouble gained {outcome_of(added)}"
    return judgement


def _described(report: SampleReport) -> str:
    worst = _worst(report)
    if report.is_damaged:
        return "a cut-off report" if report.text else "an empty file"
    reason = allowed(worst, "reason.code")[0]
    return f"a run with {worst['outcome']} ({reason})" + (
        "" if _has_pass(report) else " and no real pass"
    )


def _judge_gate(report: SampleReport, opened: bool) -> Judgement:
    """An exit code has one bit. Whether a skip beside a pass blocks is the gate's own choice."""
    judgement, true = Judgement(), _worst(report)["outcome"]
    got = "exit 0" if opened else "not 0"
    if opened and (any(map(is_trouble, report.records)) or not _has_pass(report)):
        judgement.moves.append((true, got, "converted"))
        judgement.faults["green"] = f"{_described(report)} got exit 0"
    elif true == "pass" and all(map(_is_real, report.records)):
        judgement.move(true, got, "preserved" if opened else "converted")
    else:
        judgement.move(true, got, "lost")
    return judgement


def _read(output: bytes, target: str, report: SampleReport) -> list[Json] | None:
    options = AdaptOptions(target, expect_answer=report.dialect.expect_answer)
    try:
        return list(map(as_json, read_report(io.BytesIO(output), "output", options))) or None
    except InputError:
        return None


def _is_bad(report: SampleReport, records: list[Json]) -> bool:
    only_passes = all((outcome_of(r), r["artifactStatus"]) == ("pass", "real") for r in records)
    return any(map(is_trouble, report.records)) or (only_passes and not _has_pass(report))


def _is_real(expectation: Json) -> bool:
    return "real" in allowed(expectation, "artifactStatus", "real")


def _has_pass(report: SampleReport) -> bool:
    return any(
        expectation["outcome"] == "pass" and _is_real(expectation) for expectation in report.records
    )


def _worst(report: SampleReport) -> Json:
    def badness(expectation: Json) -> tuple[bool, ...]:
        return (
            expectation["about"] == DAMAGE,
            is_trouble(expectation),
            expectation["outcome"] != "pass",
        )

    return max(report.records, key=badness)


def _distance(expectation: Json, record: Json) -> int:
    """A tool that renames or reorders checks gets the reading that is kindest to it."""
    same_colour = is_trouble(expectation) == shows_trouble(record)
    same_outcome = expectation["outcome"] == outcome_of(record)
    same_duration = _agrees("durationMs", record["durationMs"], allowed(expectation, "durationMs"))
    return 4 * (not same_colour) + 2 * (not same_outcome) + (not same_duration)


def _invented(expectation: Json, record: Json, report: SampleReport, target: str) -> Iterator[str]:
    for path in _FACTS:
        got, stated = value_at(record, path), allowed(expectation, path)
        forced = path == "durationMs" and got == 0 and target in NEEDS_DURATION and None in stated
        elsewhere = report.durations if path == "durationMs" else []
        if not forced and not _agrees(path, got, [*stated, *elsewhere]):
            said = "none" if stated[0] is None else shown(stated[0])
            yield f"{path} is {shown(got)}, where the input states {said}"


def _agrees(path: str, got: object, stated: list[object]) -> bool:
    if got is None or got in stated:
        return True
    if path in ("exitCode", "signal"):
        return False
    values = (_milliseconds(value) for value in stated if value is not None)
    return any(
        math.isclose(_milliseconds(got), ms, abs_tol=_TIME_TOLERANCE_MS, rel_tol=0) for ms in values
    )


def _milliseconds(value: object) -> float:
    return value if isinstance(value, int | float) else parse_time(str(value)).timestamp() * 1000
