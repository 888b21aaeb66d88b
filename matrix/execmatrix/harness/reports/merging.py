"""Putting the reports of shards together."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from execfixtures.suite import cases_of
from execmatrix.harness.examination import judge_together
from execmatrix.harness.reports.folder import clear_reports, read_report, write_reports
from execmatrix.harness.results import CaseResult, Report, Run
from execmatrix.harness.runner import current_suite
from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath
from execmatrix.support.text import plural


def merge_reports(shards: Sequence[StrPath], out: StrPath | None = None) -> Run:
    """One run out of its shards. With every case and one seed, it earns the certificate."""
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
        if run.suite != current_suite(run.role):
            raise InputError(str(path), "was made with another suite than this release's")
        for result in run.results:
            if results.setdefault(result.id, result) is not result:
                raise InputError(str(path), f"holds {result.id}, as another shard does")

    cases = cases_of(first.role)
    missing = [case_id for case_id in cases if case_id not in results]
    problems = [problem for run in runs for problem in run.problems]
    if missing:
        problems.append(f"no shard holds {plural(len(missing), 'case')}, such as {missing[0]}")
    merged = replace(
        first,
        seed=first.seed if all(run.seed == first.seed for run in runs) else None,
        whole=not missing,
        results=[results[name] for name in dict.fromkeys([*cases, *results]) if name in results],
        explored=sum(run.explored for run in runs),
        problems=list(dict.fromkeys(problems)),
    )
    judge_together(merged.role, merged.results)
    if out is not None:
        clear_reports(Path(out))
        write_reports(Report(runs=[merged]), Path(out), certified=merged)
    return merged


def _only_run(path: StrPath) -> Run:
    runs = read_report(path).runs
    if len(runs) != 1:
        raise InputError(str(path), "is no report of `execmatrix certify`")
    return runs[0]
