"""The reports that an audit sends: one for each thing that can happen, and damaged ones."""

from collections.abc import Iterator
from typing import NamedTuple

from execfixtures.dice import Dice
from execfixtures.reports import audited_dialects
from execfixtures.reports.dialect import Dialect, Way
from execfixtures.reports.report import Check, Report, Timing, write_report

# Plain names, so that no finding comes down to how a tool spells them.
NEIGHBOUR, FOCUS = "adds_totals", "checks_stock"


class Probe(NamedTuple):
    """`smaller` is the same thing without the good check beside it."""

    id: str
    report: Report
    smaller: Report | None = None


def probes_for(format: str) -> Iterator[Probe]:
    """The first is the best run that the format can report."""
    dialects = audited_dialects(format)
    main = dialects[0]
    for dialect in dialects:
        for way in dialect.ways:
            yield _probe(dialect, way)
    if not main.always_timed and "durationMs" in main.fields:
        yield Probe("no-duration", _report(main, main.ways[0], timing="absent"))
    if skip := next((way for way in main.mixable if _outcomes(way) == ["skip"]), None):
        yield Probe("only-skips", _report(main, skip))
    good = _report(main, main.ways[0])
    yield Probe("empty-file", good.damaged(""))
    if main.end_mark:
        yield from _cut_off(main)


def _probe(dialect: Dialect, way: Way) -> Probe:
    name, alone = f"{dialect.id}/{way.id}", _report(dialect, way)
    if way.place == "alone" or way is dialect.ways[0]:
        return Probe(name, alone)
    # Such a sign is only sure to mean the same after a good check.
    smaller = alone if way.place == "anywhere" and way.truths else None
    return Probe(name, _report(dialect, way, beside=True), smaller)


def _cut_off(dialect: Dialect) -> Iterator[Probe]:
    """The cut falls before the entry that would have shown the trouble."""
    worst = next((way for way in dialect.mixable if _outcomes(way) != ["pass"]), dialect.ways[0])
    report = _report(dialect, worst, beside=bool(dialect.mixable))
    whole_lines = report.before_line_of(FOCUS)
    inside = (len(whole_lines) + report.place_of(FOCUS)) // 2
    yield Probe("cut-inside-an-entry", report.damaged(report.text[:inside]))
    yield Probe("cut-at-a-line-end", report.damaged(whole_lines))


def _report(dialect: Dialect, way: Way, beside: bool = False, timing: Timing = "stated") -> Report:
    company = [Check(dialect.ways[0], NEIGHBOUR)] if beside else []
    return write_report(dialect, [*company, Check(way, FOCUS, timing)], Dice(0, "audit"))


def _outcomes(way: Way) -> list[str]:
    return [truth.outcome for truth in way.truths]
