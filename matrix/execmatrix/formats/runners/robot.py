"""Robot Framework's `output.xml`."""

import re
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from execmatrix.contract.classification import INCOMPLETE, NO_CHECKS, PASSED
from execmatrix.contract.records import Record
from execmatrix.formats.base import markers as m
from execmatrix.formats.base.pending import attempt, counted_attempts
from execmatrix.formats.base.source import Format, Source, locate
from execmatrix.formats.base.status_map import Markers, Status, StatusMap
from execmatrix.formats.base.totals import TOTALS, check_totals, count
from execmatrix.formats.base.xml_stream import child, plain_tag, xml_elements

_FAILURES = Markers(
    ("`Test timeout N exceeded.`, also of a task or keyword", m.ROBOT_TIMEOUT, m.TIMED_OUT),
    ("`Execution terminated by signal`", m.ROBOT_SIGNAL, m.CANCELLED),
    ("`Setup failed:` or `Teardown failed:`, also of a parent", m.ROBOT_FIXTURE, m.SETUP_BROKE),
    ("a fatal error, `exit-on-failure` or `exit-on-error`", m.ROBOT_STOPPED, m.NOT_REACHED),
)
_ON_FAILURE = r"(?:Test|Task) failed but .*skip-on-failure|Failed (?:test|task) skipped using "
_SKIPS = Markers(("`skip-on-failure`", _ON_FAILURE, m.EXPECTED_FAILURE))
_LOAD_ERROR = r"Error in (?:file|library) '|Parsing '.*' failed"
# How `rebot --merge` tells of an attempt before the last.
_OLD_FAILURE = r'Old status:(?:</span>)? <span class="fail">'
_DRY = "a keyword is NOT RUN for no reason, as with --dryrun"
# A dry run executes these all the same.
_ALWAYS_RUN = ("Import Library", "Import Resource", "Set Library Search Order", "Set Tags",
               "Remove Tags")  # fmt: skip
_STEPS = frozenset({"kw", "for", "while", "if", "try", "group", "return", "break", "continue"})

STATUS_MAP = StatusMap(
    Status("PASS", "pass", PASSED, {_DRY: m.SKIPPED}),
    Status("FAIL", "fail", m.FAILED, _FAILURES.beside),
    Status("SKIP", "skip", m.SKIPPED, _SKIPS.beside),
    Status("NOT RUN", "skip", m.NOT_RUN),
    Status("a test without a status", "pass", INCOMPLETE),
    Status("an old failure in a merged result", "pass", m.RETRIED),
    Status("a suite's teardown that failed", "pass", m.SETUP_BROKE),
    Status("`Error in file` among the errors", "pass", m.SETUP_BROKE),
    Status("a dry run", "pass", NO_CHECKS),
    TOTALS,
)


class _RobotReader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._words: Counter[str] = Counter()
        self._is_dry = False

    def read(self) -> Iterator[Record]:
        source, stated, suites, suite = self._source, Element(""), None, ""
        has_broken_teardown = False
        for element, around in xml_elements(source, "test", "kw", "total", "msg", roots=("robot",)):
            if around is not suites and around:
                suites = around
                suite = ".".join(s.get("name", "") for s in around[1:])[: m.MAX_GROUP_NAME]
                version = re.match(r"R[eo]bot (\d\S*+)", around[0].get("generator", ""))
                source.name_tool("robot", version and version[1])
            tag = plain_tag(element.tag)
            if tag == "test" and around:
                yield from self._test(element, suite, around[-1].get("source"))
            elif tag == "total" and len(element):
                stated = element[-1]
            elif tag == "msg":
                if element.get("level") == "ERROR" and re.match(_LOAD_ERROR, element.text or ""):
                    yield source.run_record(m.SETUP_BROKE, element.text or "")
            # Its tests have been written as passed by then; only the totals count them as failed.
            elif element.get("type", "").lower() == "teardown" and _word(element) == "FAIL":
                has_broken_teardown = True
                message = f"Suite teardown failed: {element.findtext('status') or ''}".strip()
                yield source.record(suite, m.SETUP_BROKE, "FAIL", message=message)
        if self._is_dry:
            yield source.run_record(NO_CHECKS, "this was a dry run")
        elif not has_broken_teardown:
            words, get = self._words, stated.get
            yield from check_totals(source, {
                "failed": (count(get("fail")), words["FAIL"]),
                "skipped": (count(get("skip")), words["SKIP"]),
                "tests": (count(get("pass"), get("fail"), get("skip")), words.total()),
            })  # fmt: skip

    def _test(self, test: Element, suite: str, file: str | None) -> list[Record]:
        source = self._source
        name, locator = f"{suite}::{test.get('name', '')}", test.get("id")
        if (status := child(test, "status")) is None:
            return [source.record(name, INCOMPLETE, None, locator)]
        word, message = status.get("status", ""), status.text
        self._words[word] += 1
        if word == "PASS":
            self._is_dry = self._is_dry or _shows_dry_run(test)
            meaning = m.SKIPPED if self._is_dry else PASSED
        else:
            meaning = STATUS_MAP.meaning(word, _FAILURES.find(message), _SKIPS.find(message))
        records, facts = [], {}
        if message and (earlier := len(re.findall(_OLD_FAILURE, message))):
            records = counted_attempts(source, name, locator, earlier)
            facts = attempt(len(records) + 1)
        duration = m.milliseconds(status.get("elapsed"))
        records.append(
            source.record(name, meaning, word or None, locator, duration, message, **facts)
        )
        for record in records:
            locate(record, file, count(test.get("line")))
        return records


def _word(element: Element) -> str | None:
    status = child(element, "status")
    return None if status is None else status.get("status")


def _shows_dry_run(test: Element) -> bool:
    """In a real run, the first keyword of anything that passed has run."""
    for status in test.iter("status"):
        if status.get("status") in ("NOT RUN", "NOT_RUN"):
            break
    else:
        return False
    for parent in test.iter():
        if _word(parent) == "PASS":
            steps = (s for s in parent if s.tag in _STEPS and s.get("name") not in _ALWAYS_RUN)
            first = next(steps, None)
            if first is not None and first.tag == "kw" and _word(first) in ("NOT RUN", "NOT_RUN"):
                return True
    return False


FORMAT = Format(
    "robot",
    "Robot Framework XML",
    "test",
    lambda source: _RobotReader(source).read(),
    STATUS_MAP.words,
)
