"""What the readers of test reports share: meanings, and markers that occur in several formats."""

import re
from functools import lru_cache
from math import inf

from execmatrix.contract.classification import Classification, exactly, one_of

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
# An attempt that a report only counts. No runner repeats a pass or a skip.
RETRIED = one_of("fail", "timeout", "tool-error")
# The test did not run, and the report does not say whether anyone chose that.
NOT_RUN = one_of("invocation-error", "skip")
BELOW_THRESHOLD = exactly("threshold-exceeded")
NOT_REACHED = exactly("not-reached")
# The tool ran the check and declined to judge it, as with a benchmark.
INCONCLUSIVE = one_of("fail", "pass", reason="inconclusive", stage="launched", ran=True)

# A group's name is repeated in each of its tests' ids.
MAX_GROUP_NAME = 1000
MAX_GROUP_DEPTH = 100

# Outcomes that do not explain a bad exit code.
UNTROUBLED = frozenset({"pass", "skip", "unsupported"})

CRASH_SIGNAL = "SIG(?:SEGV|ABRT|BUS|FPE|ILL)"
PYTEST_TIMEOUT = r"Failed: Timeout (?:\(>[\d.]++s\) from pytest-timeout\.|>[\d.]++s)"
JEST_TIMEOUT = r'(?:Error: )?thrown: "Exceeded timeout of \d++ ?ms for a (?:test|hook)'
JEST_WORKER = (
    r"\s*+(?:● Test suite failed to run\s*+)?A jest worker process \(pid=\d++\) was terminated by "
    "another process: signal="
)
VITEST_TIMEOUT = (
    r"(?:Test|Hook) timed out in \d++ms(?: while waiting for .*)?\."
    r'(?:\s++If this is a long-running|"?$)'
)
PLAYWRIGHT_TIMEOUT = (
    r'(?:Test timeout of \d++ms exceeded(?:\.| while (?:running|setting up) ")'
    r'|(?:"\w++" (?:hook|modifier)|Fixture "[^"]*+") timeout of \d++ms exceeded'
    r'|Tearing down "[^"]*+" exceeded the test timeout of \d++ms\.)'
)
CUCUMBER_TIMEOUT = (
    r"function timed out, ensure the (?:promise resolves|callback is executed) within \d++ milli"
)
ROBOT_FIXTURE = r"(?:Setup|Teardown|Parent suite (?:setup|teardown)) failed:\n"
ROBOT_TIMEOUT = rf"(?:{ROBOT_FIXTURE})?(?:Test|Task|Keyword) timeout \d[\w ]*? exceeded\.(?m:$)"
ROBOT_SIGNAL = f"(?:{ROBOT_FIXTURE})?Execution terminated by signal(?m:$)"
ROBOT_STOPPED = (
    r"(?:Test execution stopped due to a fatal error|(?:Failure|Error) "
    r"occurred and exit-on-(?:failure|error) mode is in use)\.(?m:$)"
)
MOCHA_TIMEOUT = r"Timeout of \d++ms exceeded\.(?: For async tests| Ensure the done| \(|(?m:$))"
MOCHA_HOOK = r'(?:.*? )??"(?:before|after) (?:all|each)" hook(?:$|: | for "| in ")'
# What node:test says in a comment, and in no test's line, when it makes the run fail.
_NODE_LATE_ERROR = (
    r'(?:Error|Warning): (?:Test (?:hook )?".*"(?: at .*)?|A resource) generated asynchronous '
    "activity after (?:the|a) test ended"
)
_NODE_LOW_COVERAGE = r"Error: [\d.]++% \w++ coverage does not meet threshold of "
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


def node_run_problem(comment: str) -> Classification | None:
    """What a comment of node:test says went wrong outside all tests."""
    if not comment.startswith(("Error: ", "Warning: ")):
        return None
    if re.match(_NODE_LATE_ERROR, comment[: MAX_GROUP_NAME * 4]):
        return BROKE
    return BELOW_THRESHOLD if re.match(_NODE_LOW_COVERAGE, comment) else None


def without_colour(text: str) -> str:
    return re.sub(COLOUR, "", text) if "\x1b" in text else text


def base_name(path: str) -> str:
    """A file's name, for an id. An absolute path differs from one checkout to the next."""
    return path[max(path.rfind("/"), path.rfind("\\")) + 1 :][:MAX_GROUP_NAME]


@lru_cache(4096)  # Most runners round to milliseconds, so few times differ.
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
