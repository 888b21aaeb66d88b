"""A summary as one HTML page that needs no other file."""

from execmatrix.consumers.claims import text
from execmatrix.consumers.listing import TROUBLE_FIRST
from execmatrix.consumers.summary.model import MAX_ROWS, Summary, share_rows
from execmatrix.support.markup import render_html


def render(summary: Summary) -> str:
    rows = share_rows(summary.sections, MAX_ROWS)
    counts = summary.counts
    return render_html(
        "execmatrix.consumers.summary",
        "summary.html",
        summary=summary,
        counts={outcome: counts[outcome] for outcome in TROUBLE_FIRST},
        rows=rows,
        omitted=sum(counts.values()) - len(rows),
        words=text,
    )
