"""A summary as one HTML page that needs no other file."""

from execmatrix.consumers.claims import text
from execmatrix.consumers.listing import TROUBLE_FIRST
from execmatrix.consumers.summary import outline
from execmatrix.consumers.summary.model import Summary
from execmatrix.consumers.summary.rows import MAX_ROWS, MAX_TROUBLE
from execmatrix.support.markup import render_html


def render(summary: Summary) -> str:
    trouble = summary.listed(MAX_TROUBLE, "blocking", "flaky", "optional")
    rows = trouble + summary.listed(MAX_ROWS - len(trouble), "tolerated", "passed")
    blocking = [row for row in rows if row.effect == "blocking"]
    return render_html(
        "execmatrix.consumers.summary",
        "summary.html",
        summary=summary,
        verdict=summary.verdict,
        counts={outcome: summary.counts[outcome] for outcome in TROUBLE_FIRST},
        blocking=blocking,
        others=rows[len(blocking) :],
        omitted=max(0, sum(summary.counts.values()) - len(rows)),
        outline=outline,
        words=text,
    )
