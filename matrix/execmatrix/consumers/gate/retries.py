"""Flaky detection: which failed attempts a later attempt makes up for.

Only attempt numbers count. Order and times do not: two jobs that run one test on different
platforms also come one after the other.
"""

import sys
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from execmatrix.consumers.gate.policy import BASELINE_OUTCOMES
from execmatrix.consumers.gate.verdict import Cause, Group, Grouping, Place
from execmatrix.consumers.inputs import UNSEEN_CHECKS
from execmatrix.contract.records import Record, Subject

_FAILED = frozenset({"fail", "timeout", "tool-error", "unresolved"})

# The subject, and what its attempts share: a named series, or else the report they came from.
Series: TypeAlias = tuple[Subject, str]


class _FailedAttempt(NamedTuple):
    """A blocking record whose verdict waits for the later attempts."""

    series: Series
    attempt: int
    group: Group
    is_for_check: bool
    is_first_hand: bool
    place: Place


@dataclass(slots=True)
class _AttemptTotals:
    """What one attempt of a named series gave, over all its subjects."""

    records: int = 0
    has_pass: bool = False
    has_trouble: bool = False


class Retries:
    """The attempts of a run, gathered to find the flaky ones.

    Each record is given to `add_pass` or `add_other`, unless `defer` keeps it.
    """

    def __init__(self) -> None:
        self._failures: list[_FailedAttempt] = []
        self._causes = Grouping()  # Keeps the messages few.
        self._passes: dict[Series, list[int]] = defaultdict(list)
        # The last attempt in which a subject had a result that is no pass and does not block.
        self._last_reached: dict[Series, int] = {}
        # By the series' name, the revision and the attempt.
        self._totals: dict[tuple[str, str | None, int], _AttemptTotals] = defaultdict(
            _AttemptTotals
        )

    def add_pass(self, record: Record, *, required: bool) -> None:
        if (attempt := _attempt(record)) > 1:
            self._passes[_series(record)].append(attempt)
        if attempt:
            self._count(record).has_pass |= required

    def add_other(self, record: Record, *, blocks: bool) -> None:
        """An attempt passes in spite of a known skip, but not of a tolerated failure."""
        code = record.reason.code
        is_harmless = record.outcome in BASELINE_OUTCOMES or code == "expected-failure"
        self._count(record).has_trouble |= blocks or not is_harmless or code in UNSEEN_CHECKS
        is_result = record.outcome not in ("pass", "invocation-error") and code not in UNSEEN_CHECKS
        if is_result and not blocks and (attempt := _attempt(record)) > 1:
            series = _series(record)
            self._last_reached[series] = max(attempt, self._last_reached.get(series, 0))

    def may_defer(self, record: Record) -> bool:
        return _attempt(record) > 0 and _may_be_flaky(record)

    def defer(self, record: Record, cause: Cause, place: Place) -> None:
        """Keep a failed attempt until all are in."""
        attempt = _attempt(record)
        self._count(record).has_trouble = True
        group = self._causes.add(cause, record.subject.id)
        self._failures.append(
            _FailedAttempt(
                _series(record), attempt, group, _is_for_check(record), record.origin is None, place
            )
        )

    def _count(self, record: Record) -> _AttemptTotals:
        name = record.configuration.get("series")
        if type(name) is not str:
            return _AttemptTotals()
        totals = self._totals[name, record.subject.revision, _attempt(record)]
        totals.records += 1
        return totals

    def resolve(self) -> Iterator[tuple[Place, Cause, bool]]:
        """Each failed attempt's place and cause, and whether it was only flaky.

        Two failures with one number come from two runs, so each needs a later pass of its own.
        But one run may end with several records for the whole, which one whole pass answers.
        """
        for attempts in self._passes.values():
            attempts.sort()
        same_attempt = Counter(
            failure[:2] for failure in self._failures if failure.series in self._passes
        )
        last_passed: dict[tuple[str, str | None], int] = defaultdict(int)
        for (name, revision, attempt), totals in self._totals.items():
            if totals.has_pass and not totals.has_trouble:
                last_passed[name, revision] = max(attempt, last_passed[name, revision])
        for series, attempt, group, is_for_check, is_first_hand, place in self._failures:
            subject, name = series
            passes = self._passes.get(series, ())
            later = len(passes) - bisect_right(passes, attempt)
            wholly_passed = attempt < last_passed[name, subject.revision]
            _, _, code, _ = group.cause
            if code == "incomplete":
                is_flaky = later > 0 and wholly_passed
            else:
                is_flaky = (
                    later >= max(1, same_attempt[series, attempt])
                    or (code == "not-reached" and attempt < self._last_reached.get(series, 0))
                    or (wholly_passed and is_first_hand and later > 0)
                    or (
                        wholly_passed
                        and is_for_check
                        and self._totals[name, subject.revision, attempt].records == 1
                    )
                )
            yield place, group.cause, is_flaky


def _may_be_flaky(record: Record) -> bool:
    """A failure, or what an early end leaves: tests that it did not reach, and its own record."""
    code = record.reason.code
    if code in ("not-reached", "incomplete"):
        return True
    return record.outcome in _FAILED and code not in UNSEEN_CHECKS


def _is_for_check(record: Record) -> bool:
    """Only the record for a whole check says how the process ended; a report's entries do not."""
    has_ending = record.exit_code is not None or record.signal is not None
    return has_ending and record.origin is None and type(record.configuration.get("series")) is str


def _attempt(record: Record) -> int:
    number = record.configuration.get("attempt")
    return number if type(number) is int else 0


def _series(record: Record) -> Series:
    name = record.configuration.get("series")
    if type(name) is not str:
        name = record.origin.digest if record.origin else ""
    return record.subject, sys.intern(name)
