"""The report as Markdown, small enough for a pull request comment."""

from collections.abc import Iterator

from tabulate import tabulate

from execmatrix.contract.rules.catalog import RULES
from execmatrix.contract.vocabulary import OUTCOMES
from execmatrix.harness.reports.grids import grids
from execmatrix.harness.reports.tables import (
    broken_rules,
    by_cause,
    conclusion,
    failed_cases,
    first_of,
    headline,
    missed_conversions,
    tables,
    unsupported_cases,
    varied,
)
from execmatrix.harness.results import Report
from execmatrix.support.markup import markdown_text
from execmatrix.support.text import plural, shorten

_TROUBLES_SHOWN = 30
_NOTES_SHOWN = 20


def render(report: Report) -> str:
    return "\n\n".join(_blocks(report)) + "\n"


def _blocks(report: Report) -> Iterator[str]:
    yield f"# Conformance: {headline(report).lower()}"
    yield _list(conclusion(report)[-_NOTES_SHOWN:])
    if (broken := broken_rules(report)).rows:
        yield f"## {broken.title}"
        yield _table(broken.headers, broken.rows)
    yield from _failures(report)
    for grid in grids(report):
        yield f"## {grid.title}: {grid.summary}"
        yield markdown_text(grid.legend)
        rows = [[was, *(cell.text for cell in row)] for was, row in grid.rows.items()]
        yield _table(["true (rows), reported (columns)", *OUTCOMES], rows)
    for title, lines in (
        ("Missed conversions", missed_conversions(report)),
        ("Unsupported cases", unsupported_cases(report)),
    ):
        if lines:
            yield f"## {title}"
            yield _list(first_of(lines, _NOTES_SHOWN))
    for table in tables(report):
        yield f"## {table.title}"
        yield _table(table.headers, table.rows)


def _failures(report: Report) -> Iterator[str]:
    found = failed_cases(report)
    shown, groups = varied(found)[:_TROUBLES_SHOWN], by_cause(found)
    if shown:
        yield f"## Cases that did not pass ({len(shown)} of {len(found):,})"
    for cause, cases in by_cause(shown).items():
        yield f"### {markdown_text(cause)}: {plural(len(groups[cause]), 'case')}"
        if cause in RULES:
            yield markdown_text(f"{RULES[cause].sentence} {RULES[cause].hint}")
        rows = [[name, r.id, r.outcome, r.message or "", r.replay or ""] for name, r in cases]
        yield _table(["participant", "case", "outcome", "what is wrong", "replay"], rows)


def _list(lines: list[str]) -> str:
    return "\n".join(f"- {markdown_text(shorten(line, 600))}" for line in lines)


def _table(headers: list[str], rows: list[list[str]]) -> str:
    cells = [[markdown_text(shorten(text, 250)) for text in row] for row in rows]
    return tabulate(cells, headers, tablefmt="github", disable_numparse=True)
