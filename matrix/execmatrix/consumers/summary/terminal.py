"""A summary as plain text."""

from collections.abc import Iterator

from execmatrix.consumers.claims.text import describe_claims
from execmatrix.consumers.listing import TROUBLE_FIRST, bullets, collapse_whitespace, one_line
from execmatrix.consumers.summary.model import Summary
from execmatrix.consumers.summary.outline import changes, gaps, reasons, verdict_notes, where
from execmatrix.consumers.summary.rows import SummaryRow

_MAX_ROWS = 40
_MAX_ITEMS = 10
_WIDTH = 400


def render(summary: Summary) -> str:
    return "\n".join(_lines(summary)) + "\n"


def _lines(summary: Summary) -> Iterator[str]:
    verdict = summary.verdict
    yield ": ".join(filter(None, [summary.title, ", ".join(reasons(verdict))]))
    yield summary.headline
    yield from (one_line(note, _WIDTH) for note in verdict_notes(verdict))
    changed = changes(verdict)
    if verdict.changes and not changed:
        yield "Nothing changed against the base."
    for each in *changed, *gaps(verdict):
        yield f"\n{each.title}: {each.total:,}"
        items = (_with_detail(*item) for item in each.items)
        yield from bullets(items, each.total, _MAX_ITEMS, width=_WIDTH)
    blocking = summary.listed(_MAX_ROWS, "blocking")
    yield from _records("Blocking", blocking, summary.count("blocking"))
    others = summary.listed(_MAX_ROWS - len(blocking), "flaky", "optional")
    yield from _records("Not blocking", others, summary.count("flaky", "optional"))
    if summary.next_steps:
        yield "\nNext"
        yield from (f"  {step}" for step in summary.next_steps)
    yield "\nOutcomes"
    for outcome in TROUBLE_FIRST:
        notes = summary.notes(outcome)
        yield f"  {outcome:<18} {summary.counts[outcome]:>7,}" + (f"  ({notes})" if notes else "")
    if summary.claims:
        yield "\nClaims"
        yield describe_claims(summary.claims)


def _with_detail(name: str, detail: str) -> str:
    return f"{one_line(name)} ({one_line(detail)})" if detail else one_line(name, _WIDTH)


def _records(title: str, rows: list[SummaryRow], total: int) -> Iterator[str]:
    if total:
        yield f"\n{title}: {total:,}"
    for row in rows:
        labels = "".join(f" [{label}]" for label in row.labels)
        yield f"  {row.outcome} / {row.code}{labels}: {one_line(row.subject)}"
        if place := where(row):
            yield f"      at {one_line(place)}"
        if row.message:
            yield f"      - {one_line(collapse_whitespace(row.message))}"
    if total > len(rows):
        yield f"  ... and {total - len(rows):,} more"
