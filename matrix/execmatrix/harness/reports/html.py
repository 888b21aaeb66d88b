"""The report as one self-contained page, and the badge."""

from collections import defaultdict
from typing import NamedTuple

import msgspec

from execmatrix.contract.rules.catalog import RULES
from execmatrix.contract.vocabulary import OUTCOMES
from execmatrix.harness.mutants.coverage import rule_coverage
from execmatrix.harness.mutants.mutant import Mutant
from execmatrix.harness.reports.grids import grids
from execmatrix.harness.reports.tables import (
    FailedCase,
    by_broken_rule,
    by_cause,
    conclusion,
    failed_cases,
    headline,
    missed_conversions,
    score,
    tables,
    unsupported_cases,
)
from execmatrix.harness.results import CaseResult, Exchange, Report
from execmatrix.support.markup import render_html
from execmatrix.support.text import shorten

_MESSAGE_SHOWN = 20_000
_BADGE_COLOURS = {"CONFORMANT": "#1a7f37", "NOT CONFORMANT": "#cf222e"}


class _RuleRow(NamedTuple):
    """A rule that this run tested or found broken. `cases` holds descriptions by id."""

    id: str
    sentence: str
    score: str
    broken_in: list[FailedCase]
    cases: dict[str, str]
    mutants: list[Mutant]


def render(report: Report) -> str:
    failures = failed_cases(report)
    return render_html(
        "execmatrix.harness.reports",
        "report.html",
        headline=headline(report),
        conclusion=conclusion(report),
        runs=report.runs,
        outcomes=OUTCOMES,
        grids=grids(report),
        missed=missed_conversions(report),
        unsupported=unsupported_cases(report),
        tables=tables(report),
        failures=by_cause(failures),
        known_rules=RULES,
        rules=_rule_rows(report, failures),
        request=_request,
        response=lambda exchange: shorten(exchange.response, _MESSAGE_SHOWN),
    )


def _rule_rows(report: Report, failures: list[FailedCase]) -> list[_RuleRow]:
    """Broken rules first. A stored report may name one that this release no longer has."""
    broken = by_broken_rule(failures)
    tested: dict[str, list[CaseResult]] = defaultdict(list)
    for _, result in report.named_results:
        tested[result.rule].append(result)
    mutants = {link.rule.id: link.mutants for link in rule_coverage()}
    return [
        _RuleRow(
            rule,
            RULES[rule].sentence if rule in RULES else "",
            score(tested[rule]),
            broken.get(rule, []),
            {result.id: result.description for result in tested[rule]},
            mutants.get(rule, []),
        )
        for rule in dict.fromkeys([*broken, *(rule for rule in RULES if rule in tested), *tested])
    ]


def _request(exchange: Exchange) -> str:
    return shorten(
        msgspec.json.format(msgspec.json.encode(exchange.request)).decode(), _MESSAGE_SHOWN
    )


def badge(report: Report) -> str:
    words = headline(report)
    is_core = any(run.hello and run.hello.level == "core" for run in report.runs)
    text = words.lower() + (" (core)" if is_core else "")
    return render_html(
        "execmatrix.harness.reports",
        "badge.svg",
        text=text,
        width=12 + 7 * len(text),
        colour=_BADGE_COLOURS.get(words, "#6e7781"),
    )
