"""What the elements and attributes of one <testcase> say, and the published table of that."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element

from execmatrix.contract.classification import (
    CONTRADICTORY,
    INCOMPLETE,
    NO_CHECKS,
    PASSED,
    UNKNOWN_WORD,
    Classification,
    one_of,
)
from execmatrix.formats.base.markers import (
    BELOW_THRESHOLD,
    BROKE,
    CANCELLED,
    DISABLED,
    EXPECTED_FAILURE,
    FAILED,
    SETUP_BROKE,
    SKIPPED,
    TIMED_OUT,
    TO_DO,
)
from execmatrix.formats.base.source import StatusRow
from execmatrix.formats.base.xml_stream import COMMENT, plain_tag
from execmatrix.formats.junit.markers import MARKERS, REASONS, refined
from execmatrix.formats.junit.suite import HIDDEN_TO_DO, RETRIED

WARNED = one_of("fail", "pass", "tool-error")
ELEMENTS: Mapping[str, Classification] = {
    "failure": FAILED,
    "error": BROKE,
    "skipped": SKIPPED,
    "warning": WARNED,
}
# Attempts before and after the entry's own, and the element that each is read like.
EARLIER = {"flakyfailure": "failure", "flakyerror": "error"}
LATER = {"rerunfailure": "failure", "rerunerror": "error"}
OUTPUT = ("system-out", "system-err", COMMENT)
SILENT = (*OUTPUT, "properties")

# The words of the attributes `status` and `result`.
STATUS_WORDS: Mapping[Classification, tuple[str, ...]] = {
    PASSED: ("passed", "pass", "success", "successful", "succeeded"),
    FAILED: ("failed", "fail", "failure"),
    BROKE: ("errored", "error"),
    SKIPPED: ("skipped", "skip", "notrun", "ignored"),
    DISABLED: ("disabled", "suppressed"),
}
# Words of `status` that count only beside the element with which their tool writes them.
PAIRED_WORDS: Mapping[tuple[str, str], tuple[str, Classification]] = {
    ("timedout", "failure"): ("ginkgo", TIMED_OUT),
    ("aborted", "failure"): ("ginkgo", FAILED),
    ("panicked", "error"): ("ginkgo", BROKE),
    ("interrupted", "error"): ("ginkgo", CANCELLED),
    ("pending", "skipped"): ("ginkgo", SKIPPED),
    ("hook_error", "error"): ("behave", SETUP_BROKE),
    ("cleanup_error", "error"): ("behave", SETUP_BROKE),
    ("undefined", "error"): ("behave", BROKE),
    ("pending", "error"): ("behave", BROKE),
    ("untested", "skipped"): ("behave", one_of("skip", "invocation-error")),
}
# Attributes that say a status word by being true, or a count above 0.
FLAGS = {
    "skipped": "skipped",
    "ignored": "ignored",
    "disabled": "disabled",
    "failures": "failed",
    "errors": "errored",
}
STATUS_ATTRIBUTES = frozenset(("status", "result", *FLAGS))
_IN_ORDER = sorted(STATUS_ATTRIBUTES)
_IS_SET = r"(?i)\s*+(?:true|yes|[1-9]\d*+)\s*+"
# These leave the verdict to the elements.
NEUTRAL_WORDS = ("", "run", "completed")
_STATUSES = {word: meaning for meaning, words in STATUS_WORDS.items() for word in words}
_AGREES = {
    PASSED: (),
    FAILED: ("failure", "error"),
    BROKE: ("failure", "error"),
    SKIPPED: ("skipped",),
    DISABLED: ("skipped",),
}


class CaseOutcome(NamedTuple):
    """One attempt. `timed` is the element with its times, if that is not the entry itself."""

    meaning: Classification
    word: str | None
    message: str | None
    timed: Element | None = None


def verdicts(case: Element, tool: str | None) -> list[CaseOutcome]:
    """The entry's attempts, in order."""
    if len(case) == 1 and STATUS_ATTRIBUTES.isdisjoint(case.attrib):
        tag = plain_tag(case[0].tag)
        if tag in ELEMENTS:  # By far the most common shape.
            return [verdict_of(case[0], tag, case, tool)]
    earlier, later = [], []
    own: dict[str, CaseOutcome] = {}
    for child in case:
        tag = plain_tag(child.tag)
        if tag in EARLIER:
            earlier.append(verdict_of(child, EARLIER[tag], case, tool)._replace(timed=child))
        elif tag in LATER:
            later.append(verdict_of(child, LATER[tag], case, tool)._replace(timed=child))
        elif tag not in SILENT and tag not in own:
            own[tag] = verdict_of(child, tag, case, tool)
    verdict = _own_verdict(case, own)
    if verdict.meaning is PASSED and not tool and len(case) and _is_meant_to_fail(case):
        verdict = CaseOutcome(EXPECTED_FAILURE, None, "the test failed, as test.fail() expects")
    if later and verdict.meaning is PASSED:
        verdict = CaseOutcome(CONTRADICTORY, None, "the entry was run again, but shows no failure")
    return [*earlier, verdict, *later]


def _is_meant_to_fail(case: Element) -> bool:
    """Playwright writes an expected failure as a pass that has the property `fail`."""
    return any(
        each.get("name") == "fail" and re.search(r"\.[cm]?[jt]sx?$", case.get("classname", ""))
        for child in case
        if plain_tag(child.tag) == "properties"
        for each in child
    )


def verdict_of(element: Element, tag: str, case: Element, tool: str | None) -> CaseOutcome:
    word = element.tag.rpartition("}")[2]
    if tag not in ELEMENTS:
        return CaseOutcome(UNKNOWN_WORD, word, f"<{word}> is no element of JUnit XML that we know")
    message = element.get("message", "")
    text = (element.text or "").strip() or element.findtext("stackTrace", "").strip()
    name, classname = case.get("name", ""), case.get("classname", "")
    fields = {
        "type": element.get("type", ""),
        "message": message,
        "text": text,
        "name": name,
        "classname": classname,
        "same": "yes" if name == classname else "",
        "status": case.get("status", ""),
        "time": case.get("time", ""),
    }
    meaning = refined(tool, tag, fields) or ELEMENTS[tag]
    return CaseOutcome(meaning, word, _telling(message, text, name) or None)


def _telling(message: str, text: str, name: str) -> str:
    """The message, or where the tool gives a stock one or none, the line of text that tells."""
    if message == "collection skipped" and (cause := re.search("Skipped: (.*).\\)$", text[-2000:])):
        return f"{message}: {cause[1]}"
    if message == "collection failure" and text:
        return f"{message}: {text.rpartition(chr(10))[2].removeprefix('E ').strip()}"
    if message not in ("", "Failed") and not message.startswith("=== RUN"):
        return message
    for line in (text or message).split("\n", 20)[:20]:
        if (
            line.strip()
            and not line.startswith(("=== ", "--- "))
            and not line.endswith("::" + name)
        ):
            return line.strip()
    return message


def _own_verdict(case: Element, own: dict[str, CaseOutcome]) -> CaseOutcome:
    if "failure" in own and "skipped" in own and own["skipped"].meaning is TO_DO:
        own["skipped"] = own.pop("failure")._replace(meaning=EXPECTED_FAILURE)
    stated = [tag for tag in own if tag in _AGREES[FAILED] or tag == "skipped"] if own else []
    if len(stated) > 1:
        problem = "the entry holds " + " and ".join(f"<{tag}>" for tag in stated)
        return CaseOutcome(CONTRADICTORY, None, problem)
    paired = stated and PAIRED_WORDS.get((case.get("status", ""), stated[0]))
    if paired and len(own) == 1:
        return own[stated[0]]._replace(meaning=paired[1])
    status = _status(status_words(case))
    if status and stated and status.meaning in _AGREES:
        verdict = own[stated[0]]
        # CTest writes a test that it could not start as `notrun`, with either element.
        if stated[0] not in _AGREES[status.meaning] and verdict.meaning.ran is not False:
            problem = f"the entry is marked {status.word}, but holds <{stated[0]}>"
            return CaseOutcome(CONTRADICTORY, None, problem)
        if stated == ["skipped"] and status.meaning not in (SKIPPED, DISABLED):
            return CaseOutcome(CONTRADICTORY, None, f"the entry is {status.word} and skipped")
        if status.meaning is DISABLED and verdict.meaning is SKIPPED:
            return verdict._replace(meaning=DISABLED)
    elif status and (status.meaning is not PASSED or not own):
        return status
    if stated and (stated != ["skipped"] or len(own) == 1):
        return own[stated[0]]
    if own:
        return next(verdict for tag, verdict in own.items() if tag != "skipped")
    if not case.get("name", "").strip():
        return CaseOutcome(INCOMPLETE, None, "an entry has no name and no verdict")
    return CaseOutcome(PASSED, case.get("status") or case.get("result") or None, None)


def status_words(case: Element) -> tuple[tuple[str, str], ...]:
    """Each attribute that speaks of the verdict, with its word."""
    return _words_of(*map(case.get, _IN_ORDER))


@lru_cache(256)
def _words_of(*values: str | None) -> tuple[tuple[str, str], ...]:
    return tuple(
        (attribute, FLAGS.get(attribute, value))
        for attribute, value in zip(_IN_ORDER, values, strict=True)
        if value is not None and (attribute not in FLAGS or re.fullmatch(_IS_SET, value))
    )


@lru_cache(256)
def _status(words: tuple[tuple[str, str], ...]) -> CaseOutcome | None:
    found: CaseOutcome | None = None
    for attribute, word in words:
        if (plain := word.strip().lower()) in NEUTRAL_WORDS:
            continue
        if (meaning := _STATUSES.get(plain)) is None:
            return CaseOutcome(UNKNOWN_WORD, word, f"{attribute} {word!r} is no word that we know")
        if found and found.meaning.outcome != meaning.outcome:
            return CaseOutcome(CONTRADICTORY, None, f"the entry is both {found.word} and {word}")
        found = found or CaseOutcome(meaning, word, None)
    return found


def _naive(element: str) -> Literal["pass", "fail", "skip"]:
    return "skip" if element == "skipped" else "pass" if element == "warning" else "fail"


def _quoted(words: tuple[str, ...]) -> str:
    return ", ".join(f"`{word}`" for word in words if word)


def _words() -> Iterator[StatusRow]:
    yield StatusRow(
        f"a bare `<testcase>`, also with status {_quoted(NEUTRAL_WORDS)}", PASSED, "pass"
    )
    for element, meaning in ELEMENTS.items():
        yield StatusRow(f"`<{element}>`, in an entry or a suite", meaning, _naive(element))
    yield StatusRow("`<flakyFailure>`, `<rerunFailure>`: one attempt each", FAILED, "pass")
    yield StatusRow("`<flakyError>`, `<rerunError>`: one attempt each", BROKE, "pass")
    for meaning, words in STATUS_WORDS.items():
        yield StatusRow(f"attribute `status` or `result`: {_quoted(words)}", meaning, "pass")
        if flags := tuple(flag for flag, word in FLAGS.items() if word in words):
            yield StatusRow(
                f"an entry's attribute {_quoted(flags)}: true or above 0", meaning, "pass"
            )
    yield StatusRow("any other element, `status` or `result`", UNKNOWN_WORD, "pass")
    yield StatusRow("two different verdicts in one entry", CONTRADICTORY, "fail")
    yield StatusRow("an entry with no name and no verdict", INCOMPLETE, "pass")
    yield StatusRow('a bare entry in a suite with `tests="0"`', CONTRADICTORY, "pass")
    yield StatusRow(
        "the same, if the suite names the schema `surefire-test-report`", PASSED, "pass"
    )
    yield StatusRow("a failure, error or skip that only a counter shows", CONTRADICTORY, "pass")
    yield StatusRow("a suite that counts tests and holds no entry", INCOMPLETE, "pass")
    yield StatusRow("an uncounted bare entry whose name comes again: one attempt", RETRIED, "pass")
    for marker in MARKERS:
        elements = " or ".join(f"`<{element}>`" for element in marker.elements)
        naive = _naive(marker.elements[0])
        yield StatusRow(f"{marker.tool}: {elements}, {marker.shown}", marker.meaning, naive)
    for (word, element), (tool, meaning) in PAIRED_WORDS.items():
        yield StatusRow(f"{tool}: `<{element}>`, status `{word}`", meaning, _naive(element))
    yield StatusRow("pytest: `<failure>`, message `[XPASS(strict)]`", FAILED, "fail")
    yield StatusRow(
        "pytest, node: a bare entry while the counters leave no pass", CONTRADICTORY, "pass"
    )
    yield StatusRow("node: a comment `generated asynchronous activity`", BROKE, "pass")
    yield StatusRow("node: a comment `coverage does not meet threshold`", BELOW_THRESHOLD, "pass")
    yield StatusRow('node: `<skipped type="todo">` with `<failure>`', EXPECTED_FAILURE, "fail")
    yield StatusRow(
        "vitest: `<failure>` of a group whose tests are all skipped", SETUP_BROKE, "fail"
    )
    yield StatusRow("vitest: a file's suite with no entry", INCOMPLETE, "pass")
    yield StatusRow("jest: more bare entries than counted; one more record", HIDDEN_TO_DO, "pass")
    yield StatusRow(
        "bats: `bats warning: Executed N instead of`; one more record", INCOMPLETE, "pass"
    )
    yield StatusRow("playwright: no verdict, and a property `fail`", EXPECTED_FAILURE, "pass")
    yield StatusRow("mypy: `<failure>` in a suite that counts errors", BROKE, "fail")
    yield StatusRow("ginkgo, googletest: an entry of a dry run or a list of tests", SKIPPED, "pass")
    yield StatusRow(
        "ginkgo, googletest: a dry run or list of tests; one more record", NO_CHECKS, "pass"
    )
    for start, meaning in REASONS.items():
        reason = f"the reason `{start}`" if start else "another special reason"
        yield StatusRow(f"ginkgo: `SuiteSucceeded` is false, for {reason}", meaning, "pass")
    yield StatusRow(
        "ginkgo: `SuiteSucceeded` is false, and nothing shows why", CONTRADICTORY, "pass"
    )
    yield StatusRow("ginkgo: `SuiteHasProgrammaticFocus`; one more record", INCOMPLETE, "pass")
    yield StatusRow('failsafe: a summary with `timeout="true"`', TIMED_OUT, "pass")
    yield StatusRow(
        "failsafe: a `<failureMessage>`, or a bad result with clean counts", BROKE, "pass"
    )
    yield StatusRow("failsafe: counts that the reports beside the summary lack", INCOMPLETE, "pass")


WORDS = tuple(_words())
