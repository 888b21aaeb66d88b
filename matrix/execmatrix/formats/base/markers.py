"""What the readers of test reports share: meanings, and markers that occur in several formats."""

import re
from math import inf

from execmatrix.contract.classification import exactly, one_of

FAILED = exactly("check-failed")
SKIPPED = exactly("declined")
DISABLED = exactly("disabled")
TIMED_OUT = exactly("deadline-exceeded")
BROKE = exactly("process-error")
CRASHED = exactly("crashed")
SETUP_BROKE = exactly("setup-error")
EXHAUSTED = exactly("resource-exhausted")
CANCELLED = exactly("cancelled")
CANCELLED_EARLY = exactly("cancelled", "planned")
TERMINATED = exactly("terminated")
EXPECTED_FAILURE = one_of("fail", "skip", "timeout", "tool-error", reason="expected-failure")
# A to-do that shows no failure passed against expectation, or was never run.
TO_DO = one_of("pass", "skip", reason="expected-failure")
NOT_REACHED = exactly("not-reached")
# The tool ran the check and declined to judge it, as with a benchmark.
INCONCLUSIVE = one_of("fail", "pass", reason="inconclusive", stage="launched", ran=True)

# A group's name is repeated in each of its tests' ids.
MAX_GROUP_NAME = 1000

# Outcomes that do not explain a bad exit code.
UNTROUBLED = frozenset({"pass", "skip", "unsupported"})

CRASH_SIGNAL = "SIG(?:SEGV|ABRT|BUS|FPE|ILL)"
PYTEST_TIMEOUT = r"Failed: Timeout (?:\(>[\d.]++s\) from pytest-timeout\.|>[\d.]++s)"
VITEST_TIMEOUT = r"(?:Test|Hook) timed out in \d++ms\.(?:\s++If this is a long-running|\"?$)"
MOCHA_TIMEOUT = r"Timeout of \d++ms exceeded\.(?: For async tests| Ensure the done| \(|(?m:$))"
MOCHA_HOOK = r'(?:.*? )??"(?:before|after) (?:all|each)" hook(?:$|: | for "| in ")'
BATS_SETUP = r"\((?:from function .*+\n )*?from function `(?:setup|teardown)(?:_file|_suite)?' in "
BATS_INTERRUPT = r"Received SIGINT, aborting \.\.\."
BATS_SHORTFALL = r"bats warning: Executed \d++ instead of expected \d++ tests"
# The runtime prints these at the start of a line; what a test logs is indented.
GO_MARKERS = (
    ("panic: test timed out after ", TIMED_OUT),
    ("panic: ", CRASHED),
    ("fatal error: ", CRASHED),
    ("signal: segmentation fault", CRASHED),
    ("signal: aborted", CRASHED),
    ("signal: killed", TERMINATED),
    ("signal: terminated", TERMINATED),
    ("signal: interrupt", TERMINATED),
)

COLOUR = r"\x1b\[[0-9;?]*+[A-Za-z]"


def milliseconds(seconds: str | None) -> float | None:
    """A stated time, without the error that multiplying a float would add."""
    if not seconds or seconds[0] == "-":
        return None
    try:
        return float(seconds + "e3")
    except ValueError:
        pass
    # Of a comma and a point, the later one is the decimal mark.
    mark = "," if seconds.rfind(",") > seconds.rfind(".") else "."
    plain = re.sub(r"[\s.]" if mark == "," else r"[\s,]", "", seconds).replace(",", ".")
    number = re.fullmatch(r"([\d.]++)(?:e([+-]?\d{1,3}))?s?", plain, re.IGNORECASE)
    try:
        value = float(f"{number[1]}e{int(number[2] or 0) + 3}") if number else inf
    except ValueError:
        return None
    return value if value < inf else None
