"""The report as Markdown, small enough for a pull request comment."""

from collections.abc import Iterator

from tabulate import tabulate

from execmatrix.harness.reports.tables import (
    ReportTable,
    conclusion,
    failed_cases,
    headline,
    tables,
)
from execmatrix.harness.results import Report
from execmatrix.support.markup import markdown_text
from execmatrix.support.text import shorten

_TROUBLES_SHOWN = 30
_NOTES_SHOWN = 20


def render(report: Report) -> str:
    return "\n\n".join(_blocks(report)) + "\n"


def _blocks(report: Report) -> Iterator[str]:
    yield f"# Conformance: {headline(report).lower()}"
    yield "\n".join(f"- {_cell(line)}" for line in conclusion(report)[-_NOTES_SHOWN:])
    found = failed_cases(report)
    rows = [
        [name, result.id, result.outcome, result.message or "", result.replay or ""]
        for name, result in found[:_TROUBLES_SHOWN]
    ]
    title = f"Cases that did not pass ({len(rows)} of {len(found)})"
    failures = ReportTable(
        title, ["participant", "case", "outcome", "what is wrong", "replay"], rows
    )
    for table in [failures] * bool(rows) + tables(report):
        yield f"## {table.title}"
        cells = [list(map(_cell, row)) for row in table.rows]
        yield tabulate(cells, table.headers, tablefmt="github", disable_numparse=True)


def _cell(text: str) -> str:
    return markdown_text(shorten(text, 250))
