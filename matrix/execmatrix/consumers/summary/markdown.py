"""A summary as GitHub-flavoured Markdown, short enough for a comment on a pull request."""

from collections.abc import Iterable, Iterator, Sequence

from execmatrix.consumers.claims.projection import ClaimState
from execmatrix.consumers.claims.text import cite, claims_headline, remarks, unmet_first
from execmatrix.consumers.listing import LINE_WIDTH, TROUBLE_FIRST, collapse_whitespace
from execmatrix.consumers.summary.model import Summary
from execmatrix.consumers.summary.outline import (
    ListItem,
    changes,
    gaps,
    reasons,
    verdict_notes,
    where,
)
from execmatrix.consumers.summary.rows import SummaryRow
from execmatrix.support.markup import markdown_text
from execmatrix.support.text import shorten, without_controls

# A comment holds 65,536 characters. The rest is left for what the caller puts around this.
MAX_BYTES = 60_000
_MAX_ROWS = 200
_MAX_ITEMS = 25
_RESULTS_SHOWN = 3
_MESSAGE_WIDTH = 300
_NOTE_WIDTH = 500
_GOOD, _BAD = "\N{WHITE HEAVY CHECK MARK}", "\N{CROSS MARK}"


def render(summary: Summary) -> str:
    limit = max(_MAX_ROWS, len(summary.claims or ()))
    while len((text := "\n".join(_lines(summary, limit)) + "\n").encode()) > MAX_BYTES and limit:
        limit //= 2
    return text


def _lines(summary: Summary, limit: int) -> Iterator[str]:
    verdict = summary.verdict
    yield f"## {_GOOD if summary.is_good else _BAD} {summary.title}\n"
    if causes := reasons(verdict):
        yield f"**Blocked by {', '.join(causes)}**\n"
    yield summary.headline
    yield from (
        f"\n> {markdown_text(shorten(note, _NOTE_WIDTH))}" for note in verdict_notes(verdict)
    )
    changed = changes(verdict)
    if verdict.changes and not changed:
        yield "\nNothing changed against the base."
    for each in *changed, *gaps(verdict):
        shown = each.items[: min(limit, _MAX_ITEMS)]
        items = [_item(item) for item in shown] + list(_more(each.total - len(shown)))
        yield from _part(each.title, each.total, items, folded=not each.is_news)
    room = min(limit, _MAX_ROWS)
    blocking = summary.listed(room, "blocking")
    if total := summary.count("blocking"):
        yield from _part("Blocking", total, _records(blocking, total), folded=False)
    if total := summary.count("flaky", "optional"):
        others = summary.listed(room - len(blocking), "flaky", "optional")
        yield from _part("Not blocking", total, _records(others, total), folded=True)
    if summary.next_steps:
        # An indented block shows commands and policy entries as they must be typed.
        yield "\n### Next\n"
        yield from (f"    {step}" for step in summary.next_steps[:limit])
    yield "\n### Outcomes\n"
    counts = summary.counts
    tallies = [[name, f"{counts[name]:,}", summary.notes(name)] for name in TROUBLE_FIRST]
    yield from _table(["Outcome", "Count", "Of which"], tallies, len(tallies))
    if claims := summary.claims:
        yield f"\n### Claims\n\n{claims_headline(claims)}\n"
        states = [_claim(claim) for claim in unmet_first(claims)[:limit]]
        yield from _table(["State", "Claim", "Why", "Rests on"], states, len(claims))


def _part(title: str, total: int, lines: Iterable[str], *, folded: bool) -> list[str]:
    if folded:
        return [f"\n<details><summary>{title}: {total:,}</summary>\n", *lines, "\n</details>"]
    return [f"\n### {title}: {total:,}\n", *lines]


def _item(item: ListItem) -> str:
    detail = f" ({_short(item.detail)})" if item.detail else ""
    return f"- {markdown_text(_short(item.name) + detail)}"


def _records(rows: Sequence[SummaryRow], total: int) -> Iterator[str]:
    cells = [
        [
            ", ".join([row.outcome, *row.labels]),
            row.code,
            _short(row.subject),
            shorten(collapse_whitespace(row.message or ""), _MESSAGE_WIDTH),
            _short(where(row)),
        ]
        for row in rows
    ]
    return _table(["Outcome", "Reason", "Subject", "Message", "Where"], cells, total)


def _claim(claim: ClaimState) -> list[str]:
    cited = [_short(cite(result)) for result in claim.results[:_RESULTS_SHOWN]]
    if more := claim.result_count - len(cited):
        cited.append(f"and {more:,} more")
    why = ("" if claim.met else "not met: ") + "; ".join(map(_short, remarks(claim)))
    return [claim.state, claim.id, why, "; ".join(cited)]


def _short(text: str) -> str:
    return shorten(without_controls(text[: LINE_WIDTH + 1]), LINE_WIDTH)


def _table(heads: Sequence[str], rows: Sequence[Iterable[str]], total: int) -> Iterator[str]:
    for row in heads, None, *rows:
        cells = ["---"] * len(heads) if row is None else map(markdown_text, row)
        yield f"| {' | '.join(cells)} |"
    yield from _more(total - len(rows))


def _more(count: int) -> Iterator[str]:
    if count > 0:
        yield f"\n... and {count:,} more"
