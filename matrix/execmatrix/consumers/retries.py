"""Telling a failed attempt that a later one passed from a failure beside somebody else's pass.

Only attempt numbers count. Order and times do not: two jobs that run one test on different
platforms also come one after the other.
"""

import sys
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from execmatrix.consumers.intake import UNSEEN_CHECKS
from execmatrix.consumers.verdict import Cause, Group, Grouping
from execmatrix.contract.records import Record, Subject

_FAILED = frozenset({"fail", "timeout", "tool-error", "unresolved"})

# The subject, and what its attempts share: a named series, or else the report they came from.
Series: TypeAlias = tuple[Subject, str]


class _Failure(NamedTuple):
    series: Series
    attempt: int
    group: Group


class Retries:
    def __init__(self) -> None:
        self._failures: list[_Failure] = []
        self._causes = Grouping()  # Keeps the messages few.
        self._passes: dict[Series, list[int]] = defaultdict(list)

    def see_pass(self, record: Record) -> None:
        if (attempt := _attempt(record)) > 1:
            self._passes[_series(record)].append(attempt)

    def hold(self, record: Record, cause: Cause) -> bool:
        """Keep a failed attempt until all are in. False if the record is none."""
        attempt = _attempt(record)
        if attempt < 1 or record.outcome not in _FAILED or record.reason.code in UNSEEN_CHECKS:
            return False
        group = self._causes.add(cause, record.subject.id)
        self._failures.append(_Failure(_series(record), attempt, group))
        return True

    def settle(self) -> Iterator[tuple[str, Cause, bool]]:
        """Each failed attempt's subject and cause, and whether it was only flaky.

        Two failures with one number come from two runs, so each needs a later pass of its own.
        """
        for attempts in self._passes.values():
            attempts.sort()
        rivals = Counter(
            failure[:2] for failure in self._failures if failure.series in self._passes
        )
        for series, attempt, group in self._failures:
            passes = self._passes.get(series, ())
            later = len(passes) - bisect_right(passes, attempt)
            yield series[0].id, group.cause, later >= max(1, rivals[series, attempt])


def _attempt(record: Record) -> int:
    number = record.configuration.get("attempt")
    return number if type(number) is int else 0


def _series(record: Record) -> Series:
    name = record.configuration.get("series")
    if type(name) is not str:
        name = record.origin.digest if record.origin else ""
    return record.subject, sys.intern(name)
