"""Sorting pytest's reports into plain passes and the rest.

This runs three times for each test, so it does no more than it must.
"""

from collections import defaultdict
from collections.abc import Callable

import pytest


class Lane:
    """A plugin that holds passed phases back, and hands them on together."""

    def __init__(self, take: Callable[[list[pytest.TestReport]], None]) -> None:
        self._take = take
        self._held: list[pytest.TestReport] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._held.append(report)
        if report.when == "teardown" or report.outcome != "passed":
            held, self._held = self._held, []
            self._take(held)

    def flush(self) -> None:
        held, self._held = self._held, []
        self._take(held)


class WorkerLanes:
    """A plugin with a lane for each of xdist's workers."""

    def __init__(self, take: Callable[[list[pytest.TestReport]], None], begun: set[str]) -> None:
        self._lanes = defaultdict[object, Lane](lambda: Lane(take))
        self._begun = begun

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._begun.add(nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._lanes[getattr(report, "node", None)].pytest_runtest_logreport(report)

    def flush(self) -> None:
        for lane in self._lanes.values():
            lane.flush()
