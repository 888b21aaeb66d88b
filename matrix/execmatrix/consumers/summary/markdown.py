"""A summary as GitHub-flavoured Markdown, short enough for a comment on a pull request."""

from collections.abc import Iterable, Iterator, Sequence

from execmatrix.consumers.claims.projection import ClaimState
from execmatrix.consumers.claims.text import cite, claims_headline, remarks, unmet_first
from execmatrix.consumers.listing import LINE_WIDTH, TROUBLE_FIRST, collapse_whitespace
from execmatrix.consumers.summary.model import Summary, share_rows
from execmatrix.support.markup import markdown_text
from execmatrix.support.text import shorten, without_controls

# A comment holds 65,536 characters. The rest is left for what the caller puts around this.
MAX_BYTES = 60_000
_MAX_ROWS = 200
_RESULTS_SHOWN = 3


def render(summary: Summary) -> str:
    limit = max(_MAX_ROWS, len(summary.claims or ()))
    while len((text := "\n".join(_lines(summary, limit)) + "\n").encode()) > MAX_BYTES:
        limit //= 2
    return text


def _lines(summary: Summary, limit: int) -> Iterator[str]:
    yield f"**{summary.headline}**"
    if problems := summary.problems:
        yield "\n### Inputs that cannot be trusted\n"
        shown = [[_short(problem)] for problem in problems[: min(limit, _MAX_ROWS)]]
        yield from _table(["Problem"], shown, len(problems))
    yield "\n### Outcomes\n"
    counts = summary.counts
    tallies = [[name, f"{counts[name]:,}", summary.notes(name)] for name in TROUBLE_FIRST]
    yield from _table(["Outcome", "Count", "Of which"], tallies, len(tallies))
    if trouble := summary.trouble:
        yield "\n### Trouble\n"
        rows = [
            [
                ", ".join([row.outcome, *row.marks]),
                row.code,
                row.subject,
                collapse_whitespace(row.message or ""),
            ]
            for row in share_rows(trouble, min(limit, _MAX_ROWS))
        ]
        total = sum(section.count for section in trouble)
        yield from _table(["Outcome", "Reason", "Subject", "Message"], rows, total)
    if claims := summary.claims:
        yield f"\n### Claims\n\n{claims_headline(claims)}\n"
        states = [_claim(claim) for claim in unmet_first(claims)[:limit]]
        yield from _table(["State", "Claim", "Why", "Rests on"], states, len(claims))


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
    if total > len(rows):
        yield f"\n... and {total - len(rows):,} more"
