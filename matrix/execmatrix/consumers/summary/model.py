"""The summary of a run: counts, the rows to list, and claim states."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from importlib import import_module
from math import ceil
from typing import Literal

from msgspec import Struct

from execmatrix.consumers.claims.projection import Claim, ClaimState, Projection
from execmatrix.consumers.claims.text import RESULTS_SHOWN
from execmatrix.consumers.inputs import as_source
from execmatrix.consumers.listing import TROUBLE_FIRST, tally
from execmatrix.contract.records import Record
from execmatrix.contract.vocabulary import OUTCOMES, ArtifactStatus, Outcome, ReasonCode
from execmatrix.support.secrets import mask_urls
from execmatrix.support.text import plural, shorten

Rendering = Literal["terminal", "markdown", "json", "html"]

MAX_ROWS = 5000
_MAX_KEPT = 4 * MAX_ROWS
_TEXT_WIDTH = 300


class SummaryRow(Struct, frozen=True, gc=False, rename="camel"):
    """One record, with its texts shortened."""

    outcome: Outcome
    code: ReasonCode
    subject: str
    message: str | None
    required: bool
    artifact_status: ArtifactStatus

    @property
    def marks(self) -> list[str]:
        marks: list[str] = [] if self.artifact_status == "real" else [self.artifact_status]
        return marks if self.required else [*marks, "optional"]


class Section(Struct):
    """Records that are alike in outcome and marks. `rows` has the first of them."""

    outcome: Outcome
    artifact_status: ArtifactStatus
    required: bool
    count: int
    rows: list[SummaryRow]

    @property
    def is_trouble(self) -> bool:
        return self.outcome != "pass" or self.artifact_status != "real"


class Summary(Struct, frozen=True):
    """A run's records in sections, with its claims and its inputs' problems.

    Sections are in the order of trouble. `claims` is None if none were asked about.
    """

    sections: list[Section]
    claims: list[ClaimState] | None
    problems: list[str]

    @property
    def counts(self) -> dict[Outcome, int]:
        return {name: sum(s.count for s in self.sections if s.outcome == name) for name in OUTCOMES}

    @property
    def trouble(self) -> list[Section]:
        return [section for section in self.sections if section.is_trouble]

    @property
    def headline(self) -> str:
        total = sum(self.counts.values())
        marked = Counter[str]()
        for section in self.sections:
            if section.artifact_status != "real":
                marked[section.artifact_status] += section.count
        marks = "".join(f"; {count:,} {status}" for status, count in sorted(marked.items()))
        return f"{plural(total, 'record')}: {tally(self.counts)}{marks}" if total else "No records"

    def notes(self, outcome: Outcome) -> str:
        """How many records of this outcome are not real, or not required."""
        marked = Counter[str]()
        for section in self.sections:
            for mark in section.rows[0].marks if section.outcome == outcome else ():
                marked[mark] += section.count
        return ", ".join(f"{count:,} {mark}" for mark, count in marked.items())

    def render(self, rendering: Rendering = "terminal") -> str:
        text: str = import_module(f"{__package__}.{rendering}").render(self)
        return text


def summarise(
    records: Iterable[Record],
    *,
    claims: Iterable[Claim] | None = None,
    revision: str | None = None,
    today: date | None = None,
) -> Summary:
    """Count the records, and keep enough of them to list. `revision` bears on the claims alone."""
    source = as_source(records)
    projection = Projection(claims or (), revision, RESULTS_SHOWN)
    sections: dict[tuple[Outcome, ArtifactStatus, bool], Section] = {}
    for batch in source.batches():
        projection.add(batch)
        kept = min(MAX_ROWS, _MAX_KEPT // max(1, len(sections)))
        for record in batch:
            key = record.outcome, record.artifact_status, record.required
            section = sections.get(key) or sections.setdefault(key, Section(*key, 0, []))
            section.count += 1
            if section.count <= kept:
                section.rows.append(_row(record))
    states = projection.states(today, source)
    return Summary(
        sorted(
            sections.values(),
            key=lambda s: (
                not s.is_trouble,
                not s.required,
                TROUBLE_FIRST.index(s.outcome),
                s.artifact_status,
            ),
        ),
        None if claims is None else states,
        [mask_urls(str(problem)) for problem in source.problems],
    )


def share_rows(sections: Sequence[Section], limit: int) -> list[SummaryRow]:
    """At most `limit` rows, in order. No section is cut while a longer one gets more."""
    allowed = {}
    for position, section in enumerate(sorted(sections, key=lambda section: len(section.rows))):
        allowed[id(section)] = min(len(section.rows), ceil(limit / (len(sections) - position)))
        limit -= allowed[id(section)]
    return [row for section in sections for row in section.rows[: allowed[id(section)]]]


def _row(record: Record) -> SummaryRow:
    reason, subject = record.reason, shorten(record.subject.id, _TEXT_WIDTH)
    message = reason.message and shorten(mask_urls(reason.message), _TEXT_WIDTH)
    return SummaryRow(
        record.outcome, reason.code, subject, message, record.required, record.artifact_status
    )
