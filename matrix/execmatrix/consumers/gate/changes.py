"""The changes of a run against its base, for those who read the verdict."""

from collections import defaultdict

from execmatrix.consumers.gate.base_run import Base
from execmatrix.consumers.gate.comparison import Comparison
from execmatrix.consumers.gate.roster import Roster
from execmatrix.consumers.gate.run_log import Note, Run
from execmatrix.consumers.gate.verdict import BaseChanges, Group, Place


def place_of(run: Run, job: str, note: Note) -> Place:
    _, outcome, code, detail = note.cause
    subject, (file, line) = run.log.subjects[note.case], run.log.source_lines[note.case]
    return Place(subject, job or None, file, line, outcome, code, detail)


def add_changes(
    changes: BaseChanges,
    base: Base,
    run: Run,
    now: Roster,
    comparison: Comparison,
    flaky: list[Group],
) -> None:
    """Fill in what failed, was fixed, was added and moved."""
    changes.moved = comparison.moves
    for group in flaky:
        changes.flaky.first += group.places
        changes.flaky.count += group.count
    # For a case's number in the run, the jobs in which the base had no pass. None is any job.
    failed: dict[int, set[str | None]] = defaultdict(set)
    no_pass: dict[str | None, set[int]] = defaultdict(set)
    # The same for optional records, whatever their outcome.
    optional: dict[str | None, set[int]] = defaultdict(set)
    for old_job in base.run.jobs:
        for note in base.run.notes(old_job):
            test = base.run.log.tests[note.case]
            subject = comparison.new_names.get(test, test) + base.run.log.parameters(note.case)
            if (case := run.log.numbers.get(subject)) is not None:
                where = comparison.new_job(old_job) if comparison.is_held_by_job(test) else None
                (optional if note.kind == "optional" else no_pass)[where].add(case)
                if note.kind == "trouble":
                    failed[case].add(where)
    retried = {(place.subject, place.job) for place in changes.flaky.first}
    for job in run.jobs:
        noted = set()
        is_known = comparison.old_job(job) in base.run.jobs
        peers = [job, None] if is_known else [*no_pass, *optional]
        excused = set[int]().union(*(each[peer] for each in (no_pass, optional) for peer in peers))
        for note in run.notes(job):
            noted.add(note.case)
            # An open note was ruled on. An entry of the policy must not hide the others.
            is_settled_skip = note.kind not in ("trouble", "optional") and not note.is_open
            if is_settled_skip and note.case not in excused:
                changes.newly_skipped.add(place_of(run, job, note))
            if note.kind != "trouble":
                continue
            place = place_of(run, job, note)
            if (place.subject, place.job) not in retried:
                was_failing = not failed.get(note.case, set()).isdisjoint((job, None))
                (changes.still_failing if was_failing else changes.newly_failing).add(place)
        if no_pass[job] or no_pass[None]:
            for case in sorted(
                {c for c in run.cases(job) if c in no_pass[job] or c in no_pass[None]} - noted
            ):
                subject, (file, line) = run.log.subjects[case], run.log.source_lines[case]
                changes.fixed.add(Place(subject, job or None, file, line, "pass", "check-passed"))
    _add_new_cases(changes, run, now, comparison)


def _add_new_cases(changes: BaseChanges, run: Run, now: Roster, comparison: Comparison) -> None:
    """New tests, and those that have more cases than they had."""
    tests = comparison.added().union(
        *([test for test, cases in job.items() if cases > 1] for job in now.cases.values())
    )
    before = _cases_of(comparison.before, set(map(comparison.old_name, tests)))
    gained = {
        test: (job, more)
        for test, (job, cases) in _cases_of(now, tests).items()
        if (more := cases - before.get(comparison.old_name(test), (None, 0))[1]) > 0
    }
    lines = zip(run.log.tests, run.log.source_lines, strict=True) if gained else ()
    for test, line in {test: line for test, line in lines if test in gained}.items():
        job, cases = gained[test]
        changes.added.add(Place(test, job, *line, cases=cases))


def _cases_of(roster: Roster, tests: set[str]) -> dict[str, tuple[str | None, int]]:
    """Each test's only job, and its cases. Shards add up, and the jobs of a matrix do not."""
    found: dict[str, tuple[str | None, int]] = {}
    for job, cases in roster.cases.items():
        for test in tests & cases.keys():
            earlier = found[test][1] if test in found else 0
            total = max(earlier, cases[test]) if job in roster.matrix else earlier + cases[test]
            found[test] = (None if earlier else job or None), total
    return found
