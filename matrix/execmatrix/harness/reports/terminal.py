"""The report on a terminal."""

from collections.abc import Iterator

from tabulate import tabulate

from execmatrix.contract.vocabulary import OUTCOMES
from execmatrix.harness.reports.grids import OutcomeGrid, grids
from execmatrix.harness.reports.tables import (
    FailedCase,
    broken_rules,
    by_cause,
    conclusion,
    failed_cases,
    first_of,
    missed_conversions,
    tables,
    unsupported_cases,
    varied,
)
from execmatrix.harness.results import Report
from execmatrix.support.text import plural, printable, shorten

_TROUBLES_SHOWN = 10
_FINDINGS_SHOWN = 3
_STDERR_LINES_SHOWN = 8
_FILE_LINES_SHOWN = 60


def render(report: Report) -> str:
    blocks = list(_failures(report))
    for title, headers, rows in (*tables(report), broken_rules(report)):
        if cells := [[printable(shorten(cell, 60)) for cell in row] for row in rows]:
            blocks.append(f"{title}\n{tabulate(cells, headers, disable_numparse=True)}")
    if shown := grids(report):
        blocks.append(_side_by_side(shown))
    for title, lines in (
        ("Missed conversions", first_of(missed_conversions(report), _TROUBLES_SHOWN)),
        ("Unsupported cases", unsupported_cases(report)),
    ):
        if lines:
            blocks.append("\n  ".join([title, *map(printable, lines)]))
    blocks.append("\n".join(map(printable, conclusion(report))))
    return "\n\n".join(blocks)


def _failures(report: Report) -> Iterator[str]:
    new = [trouble for trouble in failed_cases(report) if not trouble.result.known_failure]
    groups = by_cause(new)
    for cause, shown in by_cause(varied(new)[:_TROUBLES_SHOWN]).items():
        yield printable(f"== {cause}: {plural(len(groups[cause]), 'case')} ==")
        yield from (describe(trouble, len(new) == 1) for trouble in shown)
    if len(new) > _TROUBLES_SHOWN:
        yield f"... and {plural(len(new) - _TROUBLES_SHOWN, 'more case')}; report.html has all"


def _side_by_side(shown: list[OutcomeGrid]) -> str:
    """The columns have the rows' numbers, since their names would not fit."""
    names = [f"{number} {outcome}" for number, outcome in enumerate(OUTCOMES, 1)]
    panels = [["", "", "true \\ reported", *names], *map(_panel, shown)]
    widths = [max(map(len, panel)) for panel in panels]
    lines = (" | ".join(map(str.ljust, line, widths)) for line in zip(*panels, strict=True))
    return "\n".join(line.rstrip() for line in lines)


def _panel(grid: OutcomeGrid) -> list[str]:
    rows = [[str(number) for number in range(1, len(OUTCOMES) + 1)]]
    rows += ([cell.text for cell in row] for row in grid.rows.values())
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    return [grid.title, grid.summary, *(" ".join(map(str.rjust, row, widths)) for row in rows)]


def describe(trouble: FailedCase, with_files: bool = True) -> str:
    return "\n".join(map(printable, _lines(trouble, with_files)))


def _lines(trouble: FailedCase, with_files: bool) -> Iterator[str]:
    result = trouble.result
    yield f"{result.outcome.upper()} {result.id} ({shorten(trouble.participant, 60)})"
    if not result.findings:
        yield f"  {result.reason}: {result.message}"
    else:
        yield f"  {' '.join(result.description.split())}"
    for finding in result.findings[:_FINDINGS_SHOWN]:
        yield f"  {shorten(finding.about, 200)} [{finding.rule}]"
        yield f"    expected: {shorten(finding.expected, 300)}"
        yield f"    got:      {shorten(finding.got, 300)}"
    yield from (f"  {hint}" for hint in trouble.hints[:1])
    for name, text in result.files.items() if with_files else ():
        yield f"  file: {name}"
        lines = text.splitlines()
        shown = [*lines[:_FILE_LINES_SHOWN], *["..."] * (len(lines) > _FILE_LINES_SHOWN)]
        yield from (f"    {shorten(line, 1500)}" for line in shown)
    if lines := result.stderr.strip().splitlines()[-_STDERR_LINES_SHOWN:]:
        yield "  the end of its standard error:"
        yield from (f"    {line[-300:]}" for line in lines)
    yield f"  replay: {result.replay}"
