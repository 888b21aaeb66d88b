"""Claim states in words, with what each rests on."""

from collections import Counter
from collections.abc import Iterator, Sequence

from execmatrix.consumers.claims.evidence import CitedResult
from execmatrix.consumers.claims.projection import STATES, ClaimState
from execmatrix.consumers.listing import bullets, one_line
from execmatrix.support.text import plural, printable

RESULTS_SHOWN = 5


def unmet_first(claims: Sequence[ClaimState]) -> list[ClaimState]:
    return sorted(claims, key=lambda claim: (claim.met, STATES.index(claim.state)))


def claims_headline(claims: Sequence[ClaimState]) -> str:
    counts = Counter(claim.state for claim in claims)
    states = ", ".join(f"{counts[state]:,} {state}" for state in STATES if counts[state])
    short = sum(not claim.met for claim in claims)
    return f"{plural(len(claims), 'claim')}: {states}" + (f"; {short:,} not met" if short else "")


def remarks(claim: ClaimState) -> list[str]:
    """Why the claim has no better state."""
    lines = claim.why[:RESULTS_SHOWN]
    if len(claim.why) > RESULTS_SHOWN:
        lines.append(f"and {len(claim.why) - RESULTS_SHOWN:,} more causes")
    if waiver := claim.waiver:
        lines.append(f"waived until {waiver.expires} by {waiver.owner}: {waiver.reason}")
    return lines


def cite(result: CitedResult) -> str:
    if result.outcome != "pass":
        return f"{result.outcome} / {result.code}: {result.subject}"
    doubt = f", but {result.objection}" if result.objection else ""
    return f"pass ({result.kind}){doubt}: {result.subject}"


def describe_claims(claims: Sequence[ClaimState]) -> str:
    return "\n".join([claims_headline(claims), *_lines(claims)])


def _lines(claims: Sequence[ClaimState]) -> Iterator[str]:
    for claim in unmet_first(claims):
        yield printable(f"  {claim.state:<18} {claim.id}") + ("" if claim.met else " (not met)")
        yield from (f"      {one_line(remark)}" for remark in remarks(claim))
        yield from bullets(map(cite, claim.results), claim.result_count, RESULTS_SHOWN, indent=6)
