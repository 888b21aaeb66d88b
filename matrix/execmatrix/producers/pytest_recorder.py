"""Turning what pytest tells its plugins into records."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeAlias

import pytest

from execmatrix.contract.codec import ENCODER
from execmatrix.contract.meaning import CONTRADICTORY, INCOMPLETE, NO_CHECKS, PASSED, exactly
from execmatrix.contract.records import Subject, Tool
from execmatrix.contract.spelling import observed
from execmatrix.formats import signs
from execmatrix.formats.junit.pytest_names import subject_id
from execmatrix.producers.journal import Journal
from execmatrix.producers.programs import storable
from execmatrix.producers.provenance import checkout_of
from execmatrix.producers.pytest_lanes import Lane, WorkerLanes
from execmatrix.producers.pytest_passes import PassLines
from execmatrix.producers.pytest_verdicts import CRASH_PHASE, Finding, finding_of
from execmatrix.producers.recording import fresh_id
from execmatrix.producers.stopping import Flag
from execmatrix.support.errors import ExecmatrixError

# A test, and under xdist the worker that is in it.
_Key: TypeAlias = str | tuple[str, object]

RUN = Subject("pytest run", "test", None)
_PASS = (Finding(PASSED),)
_UNCALLED = (Finding(signs.SKIPPED, "the test's body was not called"),)
_NOT_REACHED = Finding(exactly("not-reached"), "the run ended before this test")
_INTERRUPTED = Finding(signs.CANCELLED, "pytest was interrupted")
_UNFINISHED = Finding(INCOMPLETE, "pytest ended before this test did")
_EXIT_FINDINGS = {
    3: Finding(signs.BROKE, "pytest had an internal error"),
    4: Finding(signs.SETUP_BROKE, "pytest was used wrongly"),
}


class Recorder:
    """Under xdist only the controller has one."""

    def __init__(self, journal: Journal, config: pytest.Config) -> None:
        self._journal = journal
        self._prefix: str | None = getattr(config.option, "junitprefix", None)
        self._revision, limitations = checkout_of(str(config.invocation_params.dir), Flag())
        tool = Tool("pytest", observed(pytest.__version__), None)
        self._facts: dict[str, Any] = {"tool": tool, "limitations": limitations}
        self._id_prefix, self._count = fresh_id(), 0
        self._passes = PassLines(PASSED.record(self._id_prefix, self._subject(None), **self._facts))
        # The tests that have no record yet, each with its subject id as JSON.
        self._unrecorded: dict[str, bytes] = {}
        self._begun: set[str] = set()
        # What is known of the attempts whose teardown is still to come.
        self._starts: dict[_Key, float] = {}
        self._called: set[_Key] = set()
        self._findings: dict[_Key, list[Finding]] = {}
        self._retried: set[_Key] = set()
        self._attempts = Counter[str]()
        self._collectors: set[str] = set()
        self._troubled = self._interrupted = self._is_distributed = False
        self._session: pytest.Session | None = None
        self._plugins = config.pluginmanager
        self._lane: Lane | WorkerLanes = Lane(self._take)
        self._plugins.register(self._lane)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed and report.nodeid not in self._collectors:
            self._collectors.add(report.nodeid)
            self._write(report.nodeid, finding_of(report))

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not session.config.option.collectonly:
            self._expect([item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        if not self._is_distributed:  # Every worker collects the same tests.
            self._is_distributed = True
            self._expect(ids)
            self._plugins.unregister(self._lane)
            self._lane = WorkerLanes(self._take, self._begun)
            self._plugins.register(self._lane)

    def _expect(self, node_ids: Sequence[str]) -> None:
        start_of = cache(lambda parent: self._name(f"{parent}::"))
        for node_id in node_ids:
            # Tests with one parent differ only in their own names, which mostly stay as they are.
            parent, _, own = node_id.rpartition("::")
            is_plain = parent and "[" not in parent and own.isprintable()
            name = start_of(parent) + own if is_plain else self._name(node_id)
            self._unrecorded[node_id] = ENCODER.encode(name)

    def _take(self, reports: list[pytest.TestReport]) -> None:
        """All but the last have passed. With no attempt open, three phases belong to one test."""
        if len(reports) == 3 and not self._starts:
            setup, call, teardown = reports
            if (
                call.when == "call"
                and type(call) is type(setup)  # A subtest's report is of another class.
                and setup.when == "setup"
                and teardown.outcome == "passed"
                and (name := self._unrecorded.pop(teardown.nodeid, None))
                and (line := self._passes.line(self._count + 1, name, setup.start, teardown.stop))
            ):
                self._count += 1
                self._journal.append(line)
                return
        for report in reports:
            self._weigh(report)

    def _weigh(self, report: pytest.TestReport) -> None:
        node_id, phase = report.nodeid, report.when
        # With --dist each, several workers are in one test at once.
        key = (node_id, getattr(report, "node", None)) if self._is_distributed else node_id
        if phase == "setup":
            if key in self._starts:
                self._finish(key, None)
            self._starts[key] = report.start
        if report.outcome != "passed":
            self._findings.setdefault(key, []).append(finding_of(report))
            if str(report.outcome) == "rerun":
                self._retried.add(key)
        elif phase == "call" and not hasattr(report, "context"):  # A subtest has a context.
            self._called.add(key)
        if phase == "teardown" or phase == CRASH_PHASE:
            self._finish(key, report.stop)

    def _finish(self, key: _Key, stop: float | None) -> None:
        node_id = key if isinstance(key, str) else key[0]
        start = self._starts.pop(key, None)
        self._unrecorded.pop(node_id, None)
        findings = self._findings.pop(key, None) or (_PASS if key in self._called else _UNCALLED)
        self._called.discard(key)
        facts: dict[str, Any] = {}
        if start and stop and start <= stop:
            facts["started_at"] = datetime.fromtimestamp(start, UTC).isoformat()
            facts["completed_at"] = datetime.fromtimestamp(stop, UTC).isoformat()
            facts["duration_ms"] = round((stop - start) * 1000, 3)
        is_final = key not in self._retried
        if not is_final or node_id in self._attempts:
            self._retried.discard(key)
            self._attempts[node_id] += 1
            facts["configuration"] = {"attempt": self._attempts[node_id]}
        for finding in dict.fromkeys(findings):
            self._write(node_id, finding, is_final, **facts)

    def _name(self, node_id: str | None) -> str:
        name = (node_id and subject_id(node_id, self._prefix)) or RUN.id
        return name if name.isascii() else storable(name)

    def _subject(self, node_id: str | None) -> Subject:
        return Subject(self._name(node_id), "test", self._revision)

    def _write(
        self, node_id: str | None, finding: Finding, is_final: bool = True, **facts: Any
    ) -> None:
        """A failure that is not final, but tried again, does not explain a bad exit code."""
        meaning, message = finding
        self._troubled |= is_final and meaning.required and meaning.outcome not in signs.UNTROUBLED
        self._count += 1
        result_id = f"{self._id_prefix}-{self._count}"
        record = meaning.record(result_id, self._subject(node_id), message, **self._facts, **facts)
        self._journal.append(ENCODER.encode(record) + b"\n")

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest also comes here for -x, collection errors and pytest.exit().
        self._interrupted = excinfo.type is KeyboardInterrupt

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._session = session
        # A test that was cut off in its setup has sent no report.
        self._begun.add(os.environ.get("PYTEST_CURRENT_TEST", "").removesuffix(" (setup)"))

    def close(self) -> None:
        """Called last of all, since other plugins change the exit code until then."""
        if self._session is None:
            return
        self._lane.flush()
        cut_off = _INTERRUPTED if self._interrupted else _UNFINISHED
        for key in list(self._starts):
            self._findings.setdefault(key, []).append(cut_off)
            self._finish(key, None)
        for node_id in self._unrecorded:
            self._write(node_id, cut_off if node_id in self._begun else _NOT_REACHED)
        if finding := self._run_finding(int(self._session.exitstatus)):
            self._write(None, finding)
        try:
            self._journal.complete()
        except ExecmatrixError as error:
            self._session.exitstatus = self._session.exitstatus or pytest.ExitCode.INTERNAL_ERROR
            print(f"execmatrix: {error}", file=sys.stderr)

    def _run_finding(self, code: int) -> Finding | None:
        if code in _EXIT_FINDINGS:
            return _EXIT_FINDINGS[code]
        if self._troubled:
            return None
        if self._interrupted:
            return _INTERRUPTED
        if code not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            return Finding(CONTRADICTORY, f"pytest exits with {code}, although no test failed")
        return None if self._count else Finding(NO_CHECKS, "pytest ran no test")
