"""The summary of a run: its verdict, counts, the rows to list, and claim states."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from importlib import import_module
from typing import Literal

from msgspec import Struct

from execmatrix.consumers.claims.projection import Claim, ClaimState, Projection
from execmatrix.consumers.claims.text import RESULTS_SHOWN
from execmatrix.consumers.gate.advice import advice
from execmatrix.consumers.gate.evaluate import gate
from execmatrix.consumers.gate.policy import Policy
from execmatrix.consumers.gate.verdict import Verdict
from execmatrix.consumers.inputs import as_source
from execmatrix.consumers.listing import tally
from execmatrix.consumers.summary.rows import Effect, RowCollector, Section, SummaryRow, share_rows
from execmatrix.contract.records import Record
from execmatrix.contract.vocabulary import Outcome
from execmatrix.support.text import plural

Rendering = Literal["terminal", "markdown", "json", "html"]


class Summary(Struct, frozen=True):
    """A run's verdict, with its records in sections and its claims.

    `claims` is None if none were asked about. `rows` has the records that can be listed, and
    `next_steps` what to do about a blocked gate.
    """

    sections: list[Section]
    claims: list[ClaimState] | None
    problems: list[str]
    verdict: Verdict
    rows: list[SummaryRow]
    next_steps: list[str]

    @property
    def counts(self) -> dict[Outcome, int]:
        return self.verdict.counts

    @property
    def trouble(self) -> list[Section]:
        return [section for section in self.sections if section.is_trouble]

    @property
    def unmet_claims(self) -> int:
        return sum(not claim.met for claim in self.claims or ())

    @property
    def is_good(self) -> bool:
        """Whether the gate is satisfied and every claim is met."""
        return self.verdict.satisfied and not self.unmet_claims

    @property
    def title(self) -> str:
        unmet = f", {plural(self.unmet_claims, 'claim')} not met" if self.unmet_claims else ""
        return f"Gate {self.verdict.word}{unmet}"

    @property
    def headline(self) -> str:
        total = sum(self.counts.values())
        marked = Counter[str]()
        for section in self.sections:
            if section.artifact_status != "real":
                marked[section.artifact_status] += section.count
        marks = "".join(f"; {count:,} {status}" for status, count in sorted(marked.items()))
        return f"{plural(total, 'record')}: {tally(self.counts)}{marks}" if total else "No records"

    def count(self, *effects: Effect) -> int:
        """How many records, listed or not, are blocking, flaky, optional or tolerated."""
        verdict = self.verdict
        groups = {
            "blocking": verdict.blockers,
            "flaky": verdict.flaky,
            "optional": verdict.optional,
            "tolerated": verdict.tolerated,
        }
        return sum(group.count for effect in effects for group in groups[effect])

    def listed(self, limit: int, *effects: Effect) -> list[SummaryRow]:
        """At most `limit` rows. Each effect gets the room that those before it leave."""
        rows: list[SummaryRow] = []
        for effect in effects:
            rows += share_rows((r for r in self.rows if r.effect == effect), limit - len(rows))
        return rows

    def notes(self, outcome: Outcome) -> str:
        """How many records of this outcome are not real, not required, or tolerated."""
        marked = Counter[str]()
        for section in self.sections:
            for mark in section.rows[0].marks if section.outcome == outcome else ():
                marked[mark] += section.count
        for label, groups in ("tolerated", self.verdict.tolerated), ("flaky", self.verdict.flaky):
            marked[label] += sum(group.count for group in groups if group.outcome == outcome)
        return ", ".join(f"{count:,} {mark}" for mark, count in marked.items() if count)

    def render(self, rendering: Rendering = "terminal") -> str:
        text: str = import_module(f"{__package__}.{rendering}").render(self)
        return text


def summarise(
    records: Iterable[Record],
    *,
    claims: Iterable[Claim] | None = None,
    revision: str | None = None,
    today: date | None = None,
    policy: Policy | None = None,
    expect: Sequence[str] = (),
    expect_from: Iterable[Record] | None = None,
    against: Iterable[Record] | None = None,
    job: str | None = None,
) -> Summary:
    """Gate the records as `gate` does, count them, and keep enough of them to list."""
    source, collector = as_source(records), RowCollector()
    projection = Projection(claims or (), revision, RESULTS_SHOWN)

    def add(batch: list[Record], file: int) -> None:
        projection.add(batch)
        collector.add(batch, file)

    verdict = gate(
        source,
        expect=expect,
        expect_from=expect_from,
        revision=revision,
        policy=policy,
        today=today,
        against=against,
        job=job,
        on_batch=add,
    )
    return Summary(
        collector.sections(),
        None if claims is None else projection.states(today, source),
        verdict.problems,
        verdict,
        collector.rows(verdict),
        [] if verdict.satisfied else advice(verdict, job=job),
    )
