"""The published table for JUnit XML, put together from the tables that the reader uses."""

from collections.abc import Iterator
from typing import Literal

from execmatrix.contract.meaning import CONTRADICTORY, INCOMPLETE, NO_CHECKS, PASSED, UNKNOWN_WORD
from execmatrix.formats.junit.ginkgo import REASONS
from execmatrix.formats.junit.markers import MARKERS
from execmatrix.formats.junit.retries import RETRIED
from execmatrix.formats.junit.suite import HIDDEN_TO_DO
from execmatrix.formats.junit.verdicts import (
    ELEMENTS,
    FLAGS,
    NEUTRAL_WORDS,
    PAIRED_WORDS,
    STATUS_WORDS,
)
from execmatrix.formats.signs import (
    BROKE,
    EXPECTED_FAILURE,
    FAILED,
    SETUP_BROKE,
    SKIPPED,
    TIMED_OUT,
)
from execmatrix.formats.source import Word


def _naive(element: str) -> Literal["pass", "fail", "skip"]:
    return "skip" if element == "skipped" else "pass" if element == "warning" else "fail"


def _quoted(words: tuple[str, ...]) -> str:
    return ", ".join(f"`{word}`" for word in words if word)


def _words() -> Iterator[Word]:
    yield Word(f"a bare `<testcase>`, also with status {_quoted(NEUTRAL_WORDS)}", PASSED, "pass")
    for element, meaning in ELEMENTS.items():
        yield Word(f"`<{element}>`, in an entry or a suite", meaning, _naive(element))
    yield Word("`<flakyFailure>`, `<rerunFailure>`: one attempt each", FAILED, "pass")
    yield Word("`<flakyError>`, `<rerunError>`: one attempt each", BROKE, "pass")
    for meaning, words in STATUS_WORDS.items():
        yield Word(f"attribute `status` or `result`: {_quoted(words)}", meaning, "pass")
        if flags := tuple(flag for flag, word in FLAGS.items() if word in words):
            yield Word(f"an entry's attribute {_quoted(flags)}: true or above 0", meaning, "pass")
    yield Word("any other element, `status` or `result`", UNKNOWN_WORD, "pass")
    yield Word("two different verdicts in one entry", CONTRADICTORY, "fail")
    yield Word("an entry with no name and no verdict", INCOMPLETE, "pass")
    yield Word('a bare entry in a suite with `tests="0"`', CONTRADICTORY, "pass")
    yield Word("the same, if the suite names the schema `surefire-test-report`", PASSED, "pass")
    yield Word("a failure, error or skip that only a counter shows", CONTRADICTORY, "pass")
    yield Word("a suite that counts tests and holds no entry", INCOMPLETE, "pass")
    yield Word("an uncounted bare entry whose name comes again: one attempt", RETRIED, "pass")
    for marker in MARKERS:
        elements = " or ".join(f"`<{element}>`" for element in marker.elements)
        naive = _naive(marker.elements[0])
        yield Word(f"{marker.tool}: {elements}, {marker.shown}", marker.meaning, naive)
    for (word, element), (tool, meaning) in PAIRED_WORDS.items():
        yield Word(f"{tool}: `<{element}>`, status `{word}`", meaning, _naive(element))
    yield Word("pytest: `<failure>`, message `[XPASS(strict)]`", FAILED, "fail")
    yield Word("pytest, node: a bare entry while the counters leave no pass", CONTRADICTORY, "pass")
    yield Word('node: `<skipped type="todo">` with `<failure>`', EXPECTED_FAILURE, "fail")
    yield Word("vitest: `<failure>` of a group whose tests are all skipped", SETUP_BROKE, "fail")
    yield Word("vitest: a file's suite with no entry", INCOMPLETE, "pass")
    yield Word("jest: more bare entries than counted; one more record", HIDDEN_TO_DO, "pass")
    yield Word("bats: `bats warning: Executed N instead of`; one more record", INCOMPLETE, "pass")
    yield Word("playwright: no verdict, and a property `fail`", EXPECTED_FAILURE, "pass")
    yield Word("mypy: `<failure>` in a suite that counts errors", BROKE, "fail")
    yield Word("ginkgo, googletest: an entry of a dry run or a list of tests", SKIPPED, "pass")
    yield Word("ginkgo, googletest: a dry run or list of tests; one more record", NO_CHECKS, "pass")
    for start, meaning in REASONS.items():
        reason = f"the reason `{start}`" if start else "another special reason"
        yield Word(f"ginkgo: `SuiteSucceeded` is false, for {reason}", meaning, "pass")
    yield Word("ginkgo: `SuiteSucceeded` is false, and nothing shows why", CONTRADICTORY, "pass")
    yield Word("ginkgo: `SuiteHasProgrammaticFocus`; one more record", INCOMPLETE, "pass")
    yield Word('failsafe: a summary with `timeout="true"`', TIMED_OUT, "pass")
    yield Word("failsafe: a `<failureMessage>`, or a bad result with clean counts", BROKE, "pass")
    yield Word("failsafe: counts that the reports beside the summary lack", INCOMPLETE, "pass")


WORDS = tuple(_words())
