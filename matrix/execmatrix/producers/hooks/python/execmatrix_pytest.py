"""The listener that writes down what pytest 6.2 or later tells its plugins. It judges nothing."""

from __future__ import annotations

import os
import re
import sys
from contextlib import suppress
from time import time
from typing import Any, Callable

_MAX_MESSAGE = 100_000
_LISTINGS = (
    "help", "version", "collectonly", "markers", "showfixtures", "show_fixtures_per_test",
    "cacheshow",
)  # fmt: skip
# xdist's report on the test that a worker died in.
_CRASH_PHASE = "???"


def is_supported(version: str) -> bool:
    numbers = tuple(map(int, re.findall(r"\d+", version)[:2]))
    return not numbers or numbers >= (6, 2)


def install(module: Any, event_file: Callable[[], Any]) -> None:
    """Give every run of `_pytest.config` a listener."""
    if not is_supported(sys.modules["_pytest"].__version__):
        return
    get_config = module.get_config

    def get_config_and_listen(*arguments: Any, **options: Any) -> Any:
        is_inner = "PYTEST_CURRENT_TEST" in os.environ or "PYTEST_XDIST_WORKER" in os.environ
        if is_inner or not os.environ.get("EXECMATRIX_EVENTS"):
            return get_config(*arguments, **options)
        # `run` asks for this report in case that no listener gets in.
        spare = "--junitxml=" + os.environ.get("EXECMATRIX_SPARE_REPORT", "\0")
        for words in (*arguments[:1], sys.argv):
            if isinstance(words, list) and spare in words:
                words.remove(spare)
        config = get_config(*arguments, **options)
        with suppress(Exception):
            _register(config, _Starter(config, event_file), tryfirst=True)
        return config

    module.get_config = get_config_and_listen


def _register(config: Any, plugin: object, **order: bool) -> None:
    import pytest

    for name, method in vars(type(plugin)).items():
        if name.startswith("pytest_"):
            marker: Any = pytest.hookimpl
            marker(optionalhook=True, **order)(method)
    config.pluginmanager.register(plugin)


class _Starter:
    """Waits for the command line to be parsed, since some programs only want a plugin manager."""

    def __init__(self, config: Any, event_file: Callable[[], Any]) -> None:
        self._config = config
        self._event_file = event_file

    def pytest_cmdline_parse(self) -> None:
        with suppress(Exception):
            events = self._event_file()
            events.hide_hooks()
            self._config.add_cleanup(events.close)
            Listener(self._config, events.write)


class _Attempt:
    """What pytest has said so far of one try at one test."""

    def __init__(self, report: Any) -> None:
        self.report = report
        self.start = getattr(report, "start", None)  # Reports have times since 7.3.
        self.duration = 0.0
        self.results: list[dict[str, Any]] = []
        # The last phase that passed, unless the test as a whole has another word.
        self.passed: str | None = None
        self.is_retried = False


class Listener:
    """A plugin that registers itself. Under xdist only the controller has one."""

    def __init__(self, config: Any, write: Callable[[dict[str, Any]], None]) -> None:
        self._config = config
        self._write = write
        self._guard = _Guard(write)
        self.session: Any = None
        self._outer_exception = sys.exc_info()[1]
        # By test and, under xdist, worker.
        self._open: dict[tuple[str, object], _Attempt] = {}
        self._attempts: dict[tuple[str, object], int] = {}
        self._files: dict[str, str] = {}
        self._collectors: set[str] = set()
        self._failures = 0
        self.stop: tuple[str, str] | None = None
        self._is_planned = self._has_begun = False
        self._retry_word = "retried"
        self._has_flaky = False
        self._retries: list[Any] | None = None
        self._started = time()
        self._mark()
        # Last, to see what other plugins make of a report.
        _register(config, self, trylast=True)
        _register(config, _LateExit(self), hookwrapper=True, tryfirst=True)
        config.add_cleanup(self._end)

    def _mark(self, **options: str | bool) -> None:
        version = sys.modules["pytest"].__version__
        mark = {"runner": "pytest", "version": version, "time": self._started, "options": options}
        self._write({"event": "start", **mark})

    def pytest_sessionstart(self, session: Any) -> None:
        with self._guard:
            self.session = session
            prefix = getattr(self._config.option, "junitprefix", None)
            is_rerun = bool(getattr(self._config.option, "lf", False))
            if prefix or is_rerun:
                self._mark(prefix=prefix or "", rerun=is_rerun)
            defaults = getattr(sys.modules.get("pytest_retry.configs"), "Defaults", None)
            self._retry_word = getattr(defaults, "RETRY_OUTCOME", "retried")
            # The plugin `flaky` holds back the call of an attempt that it repeats.
            is_setup_only = getattr(self._config.option, "setuponly", False)
            self._has_flaky = "flaky.flaky_pytest_plugin" in sys.modules and not is_setup_only

    def pytest_collectreport(self, report: Any) -> None:
        with self._guard:
            self._count(report)
            if not report.passed and report.nodeid not in self._collectors:
                self._collectors.add(report.nodeid)  # Each of xdist's workers reports it.
                place = {"test": report.nodeid, "file": self._file(report.fspath)}
                self._write({**_result(report, report.outcome), **place})

    def pytest_collection_finish(self, session: Any) -> None:
        with self._guard:
            self._plan([item.nodeid for item in session.items])

    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        with self._guard:
            if not self._is_planned:  # Every worker collects the same tests.
                self._plan(list(ids))

    def _plan(self, tests: list[str]) -> None:
        if tests and not self._config.option.collectonly:
            self._is_planned = True
            self._write({"event": "plan", "tests": tests})

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        with self._guard:
            self._has_begun = True
            self._write({"event": "begin", "test": nodeid})

    def pytest_runtest_logreport(self, report: Any) -> None:
        with self._guard:
            phase, key = report.when, (report.nodeid, getattr(report, "node", None))
            attempt = self._open.get(key)
            is_subtest = phase == "call" and hasattr(report, "context")
            # pytest-retry reports no second setup.
            is_next_call = self._retries is not None and phase == "call" and not is_subtest
            if attempt and (phase == "setup" or (is_next_call and attempt.is_retried)):
                attempt.is_retried = True
                self._finish(key, None)
                self._write_retries(key, report)
                attempt = None
            if attempt is None:
                attempt = self._open[key] = _Attempt(report)
            if not is_subtest:
                attempt.duration += report.duration
            if report.outcome != "passed":
                self._note(attempt, report, is_subtest)
            elif phase != "teardown" and not is_subtest:
                attempt.passed = phase
            if phase in ("teardown", _CRASH_PHASE):
                self._finish(key, getattr(report, "stop", None))

    def _note(self, attempt: _Attempt, report: Any, is_subtest: bool) -> None:
        self._count(report)
        word = "retried" if report.outcome == self._retry_word else report.outcome
        result = _result(report, word)
        if is_subtest:
            result["phase"] = "subtest"
        if result not in attempt.results:
            attempt.results.append(result)
        attempt.is_retried |= word in ("rerun", "retried")
        if word == "retried":
            self._retries = []

    def pytest_exception_interact(self, report: Any) -> None:
        """The only news of pytest-retry's attempts between the first and the last."""
        if self._retries is not None:
            self._retries.append(report)

    def _write_retries(self, key: tuple[str, object], last: Any) -> None:
        retries, self._retries = self._retries or [], None
        for report in retries:
            if report.longrepr is not last.longrepr and not hasattr(report, "context"):
                attempt = self._open[key] = _Attempt(report)
                attempt.results, attempt.is_retried = [_result(report, report.outcome)], True
                self._finish(key, getattr(report, "stop", None))

    def _finish(self, key: tuple[str, object], stop: float | None, is_cut: bool = False) -> None:
        attempt = self._open.pop(key)
        path, line, _ = attempt.report.location
        facts: dict[str, Any] = {"event": "result", "test": key[0], "file": self._file(path)}
        if isinstance(line, int) and line >= 0:
            facts["line"] = line + 1
        # The report of pytest-retry's last attempt has the times of the first.
        if attempt.report.when == "setup" and attempt.start and stop:
            facts["start"], facts["stop"] = attempt.start, stop
        elif attempt.duration and not is_cut:
            facts["duration"] = attempt.duration
        if self._has_flaky and attempt.passed == "setup" and not (attempt.results or is_cut):
            attempt.results, attempt.is_retried = [{"word": "unreported", "phase": "call"}], True
        if attempt.is_retried or key in self._attempts:
            facts["attempt"] = self._attempts[key] = self._attempts.get(key, 0) + 1
            if not attempt.is_retried:
                del self._attempts[key]
        results = attempt.results
        # A subtest that was skipped, or expected to fail, leaves the test's own word standing.
        if not is_cut and all(r["phase"] == "subtest" and r["word"] != "failed" for r in results):
            results.append({"word": "passed", "phase": attempt.passed})
        for result in results:
            self._write({**facts, **result})
        if is_cut:
            self._write({"event": "begin", "test": key[0]})

    def _file(self, path: str) -> str:
        if path not in self._files:
            self._files[path] = os.path.join(str(self._config.rootpath), path)
        return self._files[path]

    def _count(self, report: Any) -> None:
        if report.failed and self.session:
            self._failures = min(self._failures + 1, self.session.testsfailed)

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        with self._guard:
            words = {"KeyboardInterrupt": "interrupted", "Exit": "exit"}
            self.stop = words.get(excinfo.typename, "stopped"), str(excinfo.value)

    def pytest_internalerror(self, excinfo: Any) -> None:
        with self._guard:
            self.stop = "internal-error", excinfo.exconly()

    def _end(self) -> None:
        """Runs last of all, since other plugins change the exit code until then."""
        with self._guard:
            if any(getattr(self._config.option, name, None) for name in _LISTINGS):
                self._write({"event": "withdraw"})
            for key in list(self._open):
                self._finish(key, None, is_cut=True)
            phase = "run" if self._has_begun else "collect"
            for word, message in self._errors():
                text = message[:_MAX_MESSAGE]
                self._write({"event": "error", "word": word, "phase": phase, "message": text})
            code = self.session and int(self.session.exitstatus)
            self._write({"event": "end", "exit": code})

    def _errors(self) -> list[tuple[str, str]]:
        session, exception = self.session, sys.exc_info()[1]
        errors = [self.stop] if self.stop else []
        if exception and exception is not self._outer_exception:
            # A usage error quotes the command line, which may hold secrets.
            name = type(exception).__name__
            errors.append(("exception", name if name == "UsageError" else f"{name}: {exception}"))
        if session and session.shouldfail and not errors:
            errors.append(("stopped", str(session.shouldfail)))
        if session and session.testsfailed > self._failures:
            total = getattr(self._config.pluginmanager.getplugin("_cov"), "cov_total", None)
            least = getattr(self._config.option, "cov_fail_under", None)
            is_coverage = total is not None and (not least or total < least)
            errors.append(("cov-fail-under" if is_coverage else "testsfailed", ""))
        return errors


class _LateExit:
    """pytest tells no plugin of a `pytest.exit` that comes after the last test."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener

    def pytest_sessionfinish(self) -> Any:
        outcome = yield
        with suppress(Exception):
            if outcome.excinfo and outcome.excinfo[1].returncode:
                self._listener.stop = "exit", str(outcome.excinfo[1])


class _Guard:
    """Keeps the listener's own errors from pytest, and writes them down if it can."""

    def __init__(self, write: Callable[[dict[str, Any]], None]) -> None:
        self._write = write

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, Exception):
            return False
        with suppress(Exception):
            self._write({"event": "error", "word": "listener-error", "message": repr(error)})
        return True


def _result(report: Any, word: str) -> dict[str, Any]:
    if hasattr(report, "wasxfail") and word == "skipped":
        word, message = "xfailed", report.wasxfail
    elif isinstance(report.longrepr, (tuple, list)):
        message = report.longrepr[2]
        message = message[9:] if message.startswith("Skipped: ") else message
    elif getattr(report.longrepr, "reprcrash", None):
        message = report.longrepr.reprcrash.message
    else:
        lines = report.longreprtext.strip().splitlines() or [""]
        message = ([line[2:] for line in lines if line.startswith("E ")] or lines)[-1].strip()
    text = str(message)[:_MAX_MESSAGE]
    return {"event": "result", "word": word, "phase": report.when, "message": text}
