"""What the elements and attributes of one <testcase> say."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element

from execmatrix.contract.meaning import (
    CONTRADICTORY,
    INCOMPLETE,
    PASSED,
    UNKNOWN_WORD,
    Meaning,
    one_of,
)
from execmatrix.formats.junit.markers import refined
from execmatrix.formats.junit.xml_stream import COMMENT, plain_tag
from execmatrix.formats.signs import (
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

WARNED = one_of("fail", "pass", "tool-error")
ELEMENTS: Mapping[str, Meaning] = {
    "failure": FAILED,
    "error": BROKE,
    "skipped": SKIPPED,
    "warning": WARNED,
}
# Attempts before and after the entry's own, and the element that each is read like.
EARLIER = {"flakyfailure": "failure", "flakyerror": "error"}
LATER = {"rerunfailure": "failure", "rerunerror": "error"}
SILENT = ("system-out", "system-err", "properties", COMMENT)

# The words of the attributes `status` and `result`.
STATUS_WORDS: Mapping[Meaning, tuple[str, ...]] = {
    PASSED: ("passed", "pass", "success", "successful", "succeeded"),
    FAILED: ("failed", "fail", "failure"),
    BROKE: ("errored", "error"),
    SKIPPED: ("skipped", "skip", "notrun", "ignored"),
    DISABLED: ("disabled", "suppressed"),
}
# Words of `status` that count only beside the element with which their tool writes them.
PAIRED_WORDS: Mapping[tuple[str, str], tuple[str, Meaning]] = {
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


class Verdict(NamedTuple):
    """One attempt. `timed` is the element whose times are this attempt's."""

    meaning: Meaning
    word: str | None
    message: str | None
    timed: Element


def verdicts(case: Element, tool: str | None) -> list[Verdict]:
    """The entry's attempts, in order."""
    if len(case) == 1 and STATUS_ATTRIBUTES.isdisjoint(case.attrib):
        tag = plain_tag(case[0].tag)
        if tag in ELEMENTS:  # By far the most common shape.
            return [verdict_of(case[0], tag, case, tool)]
    earlier, later = [], []
    own: dict[str, Verdict] = {}
    for child in case:
        tag = plain_tag(child.tag)
        if tag in EARLIER:
            earlier.append(verdict_of(child, EARLIER[tag], case, tool)._replace(timed=child))
        elif tag in LATER:
            later.append(verdict_of(child, LATER[tag], case, tool)._replace(timed=child))
        elif tag not in SILENT and tag not in own:
            own[tag] = verdict_of(child, tag, case, tool)
    verdict = _own_verdict(case, own)
    if verdict.meaning is PASSED and not tool and _is_meant_to_fail(case):
        verdict = Verdict(EXPECTED_FAILURE, None, "the test failed, as test.fail() expects", case)
    if later and verdict.meaning is PASSED:
        verdict = Verdict(
            CONTRADICTORY, None, "the entry was run again, but shows no failure", case
        )
    return [*earlier, verdict, *later]


def _is_meant_to_fail(case: Element) -> bool:
    """Playwright writes an expected failure as a pass that has the property `fail`."""
    return any(
        each.get("name") == "fail" and re.search(r"\.[cm]?[jt]sx?$", case.get("classname", ""))
        for child in case
        if plain_tag(child.tag) == "properties"
        for each in child
    )


def verdict_of(element: Element, tag: str, case: Element, tool: str | None) -> Verdict:
    word = element.tag.rpartition("}")[2]
    if tag not in ELEMENTS:
        return Verdict(
            UNKNOWN_WORD, word, f"<{word}> is no element of JUnit XML that we know", case
        )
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
    return Verdict(meaning, word, _telling(message, text, name) or None, case)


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


def _own_verdict(case: Element, own: dict[str, Verdict]) -> Verdict:
    if "failure" in own and "skipped" in own and own["skipped"].meaning is TO_DO:
        own["skipped"] = own.pop("failure")._replace(meaning=EXPECTED_FAILURE)
    stated = [tag for tag in own if tag in _AGREES[FAILED] or tag == "skipped"]
    if len(stated) > 1:
        problem = "the entry holds " + " and ".join(f"<{tag}>" for tag in stated)
        return Verdict(CONTRADICTORY, None, problem, case)
    paired = stated and PAIRED_WORDS.get((case.get("status", ""), stated[0]))
    if paired and len(own) == 1:
        return own[stated[0]]._replace(meaning=paired[1])
    status = _status(case)
    if status and stated and status.meaning in _AGREES:
        verdict = own[stated[0]]
        # CTest writes a test that it could not start as `notrun`, with either element.
        if stated[0] not in _AGREES[status.meaning] and verdict.meaning.ran is not False:
            problem = f"the entry is marked {status.word}, but holds <{stated[0]}>"
            return Verdict(CONTRADICTORY, None, problem, case)
        if stated == ["skipped"] and status.meaning not in (SKIPPED, DISABLED):
            return Verdict(CONTRADICTORY, None, f"the entry is {status.word} and skipped", case)
        if status.meaning is DISABLED and verdict.meaning is SKIPPED:
            return verdict._replace(meaning=DISABLED)
    elif status and (status.meaning is not PASSED or not own):
        return status
    if stated and (stated != ["skipped"] or len(own) == 1):
        return own[stated[0]]
    if own:
        return next(verdict for tag, verdict in own.items() if tag != "skipped")
    if not case.get("name", "").strip():
        return Verdict(INCOMPLETE, None, "an entry has no name and no verdict", case)
    return Verdict(PASSED, case.get("status") or case.get("result") or None, None, case)


def status_words(case: Element) -> Iterator[tuple[str, str]]:
    """Each attribute that speaks of the verdict, with its word."""
    for attribute, value in sorted(case.items()):
        if attribute in ("result", "status"):
            yield attribute, value
        elif attribute in FLAGS and re.fullmatch(r"(?i)\s*+(?:true|yes|[1-9]\d*+)\s*+", value):
            yield attribute, FLAGS[attribute]


def _status(case: Element) -> Verdict | None:
    found: Verdict | None = None
    for attribute, word in status_words(case):
        if (plain := word.strip().lower()) in NEUTRAL_WORDS:
            continue
        if (meaning := _STATUSES.get(plain)) is None:
            return Verdict(
                UNKNOWN_WORD, word, f"{attribute} {word!r} is no word that we know", case
            )
        if found and found.meaning.outcome != meaning.outcome:
            return Verdict(CONTRADICTORY, None, f"the entry is both {found.word} and {word}", case)
        found = found or Verdict(meaning, word, None, case)
    return found
