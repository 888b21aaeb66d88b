"""The part of a verdict that comes from holding a run to the baseline, to a base, or to both."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date

from execmatrix.consumers.gate.base_run import Base
from execmatrix.consumers.gate.changes import add_changes, place_of
from execmatrix.consumers.gate.comparison import Comparison, Lack
from execmatrix.consumers.gate.policy import Policy, Removal, Toleration, tolerations_in
from execmatrix.consumers.gate.roster import NO_SOURCE_LINE, SourceLine
from execmatrix.consumers.gate.run_log import Run
from execmatrix.consumers.gate.verdict import (
    BaseChanges,
    Cause,
    Group,
    Grouping,
    LostJob,
    Move,
    Place,
    Places,
)
from execmatrix.support.patterns import PatternIndex, index_of, matches
from execmatrix.support.text import plural


class BaseChecks:
    """The checks of a run against its baseline and its base run.

    A skip that either of the two excuses is tolerated. A test that either had must be there.

    Without a comparison it finds nothing.
    """

    def __init__(self, policy: Policy, base: Base | None, today: date) -> None:
        self._policy, self._base, self._today = policy, base, today
        self._rosters = [each for each in (base and base.roster, policy.roster) if each]
        self.known_jobs = {name for each in self._rosters for name in each.cases}
        self.changes = BaseChanges() if base else None
        self.missing: set[str] = set()
        self.accepted = Places()
        self._lost = Counter[str]()
        self._used: set[Removal] = set()
        # By case, the jobs in which no roster excuses its result.
        self._unexcused: dict[int, set[str]] = defaultdict(set)
        self._comparisons: list[Comparison] = []
        self._is_partial = False

    def compare(self, run: Run, job: str | None, *, partial: bool) -> None:
        self._run, self._now = run, run.roster(earlier=self._rosters)
        self._is_partial = partial
        self._comparisons = [
            Comparison(each, run, self._now, partial=partial, job=job) for each in self._rosters
        ]
        if self._base:
            self._comparisons[0].lone_job = self._base.lone_job_among(self._now.matrix)

    def rule(
        self, blockers: Grouping, tolerated: Grouping, optional: Grouping, flaky: list[Group]
    ) -> None:
        """Put each record that waited for the comparison into its grouping."""
        if not self._comparisons:
            return
        run, changes = self._run, self.changes
        for job in run.jobs:
            each = (comparison.rulings(job, self._today) for comparison in self._comparisons)
            for rulings in zip(*each, strict=True):
                note = rulings[0][0]
                cause: Cause = note.cause
                expired = next((ruling.expired for _, ruling in rulings if ruling.expired), None)
                excused = [ruling.is_excused for _, ruling in rulings]
                if expired:
                    grouping, cause = blockers, ("toleration-expired", *cause[1:3], str(expired))
                elif not (all(excused) if note.kind == "optional" else any(excused)):
                    grouping = blockers
                    self._unexcused[note.case].add(job)
                else:
                    grouping = tolerated if note.kind in ("skip", "unsupported") else optional
                grouping.add_place(cause, place := place_of(run, job, note))
                if changes and not excused[0]:
                    is_skip = note.kind != "optional"
                    (changes.newly_skipped if is_skip else changes.newly_failing).add(place)
        if changes and self._base:
            add_changes(changes, self._base, run, self._now, self._comparisons[0], flaky)

    def find_missing(self, places: Places) -> None:
        removals = PatternIndex[list[Removal]]()
        by_subject: dict[str, list[Removal]] = {}
        for removal in self._policy.removed:
            by_subject.setdefault(removal.subject, []).append(removal)
        for subject, entries in by_subject.items():
            removals.add(subject, entries)
        optional, lines = index_of(self._policy.optional), None
        for comparison, lack in self._lacks():
            if optional and optional.fitting(lack.test):
                continue
            lines = self._source_lines() if lines is None else lines
            name = comparison.new_names.get(lack.test, lack.test)
            file, line = lines.get(lack.test, NO_SOURCE_LINE)
            place = Place(
                name, lack.job or None, file, line, cases=lack.cases, expected=lack.expected
            )
            if self.changes and comparison is self._comparisons[0]:
                self.changes.removed.add(place)
            fitting = [
                removal
                for test in {lack.test, name}
                for entries in (removals.fitting(test) if by_subject else ())
                for removal in entries
                if matches(removal.job, lack.job) and lack.cases <= (removal.cases or lack.cases)
            ]
            self._used.update(fitting)
            if fitting:
                self.accepted.add(place)
                continue
            self.missing.add(name)
            places.add(place)
            if comparison.is_lost(lack.job):
                self._lost[lack.job] += 1
        self._guess_renames([*places.first, *self.accepted.first])

    def _guess_renames(self, places: list[Place]) -> None:
        for comparison in self._comparisons if places else ():
            names = comparison.likely_renames(places)
            for place in places:
                place.likely_name = place.likely_name or names.get(place.subject)

    def ran_elsewhere(self) -> set[str]:
        found = self.missing & self._now.tests() if self.missing else set()
        for case, jobs in self._unexcused.items():
            test, now = self._run.log.tests[case], self._now
            if any(test in now.cases[job] for job in now.matrix - jobs):
                found.add(self._run.log.subjects[case])
        return found

    def unaffected(self) -> list[str]:
        if not (self._base and (self.missing or self._unexcused)):
            return []
        log = self._run.log
        return sorted(
            subject
            for case, subject in enumerate(log.subjects)
            if case not in self._unexcused and log.tests[case] not in self.missing
        )

    def _lacks(self) -> Iterator[tuple[Comparison, Lack]]:
        told = set()
        for comparison in self._comparisons:
            for lack in comparison.lacks():
                if lack[:2] not in told:
                    yield comparison, lack
                if comparison is not self._comparisons[-1]:
                    told.add(lack[:2])

    def _source_lines(self) -> dict[str, SourceLine]:
        log = self._base.run.log if self._base else self._run.log
        pairs = zip(log.tests, log.source_lines, strict=True)
        return {test: line for test, line in pairs if line[0]}

    def is_one_jobs_worth(self) -> bool:
        return any(comparison.is_one_jobs_worth for comparison in self._comparisons)

    def may_be_in_other_shard(self) -> bool:
        return any(comparison.may_be_in_other_shard for comparison in self._comparisons)

    def lost_jobs(self) -> list[LostJob]:
        return [LostJob(job, tests) for job, tests in sorted(self._lost.items())]

    def moves(self) -> list[Move]:
        return list(dict.fromkeys(move for each in self._comparisons for move in each.moves))

    def unneeded_excuses(self) -> list[Toleration]:
        roster = self._policy.roster
        if not roster or (self._is_partial and len(roster.cases) > 1):
            return []
        return tolerations_in(roster, roster.excuses.keys() - self._comparisons[-1].used)

    def unneeded_removals(self) -> list[Removal]:
        if self._is_partial or not self._base:
            return []
        return [each for each in self._policy.removed if each.reason and each not in self._used]

    def notes(self) -> list[str]:
        notes = list(dict.fromkeys(note for each in self._comparisons for note in each.notes))
        if self._base and not self._is_partial and (gone := self._comparisons[0].gone_skips()):
            notes.append(
                f"Skipped in the base, and now gone: {plural(len(gone), 'test')}, such as"
                f" {gone[0]}. That does not block."
            )
        if self._base and (count := len(self._base.troubled())):
            notes.append(
                f"The base is not green: {plural(count, 'check')} failed or broke there."
                " That excuses no failure here, and tests that it never reached are not held."
            )
        return notes
