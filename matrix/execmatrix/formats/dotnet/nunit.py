"""NUnit's XML, of version 2 and of version 3 and later."""

import re
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from execmatrix.contract.classification import CONTRADICTORY, INCOMPLETE, PASSED, Classification
from execmatrix.contract.records import Record
from execmatrix.formats.base import markers as m
from execmatrix.formats.base.source import Format, Source
from execmatrix.formats.base.status_map import Status, StatusMap
from execmatrix.formats.base.totals import NO_SUCCESS, TOTALS, check_success, check_totals, count
from execmatrix.formats.base.xml_stream import child_text, plain_tag, xml_elements
from execmatrix.formats.dotnet.markers import FAILURES, portable_name

_LABELS = {"label Invalid": m.SETUP_BROKE, "label Cancelled": m.CANCELLED, "label Error": m.BROKE}
_SITES = dict.fromkeys(("site SetUp", "site TearDown", "site Parent"), m.SETUP_BROKE)
_FAILED_WORDS = ("Failed", "Failure", "Error", "NotRunnable", "Cancelled")
_NOT_RUN_WORDS = ("Skipped", "Ignored", "NotRunnable")
_NO_RESULT = "no result, as with `--explore`"
_BESIDE_A_FAILURE = "Passed or Success, with a failure"
# What a suite says when it only passes on the failure of a test.
_CHILD_FAILED = r"(?:One or more child tests (?:had \w++|were ignored)|Child test failed)\s*+$"

STATUS_MAP = StatusMap(
    *(Status(word, "pass", PASSED) for word in ("Passed", "Success")),
    Status("Failed", "fail", m.FAILED, FAILURES.beside | _SITES | _LABELS),
    Status("Failure", "fail", m.FAILED, FAILURES.beside),
    Status("Error", "fail", m.BROKE, FAILURES.beside),
    Status("Skipped", "skip", m.SKIPPED, {"label Invalid": m.SETUP_BROKE}),
    Status("Ignored", "skip", m.SKIPPED),
    Status("NotRunnable", "skip", m.SETUP_BROKE),
    Status("Cancelled", "fail", m.CANCELLED),
    *(Status(word, "pass", m.INCONCLUSIVE) for word in ("Inconclusive", "Warning")),
    Status(_NO_RESULT, "pass", INCOMPLETE),
    Status(_BESIDE_A_FAILURE, "pass", CONTRADICTORY),
    Status("a suite's own failure", "pass", m.SETUP_BROKE),
    NO_SUCCESS,
    TOTALS,
)


def _read(source: Source) -> Iterator[Record]:
    words: Counter[str] = Counter()
    place, shows_trouble, root = 0, False, Element("")
    tags, groups = ("test-case", "failure", "reason", "environment"), ("test-run", "test-results")
    for element, around in xml_elements(
        source, *tags, roots=(*groups, "test-suite"), groups=groups
    ):
        root, tag = around[0] if around else element, plain_tag(element.tag)
        if tag == "test-case":
            place += 1
            word = element.get("result") or _old_word(element)
            words[word] += 1
            meaning, message = PASSED, None
            if word not in ("Passed", "Success") or len(element) or "success" in element.attrib:
                meaning, message = _meaning(element, word)
                shows_trouble |= meaning.outcome not in m.UNTROUBLED
            name = element.get("fullname") or element.get("name", "")
            duration = m.milliseconds(element.get("duration") or element.get("time"))
            yield source.record(
                name, meaning, word or None, f"test-case {place}", duration, message
            )
        elif tag == "environment":
            source.name_tool(
                "nunit", element.get("framework-version", element.get("nunit-version"))
            )
        elif around and (message := _own_failure(around[-1], element)):
            shows_trouble = True
            name = portable_name(around[-1].get("fullname") or around[-1].get("name", ""))
            yield source.record(name, m.SETUP_BROKE, around[-1].get("result"), message=message)
    get = root.get
    failed = count(get("failed"), get("failures"), get("errors"))
    not_run = count(get("not-run", get("skipped")))
    succeeded = not get("result", "").startswith("Fail")
    yield from check_totals(source, {
        "failed": (failed, sum(words[word] for word in _FAILED_WORDS)),
        "not run": (not_run, sum(words[word] for word in _NOT_RUN_WORDS)),
        "tests": (count(get("total")), place),
    }) or check_success(source, succeeded, shows_trouble)  # fmt: skip


def _old_word(test: Element) -> str:
    """Before NUnit 2.5 there were only two flags."""
    if test.get("executed", "").lower() == "false":
        return "Ignored"
    success = test.get("success", "")
    return {"true": "Success", "false": "Failure"}.get(success.lower(), success)


def _meaning(test: Element, word: str) -> tuple[Classification, str | None]:
    failure = child_text(test, "failure", "message")
    if word in ("Passed", "Success"):
        denies = "false" in (test.get("success", "").lower(), test.get("executed", "").lower())
        return STATUS_MAP.meaning(_BESIDE_A_FAILURE if failure or denies else word), failure
    message, label = failure or child_text(test, "reason", "message"), test.get("label", "")
    marker = FAILURES.find(message) or FAILURES.find(label)
    meaning = STATUS_MAP.meaning(
        word or _NO_RESULT, marker, f"site {test.get('site')}", f"label {label}"
    )
    return meaning, message


def _own_failure(suite: Element, cause: Element) -> str | None:
    """What broke in a suite itself: its setup, its teardown or the loading of its assembly."""
    if suite.get("result") not in _FAILED_WORDS and suite.get("label") != "Invalid":
        return None
    message = child_text(cause, "message") or "the suite failed"
    if suite.get("site") in ("Parent", "Child"):
        return message if "TearDown : " in message else None
    return None if re.match(_CHILD_FAILED, message) or "Parent SetUp" in message else message


FORMAT = Format("nunit", "NUnit XML", "test", _read, STATUS_MAP.words)
