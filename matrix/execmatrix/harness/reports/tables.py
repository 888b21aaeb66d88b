"""The tables and sentences that the terminal, Markdown and HTML reports share."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from execmatrix.contract.rules.catalog import GROUP_OF_RULE, GROUPS, RULES
from execmatrix.contract.vocabulary import OUTCOMES
from execmatrix.harness.levels import left_out_by, role_and_level
from execmatrix.harness.results import CaseResult, ParticipantRun, Report
from execmatrix.support.text import plural


class ReportTable(NamedTuple):
    """A titled table, ready for any renderer."""

    title: str
    headers: list[str]
    rows: list[list[str]]


class FailedCase(NamedTuple):
    """A case that did not pass, and whose it is."""

    participant: str
    result: CaseResult

    @property
    def hints(self) -> list[str]:
        broken = dict.fromkeys(finding.rule for finding in self.result.findings)
        return [
            f"{rule}: {RULES[rule].sentence} {RULES[rule].hint}" for rule in broken if rule in RULES
        ]


def tables(report: Report) -> list[ReportTable]:
    return [table for table in (_matrix(report), _chains(report), _grid(report)) if table.rows]


def failed_cases(report: Report) -> list[FailedCase]:
    """New trouble first, then known failures. Cases that were never reached are only counted."""
    found = [
        FailedCase(name, result)
        for name, result in report.named_results
        if result.is_trouble and result.reason != "not-reached"
    ]
    return sorted(found, key=lambda trouble: trouble.result.known_failure is not None)


def verdict(run: ParticipantRun, report: Report) -> str:
    hops = [hop.result for hop in report.chains if hop.consumer == run.name]
    if troubled := [result.outcome for result in (*run.results, *hops) if result.is_trouble]:
        return troubled[0]
    if run.problems:
        return "fail"
    if run.is_faultless:
        return "conformant" if run.conformant else "pass (partial run)"
    return "unsupported"


def conclusion(report: Report) -> list[str]:
    counts = Counter(result.outcome for _, result in report.named_results)
    tally = ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in OUTCOMES if counts[outcome])
    lines = [f"{run.name}: {problem}" for run in report.runs for problem in run.problems]
    lines += (
        f"{name}: unsupported, because its program is not installed" for name in report.absent
    )
    if report.left_out:
        lines.append(f"{plural(len(report.left_out), 'row')} of the matrix not run")
    if unreached := sum(result.reason == "not-reached" for _, result in report.named_results):
        lines.append(f"{plural(unreached, 'case')} not reached: the participant broke down")
    if known := sum(bool(result.known_failure) for _, result in report.named_results):
        lines.append(f"{plural(known, 'known failure')}: excused, but not conformant")
    if explored := sum(run.explored for run in report.runs):
        lines.append(f"{plural(explored, 'further case')} explored")
    lines += (
        f"{run.name}: at the level core, without {', '.join(left_out)}"
        for run in report.runs
        if run.hello and (left_out := left_out_by(run.hello))
    )
    seeds = {run.seed for run in report.runs}
    seed = "several seeds" if None in seeds else f"seed {seeds.pop()}"
    return [*lines, f"{headline(report)}: {tally}; suite {report.runs[0].suite.version}, {seed}"]


def headline(report: Report) -> str:
    runs = [run for run in report.runs if run.name not in report.absent]
    if not report.acceptable or not all(run.is_faultless for run in runs):
        return "NOT CONFORMANT"
    is_whole = all(run.conformant for run in runs) and not report.left_out
    return "CONFORMANT" if is_whole else "PASSED, BUT ONLY IN PART"


def _score(results: Iterable[CaseResult]) -> str:
    passes = [result.outcome == "pass" for result in results if result.applies]
    return f"{sum(passes)}/{len(passes)}" if passes else "-"


def _matrix(report: Report) -> ReportTable:
    used = {GROUP_OF_RULE.get(result.rule) for run in report.runs for result in run.results}
    groups = [group for group in GROUPS if group in used]
    rows = [
        [
            run.name,
            role_and_level(run.hello) if run.hello else run.role,
            *(
                _score(r for r in run.results if GROUP_OF_RULE.get(r.rule) == group)
                for group in groups
            ),
            verdict(run, report),
        ]
        for run in report.runs
    ]
    return ReportTable(
        "Cases passed, by group of rules", ["participant", "role", *groups, "result"], rows
    )


def _chains(report: Report) -> ReportTable:
    rows = []
    for consumer in dict.fromkeys(hop.consumer for hop in report.chains):
        hops = [hop for hop in report.chains if hop.consumer == consumer]
        sources = {hop.source for hop in hops}
        broken = dict.fromkeys(hop.source for hop in hops if hop.result.is_trouble)
        score = _score(hop.result for hop in hops)
        rows.append([consumer, str(len(sources)), score, ", ".join(broken) or "-"])
    title = "Chains: each producer's and adapter's records, through these consumers in turn"
    return ReportTable(title, ["hop", "sources", "passed", "broke the records of"], rows)


def _grid(report: Report) -> ReportTable:
    pairs = Counter(pair for _, result in report.named_results for pair in result.outcome_pairs)
    rows = [[was, *(str(pairs[was, now] or ".") for now in OUTCOMES)] for was in OUTCOMES]
    title = "Outcome in (rows) by outcome out (columns); anything off the diagonal is a conversion"
    return ReportTable(title, ["", *OUTCOMES], rows if pairs else [])
