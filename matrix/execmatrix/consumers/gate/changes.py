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
    _add_new_tests(changes, run, now, comparison.added())


def _add_new_tests(changes: BaseChanges, run: Run, now: Roster, added: set[str]) -> None:
    if not added:
        return
    places = {
        test: Place(test, None, *line, cases=0)
        for test, line in zip(run.log.tests, run.log.source_lines, strict=True)
        if test in added
    }
    for job, tests in now.cases.items():
        for test in added.intersection(tests):
            place = places[test]
            place.job = None if place.cases else job or None
            is_repeated = job in now.matrix
            place.cases = (
                max(place.cases, tests[test]) if is_repeated else place.cases + tests[test]
            )
    for place in places.values():
        changes.added.add(place)
