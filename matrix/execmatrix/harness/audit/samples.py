"""The reports that an audit sends: one for each thing that can happen, and damaged ones."""

from collections.abc import Iterator
from typing import NamedTuple

from execfixtures.reports import audited_dialects
from execfixtures.reports.dialect import Dialect, Variant
from execfixtures.reports.report import SampleCheck, SampleReport, Timing, write_report
from execfixtures.seeded_random import SeededRandom
from execmatrix.formats.registry import RECORDS
from execmatrix.harness.audit import records

# Plain names, so that no finding comes down to how a tool spells them.
NEIGHBOUR, FOCUS = "adds_totals", "checks_stock"


class AuditSample(NamedTuple):
    """One report that an audit sends.

    `smaller` is the same thing without the good check beside it.
    """

    id: str
    report: SampleReport
    smaller: SampleReport | None = None


def samples_for(format: str) -> Iterator[AuditSample]:
    """The first is the best run that the format can report."""
    dialects = [records.DIALECT] if format == RECORDS else audited_dialects(format)
    main = dialects[0]
    for dialect in dialects:
        for variant in dialect.variants:
            yield _sample(dialect, variant)
    if not main.always_timed and "durationMs" in main.fields:
        yield AuditSample("no-duration", _report(main, main.variants[0], timing="absent"))
    if skip := next((variant for variant in main.mixable if _outcomes(variant) == ["skip"]), None):
        yield AuditSample("only-skips", _report(main, skip))
    good = _report(main, main.variants[0])
    yield AuditSample("empty-file", good.damaged(""))
    if main.end_mark:
        yield from _cut_off(main)
    elif format == RECORDS:
        yield next(_cut_off(main))


def _sample(dialect: Dialect, variant: Variant) -> AuditSample:
    name, alone = f"{dialect.id}/{variant.id}", _report(dialect, variant)
    if variant.place == "alone" or variant is dialect.variants[0]:
        return AuditSample(name, alone)
    # Such a sign is only sure to mean the same after a good check.
    smaller = alone if variant.place == "anywhere" and variant.expectations else None
    return AuditSample(name, _report(dialect, variant, beside=True), smaller)


def _cut_off(dialect: Dialect) -> Iterator[AuditSample]:
    """The cut falls before the entry that would have shown the trouble."""
    worst = next(
        (variant for variant in dialect.mixable if _outcomes(variant) != ["pass"]),
        dialect.variants[0],
    )
    report = _report(dialect, worst, beside=bool(dialect.mixable))
    whole_lines = report.before_line_of(FOCUS)
    inside = (len(whole_lines) + report.place_of(FOCUS)) // 2
    yield AuditSample("cut-inside-an-entry", report.damaged(report.text[:inside]))
    yield AuditSample("cut-at-a-line-end", report.damaged(whole_lines))


def _report(
    dialect: Dialect, variant: Variant, beside: bool = False, timing: Timing = "stated"
) -> SampleReport:
    company = [SampleCheck(dialect.variants[0], NEIGHBOUR)] if beside else []
    return write_report(
        dialect, [*company, SampleCheck(variant, FOCUS, timing)], SeededRandom(0, "audit")
    )


def _outcomes(variant: Variant) -> list[str]:
    return [expectation.outcome for expectation in variant.expectations]
