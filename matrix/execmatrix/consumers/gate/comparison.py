"""A run held against a roster: the tests that it lacks, and the skips that are new."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from execmatrix.consumers.gate.jobs import is_part_of, renamed_jobs
from execmatrix.consumers.gate.moves import find_moves, likely_renames, summarise_moves
from execmatrix.consumers.gate.roster import Excuse, ExcuseKind, Roster
from execmatrix.consumers.gate.run_log import Note, Run
from execmatrix.consumers.gate.verdict import Place
from execmatrix.support.text import plural


class Lack(NamedTuple):
    """A test, under its earlier name, of which a job has fewer cases than it had."""

    test: str
    job: str
    cases: int
    expected: int


class Ruling(NamedTuple):
    """What a roster says of an open note: it is new, or excused, perhaps only until a past day."""

    is_excused: bool
    expired: date | None = None


_NEW, _EXCUSED = Ruling(False), Ruling(True)


class Comparison:
    """`now` is the run's own roster.

    A `partial` run is not all jobs of a pipeline: only those that it has, and `job`, are held.
    """

    def __init__(
        self, before: Roster, run: Run, now: Roster, *, partial: bool, job: str | None
    ) -> None:
        self.before, self._run, self._now = before, run, now
        self._by_job = before.held_by_job()
        self.notes: list[str] = []
        # The job of a matrix that was the earlier run's only one, if that is known.
        self.lone_job: str | None = None
        self.is_one_jobs_worth = self.may_be_in_other_shard = False
        self.used: set[tuple[str, ExcuseKind]] = set()
        self._known, self._present = before.tests(), now.tests()
        self.new_names = find_moves(self._known, self._present)
        self._old_names = {new: old for old, new in self.new_names.items()}
        jobs = [] if partial else renamed_jobs(before.cases, now.cases, run.names)
        self._new_jobs = {move.old: move.new for move in jobs}
        self._old_jobs = {move.new: move.old for move in jobs}
        self._cells = before.cells(map(self.old_job, now.cases))
        # The names of shards and of a lone report do not matter.
        shown = [move for move in jobs if move.old in before.matrix]
        self.moves = [*shown, *summarise_moves(self.new_names)]
        self._is_partial = partial and before.cases.keys() != {""}
        self._job = job
        self._spent = Counter[object]()

    def old_name(self, test: str) -> str:
        return self._old_names.get(test, test)

    def old_job(self, job: str) -> str:
        return self._old_jobs.get(job, job)

    def new_job(self, job: str) -> str:
        return self._new_jobs.get(job, job)

    def added(self) -> set[str]:
        return self._present - self._known - self._old_names.keys()

    def likely_renames(self, places: Iterable[Place]) -> dict[str, str]:
        vanished, added, log = self._known - self._present, self.added(), self._run.log
        gone = {p.subject: (p.file, p.line) for p in places if p.subject in vanished}
        lines = zip(log.tests, log.source_lines, strict=True)
        return likely_renames(gone, {t: line for t, line in lines if t in added}, self.new_names)

    def gone_skips(self) -> list[str]:
        """The tests that no job has now, and that may vanish because all jobs skipped them."""
        before = self.before
        skipped = {test for test, _ in before.excuses if test not in self.new_names}
        return sorted(
            test
            for test in skipped - self._present
            if all(before.may_vanish(test, j) for j, has in before.cases.items() if test in has)
        )

    def is_held_by_job(self, test: str) -> bool:
        return test in self._by_job

    def is_lost(self, job: str) -> bool:
        return bool(job) and len(self.before.cases) > 1 and job not in self._now.cases

    def lacks(self) -> Iterator[Lack]:
        if not self._is_partial:
            yield from self._lacks(self.before.cases)
            self._note_small_new_jobs()
            return
        had, has = self.before.cases, self._now.cases
        if has.keys() == {""}:
            # Beside named jobs, the nameless one is no job's worth, but what was left over.
            yield from self._lacks_of_unknown("")
            return
        named = [j for j in had if j in has or (self._job and is_part_of(j, self._job))]
        siblings = {_unnumbered(job) for job in had.keys() - named}
        for lack in self._lacks({job: had[job] for job in named}):
            if lack.job not in self.before.matrix or lack.job in self._cells:
                self.may_be_in_other_shard |= _unnumbered(lack.job) in siblings
            yield lack
        for job in sorted(has.keys() - had.keys()):
            yield from self._lacks_of_unknown(job)
        if len(named) > 1 and not self._job and (absent := sorted(had.keys() - {"", *named})):
            self.notes.append(
                f"These jobs were not part of this run: {_some(absent)}."
                " Only `gate` on the results of all jobs blocks on a lost one."
            )

    def _note_small_new_jobs(self) -> None:
        """Nothing says what a new job should run, but it may be meant to run what the others do."""
        had, now = self.before.cases, self._now
        least = min((len(had[job]) for job in self.before.matrix or had), default=0)
        for job in sorted(now.matrix - {self.lone_job}):
            if self.old_job(job) not in had and (count := len(now.cases[job])) < least:
                self.notes.append(
                    f"The job {job} has only {plural(count, 'test')}, and no earlier job has its"
                    f" name. Each of those had at least {least:,}."
                )

    def _lacks(self, held: dict[str, dict[str, int]]) -> Iterator[Lack]:
        new_name = self.new_names.get
        short: dict[str, str] = {}
        for old_job, tests in held.items():
            job = self.lone_job or self.new_job(old_job)
            cases = self._now.cases.get(job, {}).get
            for test, expected in tests.items():
                found = cases(new_name(test, test), 0)
                if found >= expected or self.before.may_vanish(test, old_job):
                    continue
                if not found and new_name(test, test) in self._new_groups:
                    continue
                if test not in self._by_job and not self.lone_job:
                    short.setdefault(test, job)
                    continue
                lacking = expected - found
                if cell := self._cells.get(old_job):
                    has = self._now.cases_in(map(self.new_job, cell), new_name(test, test))
                    lacking = min(lacking, self.before.cases_in(cell, test) - has)
                if lacking > 0:
                    yield Lack(test, job, lacking, expected)
        if short:
            yield from self._lacks_in_all_jobs(held, short)

    @cached_property
    def _new_groups(self) -> set[str]:
        """A test that has got subtests, or reaches them again, has no record of its own."""
        return {test.rpartition("::")[0] for test in self.added()} - self._present

    def _lacks_in_all_jobs(
        self, held: dict[str, dict[str, int]], short: dict[str, str]
    ) -> Iterator[Lack]:
        """Shards add up. The jobs of a matrix repeat each other, and do not."""
        expected, spread = Counter[str](), Counter[str]()
        for job, tests in held.items():
            for test in tests:
                if test in short and not self.before.may_vanish(test, job):
                    expected[test] += tests[test]
                    spread[test] += 1
        added_up, most = Counter[str](), Counter[str]()
        for job, tests in self._now.cases.items():
            for name, cases in tests.items():
                if (test := self.old_name(name)) in short:
                    if job in self._now.matrix and spread[test] == 1:
                        most[test] = max(most[test], cases)
                    else:
                        added_up[test] += cases
        for test, job in short.items():
            if (lacking := expected[test] - max(added_up[test], most[test])) > 0:
                yield Lack(test, job, lacking, expected[test])

    def _lacks_of_unknown(self, job: str) -> Iterator[Lack]:
        """One job's worth: what the jobs that are most like this one have in common.

        Shards count whole if it ran any of their tests.
        """
        before = self.before
        own = {self.old_name(test): cases for test, cases in self._now.cases[job].items()}
        shared = {other: len(tests.keys() & own.keys()) for other, tests in before.cases.items()}
        touched = [other for other in before.cases if shared[other]]
        if not touched and self._now.cases.keys() != {""}:
            self.notes += [f"The job {job} is new, and no earlier test is its own."] * bool(job)
            return
        touched = touched or list(before.cases)
        like = [other for other in touched if other not in before.matrix]
        expected = Counter[str]()
        for other in like:
            tests = before.cases[other]
            expected.update({t: n for t, n in tests.items() if not before.may_vanish(t, other)})
        if matrix := [other for other in touched if other in before.matrix]:
            best = min(matrix, key=lambda other: len(before.cases[other]) - 2 * shared[other])
            tests = before.cases[best]
            peers = [o for o in matrix if 2 * len(before.cases[o].keys() & tests) >= len(tests)]
            like += peers
            common = {t: min(before.cases[other].get(t, 0) for other in peers) for t in tests}
            expected |= Counter({t: n for t, n in common.items() if not before.may_vanish(t, best)})
        which = f"The job {job} is new, and" if job else "This run"
        self.is_one_jobs_worth = True
        self.notes.append(f"{which} must have the tests that these jobs share: {_some(like)}.")
        for test, cases in expected.items():
            if own.get(test, 0) < cases:
                yield Lack(test, job, cases - own.get(test, 0), cases)

    def rulings(self, job: str, today: date) -> Iterator[tuple[Note, Ruling]]:
        """For each open note of the job, in an order that is the same for every roster."""
        run, present = self._run, None
        for view, parts in run.views(run.jobs[job]).items():
            alike: dict[tuple[str, ExcuseKind], list[Note]] = defaultdict(list)
            settled = set()
            for note in chain.from_iterable(part.notes for part in parts):
                if note.is_open and note.kind != "trouble":
                    alike[run.log.tests[note.case], note.kind].append(note)
                else:
                    settled.add(note.case)
            for (name, kind), notes in alike.items():
                test = self.old_name(name)
                excuses, is_shared = self._excuses(test, kind, job)
                if kind == "optional":
                    is_excused = bool(excuses) or not self._was_required(test, job)
                    yield from ((note, Ruling(is_excused)) for note in notes)
                    continue
                ids = {parameters for excuse in excuses for parameters in excuse.ids}
                listed = {run.log.numbers.get(name + parameters) for parameters in ids}
                # A case that runs now does not hand its excuse to another. A renamed one does.
                if others := listed - {note.case for note in notes} - {None}:
                    present = present or run.cases(job)
                    others = others - settled if is_shared else (others & present) - settled
                    if is_shared:
                        others -= self._noted_anywhere
                key = (test, kind, view) if is_shared else None
                left = sum(e.cases for e in excuses) - len(others) - self._spent[key]
                exact = sum(note.case in listed for note in notes)
                spare, left = left - exact, max(left, min(exact, sum(e.cases for e in excuses)))
                past = [e.expires for e in excuses if e.expires and e.expires < today]
                only_subtests = all(excuse.only_subtests for excuse in excuses)
                for note in notes:
                    spare -= note.case not in listed
                    if left <= 0 or (note.case not in listed and spare < 0):
                        yield note, _NEW
                        continue
                    left -= 1
                    self._spent[key] += is_shared
                    self.used.add((test, kind))
                    if only_subtests and note.scope == "test":
                        yield note, _NEW
                    else:
                        yield note, Ruling(False, min(past)) if past else _EXCUSED

    @cached_property
    def _noted_anywhere(self) -> set[int]:
        return {note.case for job in self._run.jobs for note in self._run.notes(job)}

    def _excuses(self, test: str, kind: ExcuseKind, job: str) -> tuple[list[Excuse], bool]:
        """The excuses that hold for the job, and whether it shares them with other shards."""
        by_job, old_job = self.before.excuses.get((test, kind), {}), self.old_job(job)
        if test not in self._by_job:
            return list(by_job.values()), job not in self._now.matrix
        if test in self.before.cases.get(old_job, ()) or (kind == "optional" and old_job in by_job):
            return [by_job[old_job]] if old_job in by_job else [], False
        if self.before.cases_in(cell := self._cells.get(old_job, ()), test):
            return [by_job[other] for other in cell if other in by_job], False
        # A new job may skip what any other did.
        return sorted(by_job.values(), key=lambda excuse: -excuse.cases)[:1], False

    def _was_required(self, test: str, job: str) -> bool:
        if test in self._by_job:
            return test in self.before.cases.get(self.old_job(job), ())
        return test in self._known


def _some(jobs: list[str]) -> str:
    return ", ".join(sorted(jobs)[:5]) + ", ..." * (len(jobs) > 5)


def _unnumbered(job: str) -> str:
    return re.sub(r"\d+", "0", job)
