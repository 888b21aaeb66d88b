"""The fixed markers with which each tool refines JUnit's own elements."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from execmatrix.contract.classification import (
    CONTRADICTORY,
    INCOMPLETE,
    UNKNOWN_WORD,
    Classification,
    exactly,
)
from execmatrix.formats.base import markers
from execmatrix.formats.base.markers import (
    BROKE,
    CANCELLED,
    CRASH_SIGNAL,
    CRASHED,
    SETUP_BROKE,
    TERMINATED,
    TIMED_OUT,
)

_BAD = ("failure", "error")
_FAILURE, _ERROR, _SKIPPED = ("failure",), ("error",), ("skipped",)


class JunitMarker(NamedTuple):
    """A tool's marker in an entry. Each pattern must match at the start of its field.

    The fields are the element's `type`, `message` and `text`, its entry's `name`, `classname`,
    `status` and `time`, and `same`, which is "yes" if name and classname are equal.
    """

    tool: str
    elements: tuple[str, ...]
    shown: str
    meaning: Classification
    patterns: Mapping[str, str]


def _line(pattern: str) -> str:
    return rf"(?s:.*?)(?m:^{pattern})"


_IN_FIXTURE = 'failed on (?:setup|teardown) with "'
_JEST_SUITE = "Test suite failed to run$"
_NODE_FILE = {"message": "test failed$", "type": "testCodeFailure$"}
_NODE_EXIT = r"(?s:.*?)\bcause: 'test failed',\s++exitCode: "
_BATS_STACK = (
    r"(?:\((?:in test file|from function) .*+\n(?: (?:in test file|from function) .*+\n)*+)?"
)
_GO = {"message": "Failed$"}
_GO_MAIN = {"name": "TestMain$", "classname": "$"}
_CTEST_FAIL, _CTEST_NOT_RUN = {"status": "fail$"}, {"status": "notrun$"}
_NEXTEST_ABORT = {"type": "test abort$"}
_ROBOT = {"type": "AssertionError$"}

# The first that fits counts. A file that names its tool is held against that tool's rows only.
MARKERS = tuple(JunitMarker(*row) for row in (
    ("pytest", _BAD, "message `Failed: Timeout (>Ns) from pytest-timeout.`, also of a fixture",
     TIMED_OUT, {"message": f'(?:{_IN_FIXTURE})?{markers.PYTEST_TIMEOUT}"?$'}),
    ("pytest", _BAD, "message `worker 'gwN' crashed while running`", CRASHED,
     {"message": rf"(?:{_IN_FIXTURE})?worker 'gw\d++' crashed while running '"}),
    ("pytest", _ERROR, "message `failed on setup with`, `failed on teardown with` or "
     "`collection failure`", SETUP_BROKE,
     {"message": "failed on (?:setup|teardown) with|collection failure$"}),
    ("pytest", _SKIPPED, "type `pytest.xfail`", markers.EXPECTED_FAILURE,
     {"type": r"pytest\.xfail$"}),

    ("jest", _FAILURE, 'text `Error: thrown: "Exceeded timeout of N ms for a test` or `hook`',
     TIMED_OUT, {"text": markers.JEST_TIMEOUT}),
    ("jest", _BAD, "class `Test suite failed to run`, a worker ended by a crash signal", CRASHED,
     {"classname": _JEST_SUITE, "text": markers.JEST_WORKER + CRASH_SIGNAL}),
    ("jest", _BAD, "class `Test suite failed to run`, a worker ended by another signal", TERMINATED,
     {"classname": _JEST_SUITE, "text": markers.JEST_WORKER + "SIG"}),
    ("jest", _BAD, "class `Test suite failed to run`", SETUP_BROKE, {"classname": _JEST_SUITE}),
    ("jest", _FAILURE, "name `Test execution failure: could be caused by test hooks like`",
     SETUP_BROKE, {"name": " ?Test execution failure: could be caused by test hooks like"}),

    ("vitest", _FAILURE, "message `Test timed out in Nms.` or `Hook timed out in Nms.`", TIMED_OUT,
     {"message": markers.VITEST_TIMEOUT}),
    ("vitest", _FAILURE, "name and class are both the test file", SETUP_BROKE,
     {"same": "yes", "status": "$", "name": r".*\.[cm]?[jt]sx?$"}),

    ("mocha", _FAILURE, "text `Timeout of Nms exceeded.`", TIMED_OUT,
     {"text": "(?:Error: )?" + markers.MOCHA_TIMEOUT}),
    ("mocha", _FAILURE, 'name `"before all" hook`, and the other three hooks', SETUP_BROKE,
     {"name": markers.MOCHA_HOOK}),

    ("node", _FAILURE, "type `testTimeoutFailure`", TIMED_OUT, {"type": "testTimeoutFailure$"}),
    ("node", _FAILURE, "type `hookFailed`", SETUP_BROKE, {"type": "hookFailed$"}),
    ("node", _FAILURE, "type `cancelledByParent`, time 0", markers.CANCELLED_EARLY,
     {"type": "cancelledByParent$", "time": "[0.,]++$"}),
    ("node", _FAILURE, "type `cancelledByParent` or `testAborted`", CANCELLED,
     {"type": "(?:cancelledByParent|testAborted)$"}),
    ("node", _FAILURE, "message `test failed`, text `signal:` with a crash signal", CRASHED,
     _NODE_FILE | {"text": rf"{_NODE_EXIT}null,\s++signal: '{CRASH_SIGNAL}'"}),
    ("node", _FAILURE, "message `test failed`, text `signal:` with another signal", TERMINATED,
     _NODE_FILE | {"text": rf"{_NODE_EXIT}null,\s++signal: 'SIG"}),
    ("node", _FAILURE, "message `test failed`, text `exitCode: N`", BROKE,
     _NODE_FILE | {"text": rf"{_NODE_EXIT}\d"}),
    ("node", _SKIPPED, "type `todo`", markers.TO_DO, {"type": "todo$"}),

    *(("gotestsum", _FAILURE, f"message `Failed`, a line `{start.strip()}`", meaning,
       _GO | {"text": _line(start)}) for start, meaning in markers.GO_MARKERS),
    ("gotestsum", _FAILURE, "name `TestMain`, no class, `[build failed]` or `[setup failed]`",
     SETUP_BROKE, _GO_MAIN | {"text": _line(r"FAIL\s++\S++ \[(?:build|setup) failed\]")}),
    ("gotestsum", _FAILURE, "name `TestMain`, no class", BROKE, _GO | _GO_MAIN),

    ("ctest", _FAILURE, "status `fail`, message `Timeout`", TIMED_OUT,
     _CTEST_FAIL | {"message": "Timeout$"}),
    ("ctest", _FAILURE, "status `fail`, message `SEGFAULT`, `Subprocess aborted`, `ILLEGAL`, "
     "`NUMERICAL` or `Bus error`", CRASHED,
     _CTEST_FAIL | {"message": "(?:SEGFAULT|Subprocess aborted|ILLEGAL|NUMERICAL|Bus error)$"}),
    ("ctest", _FAILURE, "status `fail`, message `Subprocess killed`, `Subprocess terminated`, "
     "`INTERRUPT` or a signal's name", TERMINATED,
     _CTEST_FAIL | {"message": "(?:Subprocess (?:killed|terminated)|INTERRUPT|SIG[A-Z0-9]++)$"}),
    ("ctest", _FAILURE, "status `fail` or `notrun`, message `BAD_COMMAND`", exactly("spawn-failed"),
     {"status": "(?:fail|notrun)$", "message": "BAD_COMMAND$"}),
    ("ctest", _SKIPPED, "status `notrun`, message `Unable to find executable`",
     exactly("executable-missing"), _CTEST_NOT_RUN | {"message": "Unable to find executable$"}),
    ("ctest", _SKIPPED, "status `notrun`, message `Required Files Missing`",
     exactly("input-missing"), _CTEST_NOT_RUN | {"message": "Required Files Missing$"}),
    ("ctest", _SKIPPED, "status `notrun`, message `Fixture dependency failed`",
     markers.NOT_REACHED, _CTEST_NOT_RUN | {"message": "Fixture dependency failed$"}),
    ("ctest", _SKIPPED, "status `notrun`, name equal to class, another message than `SKIP_...`",
     markers.NOT_RUN,
     _CTEST_NOT_RUN | {"same": "yes", "message": "(?!SKIP_|Disabled$)."}),

    ("bats", _FAILURE, "the failed command's line ends `failed due to timeout`", TIMED_OUT,
     {"type": "failure$", "text": rf"{_BATS_STACK} *+`.*' failed due to timeout(?m:$)"}),
    ("bats", _FAILURE, "a line `Received SIGINT, aborting ...`", CANCELLED,
     {"type": "failure$", "text": _line(markers.BATS_INTERRUPT + "$")}),
    ("bats", _FAILURE, "text ``(from function `setup'``, or another setup or teardown function",
     SETUP_BROKE, {"text": markers.BATS_SETUP}),
    ("bats", _FAILURE, "no name, and the class is a `.bats` file", SETUP_BROKE,
     {"type": "failure$", "name": "$", "classname": r".*\.bats$"}),

    ("playwright", _BAD, "message `Test timeout of Nms exceeded`, also of a hook or fixture",
     TIMED_OUT, {"type": "Error$", "message": markers.PLAYWRIGHT_TIMEOUT}),
    ("playwright", _BAD, "type `FAILURE`, and the same after the text's heading", TIMED_OUT,
     {"type": "FAILURE$", "text": rf".*+\n\s*+{markers.PLAYWRIGHT_TIMEOUT}"}),

    ("cucumber", _FAILURE, "message `function timed out, ensure the`", TIMED_OUT,
     {"message": markers.CUCUMBER_TIMEOUT}),
    ("cucumber", _FAILURE, "text `Error: function timed out, ensure the`", TIMED_OUT,
     {"text": "Error: " + markers.CUCUMBER_TIMEOUT}),

    ("robot", _FAILURE, "message `Test timeout N exceeded.`, also of a task or keyword", TIMED_OUT,
     _ROBOT | {"message": markers.ROBOT_TIMEOUT}),
    ("robot", _FAILURE, "message `Execution terminated by signal`", CANCELLED,
     _ROBOT | {"message": markers.ROBOT_SIGNAL}),
    ("robot", _FAILURE, "message `Setup failed:` or `Teardown failed:`, also of a parent suite",
     SETUP_BROKE, _ROBOT | {"message": markers.ROBOT_FIXTURE}),
    ("robot", _FAILURE, "message `Test execution stopped due to a fatal error.`, or that "
     "`exit-on-failure` or `exit-on-error` is in use", markers.NOT_REACHED,
     _ROBOT | {"message": markers.ROBOT_STOPPED}),

    ("behave", _BAD, "status `failed`, message `HOOK-ERROR in`", SETUP_BROKE,
     {"status": "failed$", "message": "HOOK-ERROR in (?:before|after)_"}),

    ("googletest", _FAILURE, "status `run`, no name and no class", SETUP_BROKE,
     {"status": "run$", "name": "$", "classname": "$"}),

    ("testng", _ERROR, "type `org.testng.SkipException`", markers.SKIPPED,
     {"type": r"org\.testng\.SkipException$"}),
    ("testng", _BAD, "type `org.testng.internal.thread.ThreadTimeoutException`", TIMED_OUT,
     {"type": r"org\.testng\.internal\.thread\.ThreadTimeoutException$"}),

    ("surefire", _BAD, "type `org.junit.runners.model.TestTimedOutException`", TIMED_OUT,
     {"type": r"org\.junit\.runners\.model\.TestTimedOutException$"}),
    ("surefire", _BAD, "type `java.util.concurrent.TimeoutException`, message "
     "`name() timed out after`", TIMED_OUT,
     {"type": r"java\.util\.concurrent\.TimeoutException$",
      "message": r"(?:[\w.]++: )?[\w$]++\([^)]*+\) timed out after \d"}),
    ("surefire", _ERROR, "a Java exception in an entry named for its class", SETUP_BROKE,
     {"same": "yes", "type": r"\w++\.[\w.$]++$"}),
    ("surefire", _ERROR, "a Java exception in an entry with a class and no name", SETUP_BROKE,
     {"name": "$", "classname": ".", "type": r"\w++\.[\w.$]++$"}),
    ("surefire", _BAD, "Gradle's `initializationError`, `executionError` or `classMethod`",
     SETUP_BROKE, {"name": "(?:initializationError|executionError|classMethod)$",
                   "type": r"\w++\.[\w.$]++$"}),

    ("phpunit", _BAD, "type `RiskyTestError`, text `Execution aborted after N second`",
     TIMED_OUT, {"type": r"PHPUnit\\Framework\\Risky",
                 "text": r"(?:.*+\n)?Execution aborted after \d++ second"}),
    ("phpunit", _FAILURE, "type `SyntheticError`, text `Exception in` a class's hook", SETUP_BROKE,
     {"type": r"PHPUnit\\Framework\\SyntheticError$", "text": r".*+\nException in [^\s:]++::"}),

    ("cargo-nextest", _BAD, "type `test timeout`", TIMED_OUT, {"type": "test timeout$"}),
    ("cargo-nextest", _BAD, "type `test abort`, a signal that is no crash signal", TERMINATED,
     _NEXTEST_ABORT | {"message": rf"process aborted with signal \d++ \((?!{CRASH_SIGNAL})"}),
    ("cargo-nextest", _BAD, "type `test abort`", CRASHED, _NEXTEST_ABORT),

    ("execmatrix", _ERROR + _SKIPPED, "type `execmatrix.OUTCOME`, where the carried record is gone",
     UNKNOWN_WORD, {"type": r"execmatrix\.(?!(?:skip|tool-error)$)"}),
))  # fmt: skip


_Conditions: TypeAlias = list[tuple[str, re.Pattern[str]]]


def refined(tool: str | None, element: str, fields: Mapping[str, str]) -> Classification | None:
    screens, rows = _rows(tool, element, fields["type"], fields["status"], fields["same"])
    for field, screen in screens:
        if screen.match(fields[field]):
            break
    else:
        return None
    for meaning, conditions in rows:
        if all(pattern.match(fields[field]) for field, pattern in conditions):
            return meaning
    return None


@lru_cache(512)
def _rows(
    tool: str | None, element: str, type: str, status: str, same: str
) -> tuple[_Conditions, list[tuple[Classification, _Conditions]]]:
    """The rows that are left by the fields with few values, and a few patterns to screen them."""
    known = {"type": type, "status": status, "same": same}
    rows = []
    screens: dict[str, dict[str, None]] = {}
    for marker in MARKERS:
        patterns = marker.patterns
        if (
            element in marker.elements
            and tool in (None, marker.tool)
            and all(re.match(patterns[field], known[field]) for field in known.keys() & patterns)
        ):
            rest = [(field, text) for field, text in patterns.items() if field not in known]
            rows.append((marker.meaning, [(field, re.compile(text)) for field, text in rest]))
            field, text = rest[0] if rest else ("type", "")
            screens.setdefault(field, {})[f"(?:{text})"] = None
    return [(field, re.compile("|".join(texts))) for field, texts in screens.items()], rows


# By how the property SpecialSuiteFailureReason starts; the first that fits counts.
REASONS = {"Suite Timeout Elapsed": TIMED_OUT, "Interrupted by": CANCELLED, "": BROKE}


def is_dry_run(properties: Mapping[str, str]) -> bool:
    return "SuiteSucceeded" in properties and properties.get("DryRun") == "true"


def ending(properties: Mapping[str, str], shows_trouble: bool) -> tuple[Classification, str] | None:
    """Why the suite failed, where its entries do not tell."""
    if properties.get("SuiteSucceeded") == "false":
        if reason := properties.get("SpecialSuiteFailureReason"):
            return next(REASONS[start] for start in REASONS if reason.startswith(start)), reason
        if not shows_trouble:
            return CONTRADICTORY, "the suite did not succeed, but no entry shows why"
    if properties.get("SuiteHasProgrammaticFocus") == "true":
        return INCOMPLETE, "a focused spec kept the others from running"
    return None
