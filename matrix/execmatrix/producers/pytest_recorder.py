"""Turning what pytest tells its plugins into records."""

import sys
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import pytest
from msgspec.structs import replace

from execmatrix.contract.meaning import CONTRADICTORY, INCOMPLETE, NO_CHECKS, PASSED, exactly
from execmatrix.contract.records import Record, Subject, Tool
from execmatrix.contract.spelling import observed
from execmatrix.formats import signs
from execmatrix.formats.junit.pytest_names import subject_id
from execmatrix.producers.journal import Journal
from execmatrix.producers.programs import storable
from execmatrix.producers.provenance import checkout_of
from execmatrix.producers.pytest_verdicts import CRASH_PHASE, Finding, finding_of
from execmatrix.producers.recording import UNTROUBLED, fresh_id
from execmatrix.producers.stopping import Flag
from execmatrix.support.errors import ExecmatrixError

RUN = Subject("pytest run", "test", None)
_PASS = (Finding(PASSED),)
_NEVER_CALLED = (Finding(signs.SKIPPED, "the test's body was not called"),)
_NOT_REACHED = Finding(exactly("not-reached"), "the run ended before this test")
_INTERRUPTED = Finding(signs.CANCELLED, "pytest was interrupted")
_UNFINISHED = Finding(INCOMPLETE, "pytest ended before this test did")
_EXIT_FINDINGS = {
    3: Finding(signs.BROKE, "pytest had an internal error"),
    4: Finding(signs.SETUP_BROKE, "pytest was used wrongly"),
}


class _Test:
    """An attempt at a test whose teardown is still to come."""

    __slots__ = ("called", "findings", "is_retried", "start")

    def __init__(self, start: float) -> None:
        self.start = start
        self.called = self.is_retried = False
        self.findings: tuple[Finding, ...] = ()


class Recorder:
    """Under xdist only the controller has one."""

    def __init__(self, journal: Journal, config: pytest.Config) -> None:
        self._journal = journal
        self._prefix: str | None = getattr(config.option, "junitprefix", None)
        self._revision, limitations = checkout_of(str(config.invocation_params.dir), Flag())
        tool = Tool("pytest", observed(pytest.__version__), None)
        self._facts: dict[str, Any] = {"tool": tool, "limitations": limitations}
        self._pass = PASSED.record("", RUN, **self._facts)
        self._id_prefix, self._count = fresh_id(), 0
        self._unreached: dict[str, None] = {}
        self._begun: set[str] = set()
        self._running: dict[tuple[str, object], _Test] = {}
        self._retries = Counter[str]()
        self._collectors: set[str] = set()
        self._troubled = self._interrupted = False
        self._session: pytest.Session | None = None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed and report.nodeid not in self._collectors:
            self._collectors.add(report.nodeid)
            self._write(report.nodeid, finding_of(report))

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not session.config.option.collectonly:
            self._unreached = dict.fromkeys(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        # A worker that replaces a crashed one collects everything again.
        if not self._begun:
            self._unreached.update(dict.fromkeys(ids))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._begun.add(nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        node_id, phase = report.nodeid, report.when
        # With --dist each, several workers are in one test at once.
        key = (node_id, report.__dict__.get("node"))
        if (test := self._running.get(key)) and phase == "setup":
            self._finish(node_id, test, None)
            test = None
        if test is None:
            test = self._running[key] = _Test(report.start)
        if report.outcome != "passed":
            test.findings += (finding_of(report),)
            test.is_retried |= str(report.outcome) == "rerun"
        elif phase == "call" and not hasattr(report, "context"):  # A subtest has a context.
            test.called = True
        if phase in ("teardown", CRASH_PHASE):
            self._finish(node_id, self._running.pop(key), report.stop)

    def _finish(self, node_id: str, test: _Test, stop: float | None) -> None:
        self._unreached.pop(node_id, None)
        facts: dict[str, Any] = {}
        if stop and 0 < test.start <= stop:
            facts["started_at"] = datetime.fromtimestamp(test.start, UTC).isoformat()
            facts["completed_at"] = datetime.fromtimestamp(stop, UTC).isoformat()
            facts["duration_ms"] = round((stop - test.start) * 1000, 3)
        if test.is_retried or node_id in self._retries:
            self._retries[node_id] += 1
            facts["configuration"] = {"attempt": self._retries[node_id]}
        findings = test.findings or (_PASS if test.called else _NEVER_CALLED)
        for finding in dict.fromkeys(findings) if len(findings) > 1 else findings:
            self._write(node_id, finding, not test.is_retried, **facts)

    def _write(
        self, node_id: str | None, finding: Finding, is_final: bool = True, **facts: Any
    ) -> None:
        """A failure that is not final, but tried again, does not explain a bad exit code."""
        meaning, message = finding
        name = (node_id and subject_id(node_id, self._prefix)) or RUN.id
        subject = Subject(name if name.isascii() else storable(name), "test", self._revision)
        self._count += 1
        result_id = f"{self._id_prefix}-{self._count}"
        record: Record
        if meaning is PASSED:
            record = replace(self._pass, result_id=result_id, subject=subject, **facts)
        else:
            record = meaning.record(result_id, subject, message, **self._facts, **facts)
            self._troubled |= is_final and meaning.required and meaning.outcome not in UNTROUBLED
        self._journal.append(record)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest also comes here for -x, collection errors and pytest.exit().
        self._interrupted = excinfo.type is KeyboardInterrupt

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._session = session

    def close(self) -> None:
        """Called last of all, since other plugins change the exit code until then."""
        if self._session is None:
            self._journal.abandon()
            return
        cut_off = _INTERRUPTED if self._interrupted else _UNFINISHED
        for (node_id, _), test in self._running.items():
            test.findings += (cut_off,)
            self._finish(node_id, test, None)
        for node_id in self._unreached:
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
