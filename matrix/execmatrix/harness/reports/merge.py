"""Merging the reports of shards, and comparing two reports."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from execfixtures.suite import cases_of
from execmatrix.contract.vocabulary import Outcome
from execmatrix.harness.cases.exploration import is_explored
from execmatrix.harness.cases.releases import released_suite
from execmatrix.harness.judges.case import judge_together
from execmatrix.harness.masking import mask_result
from execmatrix.harness.participants.config import masker_for
from execmatrix.harness.reports.folder import (
    clear_reports,
    read_report,
    withdraw_reports,
    write_reports,
)
from execmatrix.harness.results import CaseResult, ParticipantRun, Report
from execmatrix.harness.runner import current_suite
from execmatrix.support.errors import ExecmatrixError, InputError
from execmatrix.support.files import StrPath
from execmatrix.support.text import plural


def merge_reports(shards: Sequence[StrPath], out: StrPath | None = None) -> ParticipantRun:
    """One run out of its shards. With every case and one seed, it earns the certificate."""
    if out is not None:
        withdraw_reports(out, inputs=shards)
    if not shards:
        raise ExecmatrixError("name the reports to merge")
    runs = [_only_run(path) for path in shards]
    first = next((run for run in runs if run.hello), runs[0])
    results: dict[str, CaseResult] = {}
    for path, run in zip(shards, runs, strict=True):
        same_program = (run.role, run.files, run.hello or first.hello) == (
            first.role,
            first.files,
            first.hello,
        )
        if not same_program:
            raise InputError(str(path), "is about another program or role than the other shards")
        if run.suite != current_suite(run.role) and not released_suite(run.suite, run.role):
            raise InputError(str(path), "was made with a suite that this release does not know")
        if run.suite != first.suite:
            raise InputError(str(path), "was made with another suite than the other shards")
        if run.platform != first.platform:
            raise InputError(str(path), "was made on another system than the other shards")
        for result in run.results:
            if result.id not in results or (is_explored(result.id) and result.is_trouble):
                results[result.id] = result
            elif not is_explored(result.id):
                raise InputError(str(path), f"holds {result.id}, as another shard does")

    cases = cases_of(first.role)
    missing = _missing(first, results)
    problems = [problem for run in runs for problem in run.problems]
    if missing:
        problems.append(f"no shard holds {missing}")
    merged = replace(
        first,
        seed=first.seed if all(run.seed == first.seed for run in runs) else None,
        whole=not missing,
        results=[results[name] for name in dict.fromkeys([*cases, *results]) if name in results],
        explored=sum(run.explored for run in runs),
        problems=list(dict.fromkeys(problems)),
    )
    judge_together(merged.role, merged.results)
    _mask_failures(merged)
    if out is not None:
        clear_reports(Path(out))
        write_reports(Report(runs=[merged]), Path(out), certified=merged)
    return merged


def _mask_failures(run: ParticipantRun) -> None:
    """An earlier release stored them with their secrets, which the replay commands give away."""
    for result in run.results:
        if result.is_trouble:
            masker = masker_for([result.replay or ""])
            result.replay = result.replay and masker.mask(result.replay)
            mask_result(result, masker)


def _missing(run: ParticipantRun, results: dict[str, CaseResult]) -> str | None:
    """The cases of the run's suite that have no result, in words."""
    if run.suite != current_suite(run.role) and (released := released_suite(run.suite, run.role)):
        is_whole = released.is_listed_by((result.id, result.rule) for result in results.values())
        return None if is_whole else f"the remaining cases of suite {run.suite.version}"
    missing = [case_id for case_id in cases_of(run.role) if case_id not in results]
    return f"{plural(len(missing), 'case')}, such as {missing[0]}" if missing else None


def _only_run(path: StrPath) -> ParticipantRun:
    runs = read_report(path).runs
    # The matrix keeps no transcript of a pass, so no certificate of it could be verified.
    if len(runs) != 1 or any(r.outcome == "pass" and not r.transcript for r in runs[0].results):
        raise InputError(str(path), "is no report of `execmatrix certify`")
    return runs[0]


class Changes(NamedTuple):
    """The differences between two reports.

    Case ids. A case that is new and does not pass is in two lists.
    """

    newly_failing: list[str]
    fixed: list[str]
    new_cases: list[str]
    no_longer_run: list[str]


def compare_reports(before: StrPath, after: StrPath) -> Changes:
    """The cases that newly fail, were fixed or are new in the second of two reports."""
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
