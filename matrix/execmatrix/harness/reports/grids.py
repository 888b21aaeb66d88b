"""The two grids of outcome by outcome: conversions planted, and records passed through."""

from collections import Counter
from typing import Literal, NamedTuple

from execmatrix.contract.vocabulary import OUTCOMES
from execmatrix.harness.results import Report
from execmatrix.support.text import plural

CONVERSIONS = len(OUTCOMES) * (len(OUTCOMES) - 1)


class GridCell(NamedTuple):
    """One cell. The text of a bad one ends in `!`, so that no reader depends on colour."""

    text: str = "."
    state: Literal["empty", "good", "bad"] = "empty"


class OutcomeGrid(NamedTuple):
    """A row for each true outcome, with a cell for each reported one."""

    id: str
    title: str
    summary: str
    legend: str
    rows: dict[str, list[GridCell]]

    @property
    def is_bad(self) -> bool:
        return any(cell.state == "bad" for row in self.rows.values() for cell in row)


def grids(report: Report) -> list[OutcomeGrid]:
    """Only those for which this run has something to show."""
    return [grid for grid in (_planted(report), _passed_through(report)) if grid]


def _planted(report: Report) -> OutcomeGrid | None:
    conversions = report.conversions
    if not conversions:
        return None
    planted = Counter((each.was, each.now) for each in conversions)
    missed = Counter((each.was, each.now) for each in conversions if not each.detected)

    def cell(pair: tuple[str, str]) -> GridCell:
        if missed[pair]:
            return GridCell(f"{planted[pair] - missed[pair]}/{planted[pair]}!", "bad")
        return GridCell(str(planted[pair]), "good") if planted[pair] else GridCell()

    summary = f"{len(planted) - len(missed)} of {CONVERSIONS} conversions detected"
    summary += f", {len(missed)} MISSED" * bool(missed)
    summary += f", {CONVERSIONS - len(planted)} not planted" * (len(planted) < CONVERSIONS)
    detectors = ", ".join(dict.fromkeys(each.detector for each in conversions))
    return OutcomeGrid(
        "planted",
        "Planted and detected",
        summary,
        f"A cell counts the times that its conversion was detected, by {detectors}.",
        {was: [cell((was, now)) for now in OUTCOMES] for was in OUTCOMES},
    )


def _passed_through(report: Report) -> OutcomeGrid | None:
    pairs = Counter(pair for _, result in report.named_results for pair in result.outcome_pairs)
    if not pairs:
        return None

    def cell(was: str, now: str) -> GridCell:
        if not (count := pairs[was, now]):
            return GridCell()
        return GridCell(f"{count:,}", "good") if was == now else GridCell(f"{count:,}!", "bad")

    changed = sum(count for (was, now), count in pairs.items() if was != now)
    summary = f"{changed:,} CONVERTED" if changed else "none converted"
    return OutcomeGrid(
        "passed-through",
        "Passed through",
        f"{plural(pairs.total(), 'record')}, {summary}",
        "Anything off the diagonal is a participant's conversion.",
        {was: [cell(was, now) for now in OUTCOMES] for was in OUTCOMES},
    )
