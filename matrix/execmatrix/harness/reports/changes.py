"""What changed between two reports."""

from typing import NamedTuple

from execmatrix.contract.vocabulary import Outcome
from execmatrix.harness.reports.folder import read_report
from execmatrix.harness.results import Report
from execmatrix.support.files import StrPath


class Changes(NamedTuple):
    """Case ids. A case that is new and does not pass is in two lists."""

    newly_failing: list[str]
    fixed: list[str]
    new_cases: list[str]
    no_longer_run: list[str]


def compare_reports(before: StrPath, after: StrPath) -> Changes:
    reports = read_report(before), read_report(after)
    several = any(len(report.runs) > 1 for report in reports)
    was, now = (_outcomes(report, several) for report in reports)
    return Changes(
        newly_failing=[case for case in now if now[case] != "pass" == was.get(case, "pass")],
        fixed=[case for case in now if now[case] == "pass" != was.get(case, "pass")],
        new_cases=[case for case in now if case not in was],
        no_longer_run=[case for case in was if case not in now],
    )


def _outcomes(report: Report, with_names: bool) -> dict[str, Outcome]:
    return {
        f"{name}::{result.id}" if with_names else result.id: result.outcome
        for name, result in report.named_results
        if result.applies
    }
