"""A summary as plain text."""

from collections.abc import Iterator

from execmatrix.consumers.claims.text import describe_claims
from execmatrix.consumers.listing import TROUBLE_FIRST, collapse_whitespace, one_line, titled
from execmatrix.consumers.summary.model import Summary, share_rows

_MAX_ROWS = 40


def render(summary: Summary) -> str:
    return "\n".join(_lines(summary)) + "\n"


def _lines(summary: Summary) -> Iterator[str]:
    yield summary.headline
    yield from titled("\nInputs that cannot be trusted", summary.problems)
    yield "\nOutcomes"
    counts = summary.counts
    for outcome in TROUBLE_FIRST:
        notes = summary.notes(outcome)
        yield f"  {outcome:<18} {counts[outcome]:>7,}" + (f"  ({notes})" if notes else "")
    if trouble := summary.trouble:
        yield "\nTrouble"
        rows = share_rows(trouble, _MAX_ROWS)
        for row in rows:
            marks = "".join(f" [{mark}]" for mark in row.marks)
            yield f"  {row.outcome} / {row.code}{marks}: {one_line(row.subject)}"
            if row.message:
                yield f"      - {one_line(collapse_whitespace(row.message))}"
        if omitted := sum(section.count for section in trouble) - len(rows):
            yield f"  ... and {omitted:,} more"
    if summary.claims:
        yield "\nClaims"
        yield describe_claims(summary.claims)
