"""A roster: the tests that each job of a run had, and which of them did not run."""

from collections import Counter
from datetime import date
from itertools import chain
from typing import Literal, NamedTuple, TypeAlias, get_args

from msgspec import Struct

# What a run may excuse in later ones. `optional` is for records that no gate requires.
ExcuseKind = Literal["skip", "unsupported", "expected-failure", "optional"]
EXCUSE_KINDS: tuple[ExcuseKind, ...] = get_args(ExcuseKind)
SourceLine: TypeAlias = tuple[str | None, int | None]
NO_SOURCE_LINE: SourceLine = (None, None)


class Excuse(NamedTuple):
    """The cases of one test that one job skipped, or expected to fail.

    `ids` are their parameters. A skip that `may_vanish` can stand for a whole file or class.
    """

    cases: int
    reason: str
    ids: tuple[str, ...] = ()
    may_vanish: bool = False
    expires: date | None = None


class Roster(Struct):
    """For each job, its tests and how many cases each had. A run's only job may be nameless.

    `matrix` are the jobs that mostly run what another job runs too. The others are like shards.
    """

    cases: dict[str, dict[str, int]] = {}
    matrix: set[str] = set()
    # By test and kind, then by job.
    excuses: dict[tuple[str, ExcuseKind], dict[str, Excuse]] = {}

    def tests(self) -> set[str]:
        return set(chain.from_iterable(self.cases.values()))

    def held_by_job(self) -> set[str]:
        """The tests that must stay in each of their jobs. All others may move between jobs."""
        if not self.matrix:
            return set()
        jobs = Counter(chain.from_iterable(self.cases.values()))
        return {test for job in self.matrix for test in self.cases[job] if jobs[test] > 1}

    def may_vanish(self, test: str, job: str) -> bool:
        """Whether the job only skipped the test, so that no evidence goes with it."""
        if (test, "skip") not in self.excuses and (test, "unsupported") not in self.excuses:
            return False
        excuses = (self.excuses.get((test, kind), {}).get(job) for kind in EXCUSE_KINDS)
        return sum(e.cases for e in excuses if e and e.may_vanish) >= self.cases[job][test]
