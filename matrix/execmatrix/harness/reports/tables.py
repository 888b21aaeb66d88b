"""The tables and sentences that the terminal, Markdown and HTML reports share."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from execmatrix.contract.rules.catalog import GROUP_OF_RULE, GROUPS, RULES
from execmatrix.contract.vocabulary import OUTCOMES
from execmatrix.harness.levels import left_out_by
from execmatrix.harness.results import CaseResult, ParticipantRun, Report
from execmatrix.support.text import plural

_OTHER_RULES = "other"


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
    def cause(self) -> str:
        """The rule that it breaks first or, without an answer to judge, how it ended."""
        result = self.result
        return result.findings[0].rule if result.findings else f"{result.outcome}: {result.reason}"

    @property
    def hints(self) -> list[str]:
        broken = dict.fromkeys(finding.rule for finding in self.result.findings)
        return [
            f"{rule}: {RULES[rule].sentence} {RULES[rule].hint}" for rule in broken if rule in RULES
        ]


def tables(report: Report) -> list[ReportTable]:
    """One for each role that took part, and one for the chains."""
    roles = dict.fromkeys(run.role for run in report.runs)
    found = [*(_rows_of_role(report, role) for role in roles), _chains(report)]
    return [table for table in found if table.rows]


def unsupported_cases(report: Report) -> list[str]:
    """A line for each participant that was not asked some cases: how many, and why."""
    reasons: dict[str, Counter[str]] = defaultdict(Counter)
    for name, result in report.named_results:
        if not result.applies:
            reasons[name][result.message or result.reason] += 1
    return [
        f"{name}: {plural(counts.total(), 'case')}; "
        + "; ".join(f"{why} ({n:,})" if len(counts) > 1 else why for why, n in counts.most_common())
        for name, counts in reasons.items()
    ]


def missed_conversions(report: Report) -> list[str]:
    return [str(conversion) for conversion in report.conversions if not conversion.detected]


def first_of(lines: list[str], limit: int) -> list[str]:
    rest = len(lines) - limit
    return lines[:limit] + [f"... and {rest:,} more; report.html has all"] * (rest > 0)


def by_cause(failures: Iterable[FailedCase]) -> dict[str, list[FailedCase]]:
    groups = defaultdict(list)
    for failure in failures:
        groups[failure.cause].append(failure)
    return dict(groups)


def by_broken_rule(failures: Iterable[FailedCase]) -> dict[str, list[FailedCase]]:
    """A case stands under every rule that it breaks. The rule with most cases comes first."""
    groups = defaultdict(list)
    for failure in failures:
        for rule in dict.fromkeys(finding.rule for finding in failure.result.findings):
            groups[rule].append(failure)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def broken_rules(report: Report) -> ReportTable:
    rows = [
        [rule, f"{len(cases):,}", ", ".join(dict.fromkeys(case.participant for case in cases))]
        for rule, cases in by_broken_rule(failed_cases(report)).items()
    ]
    return ReportTable("Broken rules", ["rule", "cases", "broken by"], rows)


def varied(failures: list[FailedCase]) -> list[FailedCase]:
    """One case of each cause before a second of any, and likewise of each participant."""
    seen: Counter[object] = Counter()

    def rank(failure: FailedCase) -> tuple[bool, int, int]:
        own = (failure.participant, failure.cause)
        seen.update([own, failure.cause])
        return bool(failure.result.known_failure), seen[own], seen[failure.cause]

    return sorted(failures, key=rank)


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
    if missed := sum(not conversion.detected for conversion in report.planted):
        lines.append(f"the harness's own judges missed {plural(missed, 'planted conversion')}")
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
    if any(run.platform == "windows" for run in report.runs):
        lines.append("on Windows: cases that need POSIX signals and the like are unsupported")
    seeds = {run.seed for run in report.runs}
    seed = "several seeds" if None in seeds else f"seed {seeds.pop()}"
    return [*lines, f"{headline(report)}: {tally}; suite {report.runs[0].suite.version}, {seed}"]


def headline(report: Report) -> str:
    runs = [run for run in report.runs if run.name not in report.absent]
    if not report.acceptable or not all(run.is_faultless for run in runs):
        return "NOT CONFORMANT"
    is_whole = all(run.conformant for run in runs) and not report.left_out
    return "CONFORMANT" if is_whole else "PASSED, BUT ONLY IN PART"


def score(results: Iterable[CaseResult]) -> str:
    passes = [result.outcome == "pass" for result in results if result.applies]
    return f"{sum(passes)}/{len(passes)}" if passes else "-"


def _rows_of_role(report: Report, role: str) -> ReportTable:
    runs = [run for run in report.runs if run.role == role]
    used = {_group(result) for run in runs for result in run.results}
    groups = [group for group in (*GROUPS, _OTHER_RULES) if group in used]
    rows = [
        [
            run.name,
            *(score(r for r in run.results if _group(r) == group) for group in groups),
            verdict(run, report),
        ]
        for run in runs
    ]
    title = f"{role.capitalize()}s: cases passed, by group of rules"
    return ReportTable(title, [role, *groups, "result"], rows)


def _group(result: CaseResult) -> str:
    return GROUP_OF_RULE.get(result.rule, _OTHER_RULES)


def _chains(report: Report) -> ReportTable:
    rows = []
    for consumer in dict.fromkeys(hop.consumer for hop in report.chains):
        hops = [hop for hop in report.chains if hop.consumer == consumer]
        sources = {hop.source for hop in hops}
        broken = dict.fromkeys(hop.source for hop in hops if hop.result.is_trouble)
        passed = score(hop.result for hop in hops)
        rows.append([consumer, str(len(sources)), passed, ", ".join(broken) or "-"])
    title = "Chains: each producer's and adapter's records, through these consumers in turn"
    return ReportTable(title, ["hop", "sources", "passed", "broke the records of"], rows)
