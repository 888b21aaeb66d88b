"""Cucumber messages: the JSON Lines of the formatter `message`."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from execmatrix.contract.classification import INCOMPLETE, NO_CHECKS, PASSED, Classification, one_of
from execmatrix.contract.records import Record
from execmatrix.formats.base import markers as m
from execmatrix.formats.base.json_report import JsonObject, at, text
from execmatrix.formats.base.lines import line_blocks
from execmatrix.formats.base.pending import attempt
from execmatrix.formats.base.source import Format, Source, locate
from execmatrix.formats.base.status_map import Status, StatusMap
from execmatrix.formats.base.stray_text import StrayLines
from execmatrix.formats.base.totals import NO_SUCCESS, check_success
from execmatrix.support.text import with_slashes

_KIND = re.compile(r'\s*+\{\s*+"(\w++)"\s*+:\s*+\{')
_WITHOUT_VERDICT = frozenset({
    "source", "stepDefinition", "hook", "parameterType", "undefinedParameterType", "suggestion",
    "attachment", "externalAttachment", "testStepStarted", "testRunHookStarted",
})  # fmt: skip
# A scenario has the status of its worst step. A word that is not here is worse still.
_SEVERITY = {
    word: rank
    for rank, word in enumerate(
        ("PASSED", "SKIPPED", "PENDING", "UNDEFINED", "AMBIGUOUS", "FAILED")
    )
}
_TIMEOUT = "`function timed out`"

STATUS_MAP = StatusMap(
    Status("PASSED", "pass", PASSED),
    Status("FAILED", "fail", m.FAILED, {_TIMEOUT: m.TIMED_OUT, "in a hook": m.SETUP_BROKE}),
    Status("SKIPPED", "skip", m.SKIPPED),
    Status("PENDING", "skip", one_of("fail", "skip")),
    *(Status(word, "fail", m.SETUP_BROKE) for word in ("UNDEFINED", "AMBIGUOUS")),
    Status("a scenario without steps", "pass", NO_CHECKS),
    Status("a scenario or step that never finished", "pass", INCOMPLETE),
    Status("a scenario that never started", "pass", m.NOT_REACHED),
    Status("parseError, or a hook of the run that failed", "pass", m.SETUP_BROKE),
    Status("testRunFinished with an exception", "pass", m.BROKE),
    NO_SUCCESS,
)


class _StepResult(JsonObject, frozen=True):
    status: str
    message: str | None = None
    exception: Any = None

    @property
    def problem(self) -> str | None:
        return text(at(self.exception, "message")) or self.message


class _TestStep(JsonObject, frozen=True):
    hook_id: str | None = None


class _CucumberMessage(JsonObject, frozen=True):
    """The fields that we read, of all kinds of message."""

    id: str = ""
    name: str = ""
    uri: str = ""
    location: Any = None
    ast_node_ids: tuple[str, ...] = ()
    pickle_id: str = ""
    test_steps: tuple[_TestStep, ...] = ()
    test_case_id: str = ""
    attempt: int = 0
    test_case_started_id: str = ""
    test_step_result: _StepResult | None = None
    will_be_retried: bool = False
    result: _StepResult | None = None
    success: bool = True
    message: Any = None
    exception: Any = None
    implementation: Any = None
    feature: Any = None


_DECODER = msgspec.json.Decoder(dict[str, _CucumberMessage])


class _Scenario(msgspec.Struct, gc=False):
    """`steps` has a letter for each step of its test case: `h` for a hook, else `s`."""

    name: str
    uri: str
    line: Any
    steps: str = ""


class _Execution(msgspec.Struct, gc=False):
    """One attempt of a scenario, and the worst of its steps so far."""

    case: int
    scenario: _Scenario
    number: int
    finished_steps: int = 0
    worst: _StepResult | None = None
    is_in_hook: bool = False


class _CucumberReader:
    """Messages refer to each other by id, so a scenario is kept from its pickle to its end."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._lines: dict[str, Any] = {}
        # By the hashes of ids, to keep them small.
        self._pickles: dict[int, _Scenario] = {}
        self._cases: dict[int, _Scenario] = {}
        self._running: dict[str, _Execution] = {}
        self._line = 0
        self._has_started = self._has_ended = self._shows_trouble = False

    def read(self) -> Iterator[Record]:
        source, stray = self._source, StrayLines(self._source, own=("cucumber",))
        readers: dict[str, Callable[[_CucumberMessage], Iterable[Record] | None]] = {
            "meta": self._meta,
            "gherkinDocument": self._document,
            "pickle": self._pickle,
            "parseError": self._parse_error,
            "testRunStarted": self._run_started,
            "testCase": self._case,
            "testCaseStarted": self._case_started,
            "testStepFinished": self._step_finished,
            "testCaseFinished": self._case_finished,
            "testRunHookFinished": self._hook_finished,
            "testRunFinished": self._run_finished,
        }
        for lines, ended in line_blocks(source):
            for line in lines:
                self._line += 1
                kind = found[1] if (found := _KIND.match(line)) else ""
                if kind in readers:
                    yield from readers[kind](self._decode(line, ended)[kind]) or ()
                elif kind not in _WITHOUT_VERDICT:
                    stray.add(line, self._line)
                    if line.startswith("{") and not ended:
                        raise source.cut_off("is cut off inside a message", self._line)
        stray.check()
        if not self._has_ended or self._running:
            for execution in self._running.values():
                yield self._record(execution.scenario, INCOMPLETE, None, "it never finished")
            if not self._running:
                raise source.cut_off("ends before the message testRunFinished")

    def _decode(self, line: str, ended: bool) -> dict[str, _CucumberMessage]:
        try:
            return _DECODER.decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            if ended:
                raise self._source.damaged(
                    f"holds a damaged message: {error}", self._line
                ) from None
            raise self._source.cut_off("is cut off inside a message", self._line) from None

    def _refuse_second_run(self) -> None:
        if self._has_started or self._has_ended:
            problem = "holds a second run; give each report a file of its own"
            raise self._source.damaged(problem, self._line)

    def _meta(self, meta: _CucumberMessage) -> None:
        self._refuse_second_run()
        tool = meta.implementation
        self._source.name_tool(text(at(tool, "name")), text(at(tool, "version")))

    def _run_started(self, _: _CucumberMessage) -> None:
        self._refuse_second_run()
        self._has_started = True

    def _document(self, document: _CucumberMessage) -> None:
        """Older pickles have no location of their own. They follow their document."""
        children = _children(document.feature)
        children += [inner for each in children for inner in _children(at(each, "rule"))]
        self._lines = {
            str(at(each, "scenario", "id")): at(each, "scenario", "location", "line")
            for each in children
        }

    def _pickle(self, pickle: _CucumberMessage) -> None:
        line = at(pickle.location, "line") or self._lines.get(at(pickle.ast_node_ids, 0))
        self._pickles[hash(pickle.id)] = _Scenario(
            pickle.name, sys.intern(with_slashes(pickle.uri)), line
        )

    def _case(self, case: _CucumberMessage) -> None:
        scenario = self._pickles.pop(hash(case.pickle_id), None) or _Scenario("", "", None)
        scenario.steps = sys.intern("".join(["sh"[bool(s.hook_id)] for s in case.test_steps]))
        self._cases[hash(case.id)] = scenario

    def _case_started(self, start: _CucumberMessage) -> None:
        case = hash(start.test_case_id)
        if (scenario := self._cases.pop(case, None)) is None or start.id in self._running:
            raise self._source.damaged("starts a test case that it has not announced", self._line)
        self._running[start.id] = _Execution(case, scenario, start.attempt + 1)

    def _execution(self, message: _CucumberMessage) -> _Execution:
        if (execution := self._running.get(message.test_case_started_id)) is None:
            raise self._source.damaged(
                "has a result for a test case that is not running", self._line
            )
        return execution

    def _step_finished(self, step: _CucumberMessage) -> None:
        execution, result = self._execution(step), step.test_step_result
        if result:
            worst, place = execution.worst, execution.finished_steps
            execution.finished_steps += 1
            if worst is None or _SEVERITY.get(result.status, 9) > _SEVERITY.get(worst.status, 9):
                execution.worst = result
                execution.is_in_hook = execution.scenario.steps[place : place + 1] == "h"

    def _case_finished(self, end: _CucumberMessage) -> list[Record]:
        execution = self._execution(end)
        del self._running[end.test_case_started_id]
        scenario, worst = execution.scenario, execution.worst
        word, message = (worst.status, worst.problem) if worst else (None, None)
        meaning = _meaning(word or "PASSED", message, execution.is_in_hook)
        if meaning is PASSED and execution.finished_steps < len(scenario.steps):
            meaning, message = INCOMPLETE, "a step has no result"
        elif meaning is PASSED and "s" not in scenario.steps:
            meaning, message = NO_CHECKS, "the scenario has no steps"
        if end.will_be_retried:
            self._cases[execution.case] = scenario
        else:
            self._shows_trouble |= meaning.outcome not in m.UNTROUBLED
        is_retried = end.will_be_retried or execution.number > 1
        facts = attempt(min(execution.number, 2**53)) if is_retried else {}
        return [self._record(scenario, meaning, word, message, **facts)]

    def _record(
        self,
        scenario: _Scenario,
        meaning: Classification,
        word: str | None,
        message: str | None,
        **facts: Any,
    ) -> Record:
        name = f"{scenario.uri}::{scenario.name}" if scenario.uri else scenario.name
        locator = f"line {self._line}"
        record = self._source.record(name, meaning, word, locator, None, message, **facts)
        locate(record, scenario.uri, scenario.line)
        return record

    def _parse_error(self, error: _CucumberMessage) -> list[Record]:
        # Unless a run has started, none follows.
        self._shows_trouble, self._has_ended = True, not self._has_started
        message = text(error.message) or "a feature file cannot be parsed"
        return [self._source.run_record(m.SETUP_BROKE, message)]

    def _hook_finished(self, hook: _CucumberMessage) -> list[Record]:
        if hook.result is None or hook.result.status in ("PASSED", "SKIPPED"):
            return []
        self._shows_trouble = True
        word, message = hook.result.status, hook.result.problem or "a hook of the run failed"
        return [self._source.run_record(_meaning(word, message, True), message, word)]

    def _run_finished(self, end: _CucumberMessage) -> Iterator[Record]:
        self._has_ended = True
        shows_trouble = self._shows_trouble or bool(self._cases or self._running)
        for scenario in self._cases.values():
            yield self._record(scenario, m.NOT_REACHED, None, "the run ended before it")
        self._cases = {}
        if end.exception or (end.message and not end.success):
            message = text(at(end.exception, "message")) or text(end.message)
            yield self._source.run_record(m.BROKE, message or "the run ended with an exception")
        else:
            yield from check_success(self._source, end.success, shows_trouble)


def _children(group: Any) -> list[Any]:
    children = at(group, "children")
    return list(children) if isinstance(children, list) else []


def _meaning(word: str, message: str | None, is_in_hook: bool) -> Classification:
    is_timeout = message and re.match(f"(?:Error: )?{m.CUCUMBER_TIMEOUT}", message)
    qualifiers = _TIMEOUT if is_timeout else None, "in a hook" if is_in_hook else None
    return STATUS_MAP.meaning(word, *qualifiers)


FORMAT = Format(
    "cucumber",
    "Cucumber messages",
    "test",
    lambda source: _CucumberReader(source).read(),
    STATUS_MAP.words,
)
