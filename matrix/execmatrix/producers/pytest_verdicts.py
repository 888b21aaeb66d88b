"""What one of pytest's reports says went wrong. Outcomes agree with those read from JUnit."""

import re
from typing import NamedTuple

import pytest

from execmatrix.contract.meaning import UNKNOWN_WORD, Meaning, exactly
from execmatrix.formats import signs
from execmatrix.producers.programs import storable
from execmatrix.support.text import shorten

_MESSAGE_WIDTH = 2000
_ASSERTION = re.compile(r"assert |AssertionError\b")
_ASSERTION_FAILED = exactly("assertion-failed")
# xdist's report on the test that a worker died in.
CRASH_PHASE = "???"


class Finding(NamedTuple):
    meaning: Meaning
    message: str | None = None


def finding_of(report: pytest.TestReport | pytest.CollectReport) -> Finding:
    """For a report that did not pass. `rerun` is a failure that will be tried again."""
    phase: str | None = report.when
    message = _message(report)
    meaning = UNKNOWN_WORD
    if hasattr(report, "wasxfail"):
        meaning, message = signs.EXPECTED_FAILURE, str(report.wasxfail)
    elif report.skipped:
        meaning, message = signs.SKIPPED, message.removeprefix("Skipped: ")
        if phase == "collect":
            message = f"collection skipped: {message}"
    elif report.outcome not in ("failed", "rerun"):
        message = f"pytest's outcome is {report.outcome}"
    elif phase == CRASH_PHASE:
        meaning = signs.CRASHED
    elif re.fullmatch(signs.PYTEST_TIMEOUT, message):
        meaning = signs.TIMED_OUT
    elif phase != "call":
        meaning, message = signs.SETUP_BROKE, f"{phase} failed: {message}"
    else:
        meaning = _ASSERTION_FAILED if _ASSERTION.match(message) else signs.FAILED
    return Finding(meaning, storable(shorten(message, _MESSAGE_WIDTH)) or None)


def _message(report: pytest.TestReport | pytest.CollectReport) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2])
    if crash := getattr(report.longrepr, "reprcrash", None):
        return str(crash.message)
    return report.longreprtext.strip().rpartition("\n")[2].removeprefix("E ").strip()
