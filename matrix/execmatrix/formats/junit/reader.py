"""The reader of JUnit XML."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from execmatrix.contract.classification import INCOMPLETE, NO_CHECKS, NO_TOOL, PASSED
from execmatrix.contract.records import Record, Tool
from execmatrix.contract.spelling import TIME
from execmatrix.contract.vocabulary import BEFORE_LAUNCH
from execmatrix.formats.base.markers import (
    BATS_SHORTFALL,
    BROKE,
    FAILED,
    MAX_GROUP_NAME,
    SETUP_BROKE,
    milliseconds,
    node_run_problem,
)
from execmatrix.formats.base.pending import PendingEntries, PendingEntry, attempt, records_of
from execmatrix.formats.base.source import MAX_RAW_MESSAGE_LENGTH, NAMELESS, Format, Source
from execmatrix.formats.base.xml_stream import (
    CLOSED,
    COMMENT,
    FAILSAFE_SUMMARY,
    OPENED,
    pieces,
    plain_tag,
)
from execmatrix.formats.junit.companions import IDLE_ENGINE, failsafe_records
from execmatrix.formats.junit.places import LOCATOR, CaseLocations
from execmatrix.formats.junit.pytest_names import subject_id
from execmatrix.formats.junit.statuses import (
    OUTPUT,
    SILENT,
    STATUS_ATTRIBUTES,
    WORDS,
    CaseOutcome,
    verdict_of,
    verdicts,
)
from execmatrix.formats.junit.suite import LISTED, OpenSuite, in_context
from execmatrix.formats.junit.writer import WRITER, carried_case
from execmatrix.support.errors import InputError
from execmatrix.support.text import shorten

_TOOL_OF_NAME = {
    "pytest tests": "pytest",
    "pytest": "pytest",
    "jest tests": "jest",
    "vitest tests": "vitest",
    "Mocha Tests": "mocha",
    "nextest-run": "cargo-nextest",
}
_ENGINE_ID = r"\s*+unique-id: \[engine:[^\]/]++]\s"
_BATS_WARNING = "bats warning"
_DETAIL_ATTRIBUTES = STATUS_ATTRIBUTES | {"timestamp"}


class _JunitReader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._suites: list[OpenSuite] = []
        self._pending = PendingEntries()
        self._places = CaseLocations()
        self._position = 0
        # A file may hold several documents. What those without entries mean depends on the others.
        self._outcomes = Counter[str]()
        self._empty: dict[str, str] = {}
        self._summaries: list[Element] = []

    def read(self) -> Iterator[Record]:
        try:
            for tag, elements in pieces(self._source):
                if tag == "testcase":
                    # Nothing later changes a carried record, so it waits only to keep the order.
                    ready = [] if self._pending else self._carried(elements)
                    yield from ready
                    self._pending.add(self._cases(elements[len(ready) :]))
                elif tag == OPENED:
                    yield from self._flush()
                    self._open(elements[0])
                elif tag == CLOSED:
                    yield from self._flush()
                    yield from self._close()
                elif self._suites:
                    self._other(tag, elements)
                elif tag == FAILSAFE_SUMMARY:
                    self._summaries += elements
        except InputError:
            yield from self._flush()
            raise
        yield from self._without_entries()

    def _without_entries(self) -> Iterator[Record]:
        """The records of the documents that hold no entry."""
        source = self._source
        if "other" in self._empty or ("cargo" in self._empty and not self._outcomes):
            tool = self._empty.get("other")
            source.tool = Tool(tool, None, None) if tool else NO_TOOL
            yield source.run_record(NO_CHECKS, "the report holds no check")
        elif self._empty and not self._outcomes:
            yield source.run_record(NO_CHECKS, IDLE_ENGINE)
        for summary in self._summaries:
            yield from failsafe_records(summary, source, self._outcomes)

    def _flush(self) -> Iterator[Record]:
        if not self._pending:
            return iter(())
        pending, self._pending = self._pending, PendingEntries()
        places, self._places = self._places, CaseLocations()
        records = records_of(in_context(pending, self._suites[-1]), self._source)
        return places.located(records, self._source)

    def _open(self, element: Element) -> None:
        outer = self._suites[-1] if self._suites else OpenSuite({}, "", None)
        name = element.get("name", "")
        named = _TOOL_OF_NAME.get(name) if not outer.path else None
        # pytest's one suite is the whole run, whatever junit_suite_name calls it.
        is_run = named or outer.tool == "pytest" or plain_tag(element.tag) == "testsuites"
        is_group = name and not is_run
        path = shorten(outer.path + name, MAX_GROUP_NAME) + "::" if is_group else outer.path
        suite = OpenSuite(element.attrib, path, named or outer.tool)
        if self._suites:
            suite.is_listing = outer.is_listing and element.attrib.keys() == LISTED
        self._suites.append(suite)
        self._name_tool()

    def _close(self) -> Iterator[Record]:
        suite = self._suites[-1]
        for meaning, message in suite.run_findings():
            yield self._source.record(self._run_name(), meaning, message=message)
        self._suites.pop()
        if self._suites:
            self._suites[-1].absorb(suite)
            self._name_tool()
        elif suite.entries:
            passes = max(suite.entries - suite.troubles - suite.skips, 0)
            self._outcomes += {"pass": passes, "fail": suite.troubles, "skip": suite.skips}
        else:
            kind = "engine" if suite.is_engine else "cargo" if suite.is_cargo else "other"
            self._empty[kind] = suite.tool or ""

    def _name_tool(self) -> None:
        tool = self._suites[-1].tool
        self._source.tool = Tool(tool, None, None) if tool else NO_TOOL

    def _run_name(self) -> str:
        suite = self._suites[-1]
        return suite.path.removesuffix("::") or f"{suite.tool or 'junit'} run"

    def _other(self, tag: str, elements: list[Element]) -> None:
        suite = self._suites[-1]
        for element in elements:
            if tag == "properties":
                suite.properties |= {p.get("name", ""): p.get("value", "") for p in element}
            elif tag == "system-out":
                suite.is_engine |= bool(re.match(_ENGINE_ID, element.text or ""))
            elif tag == COMMENT:
                if total := re.fullmatch(r" (pass|fail|cancelled) (\d{1,19}) ", element.text or ""):
                    suite.counters[f"node-{total[1]}"] = int(total[2])
                elif problem := node_run_problem(comment := (element.text or "").strip()):
                    self._pending.add([PendingEntry(self._run_name(), problem, message=comment)])
            elif tag not in SILENT:
                meaning, word, message, _ = verdict_of(element, tag, Element(""), suite.tool)
                suite.entries += 1
                suite.troubles += tag != "skipped"
                suite.skips += (suite.counters.get("skipped") or 1) * (tag == "skipped")
                self._pending.add([PendingEntry(self._run_name(), meaning, word, message=message)])

    def _cases(self, cases: list[Element]) -> list[PendingEntry]:
        suite = self._suites[-1]
        is_pytest, is_vitest = suite.tool == "pytest", suite.tool == "vitest"
        # node:test gives every test the class "test"; for pytest that is a module's name.
        no_class = "" if is_pytest else "test"
        says_no_more = _DETAIL_ATTRIBUTES.isdisjoint
        entries: list[PendingEntry] = []
        plain = 0
        for position, case in enumerate(cases, self._position + 1):
            attributes = case.attrib
            name, classname = attributes.get("name", ""), attributes.get("classname")
            if classname is None:
                classname = attributes.get("class")
            if not classname or classname == no_class:
                # Older versions of pytest take a bracket in a path for the start of parameters.
                plain_name = subject_id(name) if is_pytest and "[" in name else name
                subject = suite.path + plain_name if name else self._run_name()
            elif classname == name and not is_pytest:
                subject = name.strip() if suite.tool == "jest" else name
            else:
                subject = f"{classname}::{name or NAMELESS}"
            locator = f"{LOCATOR}{position}"
            is_bare = (not len(case) or _holds_only_output(case)) and says_no_more(attributes)
            if not is_bare or not name or name.isspace():
                entries += self._detailed_case(case, subject, locator)
            else:
                duration = milliseconds(attributes.get("time"))
                entries.append(PendingEntry(subject, PASSED, None, locator, duration))
                plain += 1
            if is_vitest:
                _follow_groups(entries, suite)
        self._places.add(cases, self._position + 1, suite)
        self._position += len(cases)
        suite.entries += len(cases)
        suite.passes += plain
        return entries

    def _carried(self, cases: list[Element]) -> list[Record]:
        """The records of those first entries that carry one."""
        suite, records = self._suites[-1], []
        for position, case in enumerate(cases, self._position + 1):
            if not (len(case) and (record := self._carried_record(case, f"{LOCATOR}{position}"))):
                break
            records.append(record)
        self._position += len(records)
        suite.entries += len(records)
        return records

    def _carried_record(self, case: Element, locator: str) -> Record | None:
        if not (carried := carried_case(case, self._source, locator)):
            return None
        record, seen = carried
        if seen.verdicts:
            self._suites[-1].count([tag for tag, _, _ in seen.verdicts])
        return record

    def _detailed_case(self, case: Element, subject: str, locator: str) -> Iterator[PendingEntry]:
        suite = self._suites[-1]
        tags = [plain_tag(child.tag) for child in case]
        if "properties" in tags and (record := self._carried_record(case, locator)):
            yield PendingEntry(subject, INCOMPLETE, carried=record)
            return
        attempts = verdicts(case, suite.tool)
        for number, verdict in enumerate(attempts, 1):
            facts = attempt(number) if len(attempts) > 1 else {}
            # mypy counts what kept it from checking as errors, yet writes each as <failure>.
            if suite.is_mypy and suite.counters.get("errors") and verdict.meaning is FAILED:
                verdict = verdict._replace(meaning=BROKE)
            yield _attempt_entry(case, subject, locator, verdict, facts)
        suite.count(tags, attempts[-1].meaning)
        for child in () if suite.tool else case:
            text = child.text or ""
            if _BATS_WARNING in text and (line := re.search(f"(?m)^{BATS_SHORTFALL}$", text)):
                yield PendingEntry(self._run_name(), INCOMPLETE, locator=locator, message=line[0])


def _holds_only_output(case: Element) -> bool:
    for child in case:  # A plain loop, since many tools give every entry its output.
        if plain_tag(child.tag) not in OUTPUT or _BATS_WARNING in (child.text or ""):
            return False
    return True


def _attempt_entry(
    case: Element, subject: str, locator: str, verdict: CaseOutcome, facts: dict[str, Any]
) -> PendingEntry:
    meaning, word, message, timed = verdict
    timed = case if timed is None else timed
    start = timed.get("timestamp")
    if (
        start
        and TIME.fullmatch(start)
        and start[:4] != "1970"
        and meaning.stage not in BEFORE_LAUNCH
    ):
        facts["started_at"] = start
    message = message and message[:MAX_RAW_MESSAGE_LENGTH]
    duration = milliseconds(timed.get("time"))
    return PendingEntry(subject, meaning, word, locator, duration, message, facts or None)


def _follow_groups(entries: list[PendingEntry], suite: OpenSuite) -> None:
    """Vitest writes a broken beforeAll as a failure of the group, after its skipped tests."""
    name, meaning = entries[-1].name, entries[-1].meaning
    if meaning is FAILED and suite.all_skipped.get(name):
        entries[-1].meaning = SETUP_BROKE
    name = name[:MAX_GROUP_NAME]
    while name := name.rpartition(" > ")[0]:
        suite.all_skipped[name] = meaning.outcome == "skip" and suite.all_skipped.get(name, True)
        if not suite.all_skipped[name]:
            break


FORMAT = Format(
    "junit", "JUnit XML", "test", lambda source: _JunitReader(source).read(), WORDS, writer=WRITER
)
