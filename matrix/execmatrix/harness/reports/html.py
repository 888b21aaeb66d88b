"""The report as one self-contained page, and the badge."""

import msgspec

from execmatrix.harness.mutants.coverage import rule_coverage
from execmatrix.harness.reports.tables import conclusion, failed_cases, headline, tables
from execmatrix.harness.results import Exchange, Report
from execmatrix.support.markup import render_html
from execmatrix.support.text import shorten

_MESSAGE_SHOWN = 20_000
_BADGE_COLOURS = {"CONFORMANT": "#1a7f37", "NOT CONFORMANT": "#cf222e"}


def render(report: Report) -> str:
    roles = {run.role for run in report.runs}
    return render_html(
        "execmatrix.harness.reports",
        "report.html",
        headline=headline(report),
        conclusion=conclusion(report),
        runs=report.runs,
        tables=tables(report),
        troubles=failed_cases(report),
        links=[link for link in rule_coverage() if any(case.role in roles for case in link.cases)],
        request=_request,
        response=lambda exchange: shorten(exchange.response, _MESSAGE_SHOWN),
    )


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
