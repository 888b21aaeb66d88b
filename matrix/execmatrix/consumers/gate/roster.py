"""A roster: the tests that each job of a run had, and which of them did not run."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from itertools import chain, pairwise
from typing import Literal, NamedTuple, TypeAlias, get_args

from msgspec import Struct

# What a run may excuse in later ones. `optional` is for records that no gate requires.
ExcuseKind = Literal["skip", "unsupported", "expected-failure", "optional"]
EXCUSE_KINDS: tuple[ExcuseKind, ...] = get_args(ExcuseKind)
SourceLine: TypeAlias = tuple[str | None, int | None]
NO_SOURCE_LINE: SourceLine = (None, None)


class Excuse(NamedTuple):
    """The cases of one test that one job skipped, or expected to fail.

    `ids` are their parameters. A skip that `may_vanish` can stand for a whole file or class. One
    of `only_subtests` does not excuse the test as a whole.
    """

    cases: int
    reason: str
    ids: tuple[str, ...] = ()
    may_vanish: bool = False
    expires: date | None = None
    only_subtests: bool = False


class Roster(Struct):
    """For each job, its tests and how many cases each had. A run's only job may be nameless.

    `matrix` are the jobs that mostly run what another job runs too. The others are like shards.
    """

    cases: dict[str, dict[str, int]] = {}
    matrix: set[str] = set()
    # By test and kind, then by job.
    excuses: dict[tuple[str, ExcuseKind], dict[str, Excuse]] = {}
    # For the tests that were added to a baseline later, the mark below which they are written.
    slots: dict[str, int] = {}

    def tests(self) -> set[str]:
        return set(chain.from_iterable(self.cases.values()))

    def held_by_job(self) -> set[str]:
        """The tests that must stay in each of their jobs. All others may move between jobs."""
        if not self.matrix:
            return set()
        jobs = Counter(chain.from_iterable(self.cases.values()))
        return {test for job in self.matrix for test in self.cases[job] if jobs[test] > 1}

    def cells(self, others: Iterable[str] = ()) -> dict[str, list[str]]:
        """For each shard within the matrix, all shards of its cell, with those among `others`.

        Their names differ in one number, as `linux-1` and `linux-2` do, and they share few tests.
        """
        alike: dict[tuple[str, str], list[str]] = defaultdict(list)
        for job in sorted({*self.cases, *others}) if self.matrix else ():
            for number in re.finditer(r"\d+", job):
                alike[job[: number.start()], job[number.end() :]].append(job)
        cells: dict[str, list[str]] = {}
        # The last number in a name is the likeliest to count shards.
        for _, jobs in sorted(alike.items(), key=lambda item: -len(item[0][1])):
            tables = [self.cases[job] for job in jobs if job in self.cases]
            if len(tables) > 1 and all(
                2 * len(one.keys() & other.keys()) < min(len(one), len(other))
                for one, other in pairwise(tables)
            ):
                cells |= dict.fromkeys(jobs, jobs)
        return cells

    def cases_in(self, jobs: Iterable[str], test: str) -> int:
        return sum(self.cases[job].get(test, 0) for job in jobs if job in self.cases)

    def may_vanish(self, test: str, job: str) -> bool:
        """Whether the job only skipped the test, so that no evidence goes with it."""
        if (test, "skip") not in self.excuses and (test, "unsupported") not in self.excuses:
            return False
        excuses = (self.excuses.get((test, kind), {}).get(job) for kind in EXCUSE_KINDS)
        return sum(e.cases for e in excuses if e and e.may_vanish) >= self.cases[job][test]
