"""The listener on the results of unittest, and of Django's test command. It judges nothing."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from functools import wraps
from time import time
from typing import Any, Callable, Iterator

# unittest leaves the frames of a module with this name out of its tracebacks.
__unittest = True

_MAX_MESSAGE = 100_000
_METHODS = (
    "startTest", "addSuccess", "addFailure", "addError", "addSkip", "addExpectedFailure",
    "addUnexpectedSuccess", "addSubTest",
)  # fmt: skip
_PHASES = {"_callSetUp": "setUp", "_callTearDown": "tearDown", "_callCleanup": "cleanup"}
# The code flags of a generator, a coroutine and an asynchronous generator.
_RESUMABLE = 0x20 | 0x80 | 0x200
_current: list[_Run] = []


def install(module: Any, event_file: Callable[[], Any]) -> None:
    if module.__name__ != "unittest":
        _mark_calls(module.ManagementUtility, "execute", event_file, "django")
        return
    run = module.TextTestRunner.run

    @wraps(run)
    def run_as_suite(runner: Any, test: Any) -> Any:
        is_single = isinstance(test, module.TestCase) and not (_current and _current[0].is_running)
        return run(runner, module.BaseTestSuite([test]) if is_single else test)

    module.TextTestRunner.run = run_as_suite
    _mark_calls(module.TestProgram, "__init__", event_file)
    _mark_calls(module.TextTestRunner, "run", event_file)
    # Every runner, whatever its class, hands its result to a suite.
    _listen_in(module.BaseTestSuite, "__call__")
    _listen_in(module.TestSuite, "run")


def _mark_calls(owner: Any, name: str, event_file: Callable[[], Any], runner: str = "") -> None:
    """The outermost of these calls is one run."""
    original = getattr(owner, name)

    @wraps(original)
    def marked(self: Any, *arguments: Any, **options: Any) -> Any:
        run = None
        with suppress(Exception):
            if not _current and (not runner or self.argv[1] == "test"):
                run = _Run(event_file(), runner)
        if run is None:
            return original(self, *arguments, **options)
        _current.append(run)
        ending = None
        try:
            return original(self, *arguments, **options)
        except BaseException as error:
            ending = error
            raise
        finally:
            _current.clear()
            with suppress(Exception):
                run.end(ending)

    setattr(owner, name, marked)


def _listen_in(owner: Any, name: str) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def listened(suite: Any, *arguments: Any, **options: Any) -> Any:
        if not _current or _current[0].is_running:
            return original(suite, *arguments, **options)
        run = _current[0]
        run.is_running = True
        run.guarded(run.attach, suite, arguments[0] if arguments else options.get("result"))
        result = original(suite, *arguments, **options)
        run.is_running = False
        return result

    setattr(owner, name, listened)


class _Run:
    """One run's events, from before its tests are loaded."""

    def __init__(self, events: Any, runner: str) -> None:
        self.is_running = False
        self._events = events
        self._results: list[Any] = []
        self._planned: list[tuple[str, str, str]] = []
        self._began: float | None = None
        self._is_reporting = self._is_parallel = False
        self._neighbours = len(os.listdir(events.folder))
        runner = runner or ("django" if "django.test.runner" in sys.modules else "unittest")
        version = sys.modules["django"].__version__ if runner == "django" else sys.version
        mark = {"runner": runner, "version": version.split()[0], "time": time()}
        events.write({"event": "start", **mark})

    def guarded(self, action: Callable[..., None], *arguments: Any) -> None:
        try:
            action(*arguments)
        except Exception as error:
            self._events.write({"event": "error", "word": "listener-error", "message": repr(error)})

    def attach(self, suite: Any, result: Any) -> None:
        self._events.hide_hooks()
        self._is_parallel = hasattr(suite, "subsuites")
        self._planned = [(_name(t), type(t).__module__, _class(t)) for t in _tests_in(suite)]
        self._events.write({"event": "plan", "tests": [name for name, _, _ in self._planned]})
        if not any(result is known for known in self._results):
            self._results.append(result)
            for method in _METHODS:
                if hasattr(result, method):
                    setattr(result, method, self._listening(method, getattr(result, method)))

    def _listening(self, method: str, original: Any) -> Any:
        def listened(*arguments: Any, **options: Any) -> Any:
            if self._is_reporting:  # One method of a result may call another.
                return original(*arguments, **options)
            self._is_reporting = True
            try:
                self.guarded(self._note, method, *arguments, *options.values())
                return original(*arguments, **options)
            finally:
                self._is_reporting = False

        return listened

    def _note(self, method: str, test: Any, *details: Any) -> None:
        if method == "startTest":
            # Django replays its workers' results afterwards.
            self._began = None if self._is_parallel else time()
            self._events.write({"event": "begin", "test": _name(test)})
            return
        detail = details[-1] if details else None
        if method == "addSubTest" and detail is None:
            return
        event = {"event": "result", "word": method, "phase": _phase(test, detail)}
        test = getattr(test, "test_case", test) if type(test).__name__ == "_SubTest" else test
        event["message"] = _message(detail)
        names, facts = [_name(test)], {}
        if type(test).__name__ == "_ErrorHolder":
            fixture, _, owner = test.id().partition(" ")
            event["phase"], owner = fixture, owner.strip("()")
            names = [f"{owner}::{fixture}"]
            if method == "addSkip" and fixture.startswith("setUp"):
                names = [name for name, *owners in self._planned if owner in owners] or names
        else:
            facts = {**_place(test), "start": self._began, "stop": self._began and time()}
        for name in names:
            self._events.write({**event, **facts, "test": name})

    def end(self, error: BaseException | None) -> None:
        events, code = self._events, getattr(error, "code", None) or 0
        is_exit, phase = isinstance(error, SystemExit), "run" if self._results else "load"
        # A project's own runner may hand the work to pytest.
        if not self._results and (
            error is None
            or len(os.listdir(events.folder)) > self._neighbours
            or (is_exit and not code and {"-h", "--help", "--version"} & set(sys.argv))
        ):
            events.write({"event": "withdraw"})
        elif error and (not is_exit or self.is_running or not self._results):
            message = _message((type(error), error))
            events.write({"event": "error", "word": "raised", "phase": phase, "message": message})
        code = int(code) if isinstance(code, int) else 1
        events.write({"event": "end", "exit": code if is_exit else None})
        events.close()


def _tests_in(suite: Any) -> Iterator[Any]:
    """Not by iteration, which would use up a suite that makes its tests lazily."""
    for test in getattr(suite, "subsuites", None) or getattr(suite, "_tests", ()):
        if hasattr(test, "_tests"):
            yield from _tests_in(test)
        elif hasattr(test, "_testMethodName"):
            yield test


def _class(test: Any) -> str:
    return f"{type(test).__module__}.{type(test).__qualname__}"


def _name(test: Any) -> str:
    """`module.Class::test`, as in JUnit; for a module that did not load, its name."""
    if type(test).__module__ == "unittest.loader":
        return str(test._testMethodName)
    name, prefix = str(test.id()), _class(test) + "."
    return f"{prefix[:-1]}::{name[len(prefix) :]}" if name.startswith(prefix) else name


def _phase(test: Any, detail: Any) -> str:
    if type(test).__module__ == "unittest.loader":
        return "loading"
    if type(test).__name__ == "_SubTest" and isinstance(detail, str):
        return "subtest"
    if detail is None and _is_never_resumed(test):
        return "uncalled"
    trace = detail[2] if isinstance(detail, tuple) else None
    for _ in range(4):  # Deeper frames belong to the test.
        if trace and trace.tb_frame.f_code.co_name in _PHASES:
            return _PHASES[trace.tb_frame.f_code.co_name]
        trace = trace and trace.tb_next
    return "call"


def _is_never_resumed(test: Any) -> bool:
    """A plain TestCase only calls a coroutine or generator, and so runs none of its body."""
    method = getattr(test, getattr(test, "_testMethodName", ""), None)
    if not getattr(getattr(method, "__code__", None), "co_flags", 0) & _RESUMABLE:
        return False
    plain = sys.modules["unittest"].TestCase
    callers = ("__call__", "run", "_callTestMethod")
    return all(getattr(type(test), name, None) is getattr(plain, name, None) for name in callers)


def _message(detail: Any) -> str:
    if not isinstance(detail, tuple):
        return str(detail or "")[:_MAX_MESSAGE]
    text = ""
    with suppress(Exception):
        text = str(detail[1])
    if text.startswith("Failed to import test module"):
        return text.strip().splitlines()[-1][:_MAX_MESSAGE]
    return f"{detail[0].__name__}: {text}"[:_MAX_MESSAGE]


def _place(test: Any) -> dict[str, Any]:
    with suppress(Exception):
        import inspect

        code = inspect.unwrap(getattr(test, test._testMethodName)).__code__
        if type(test).__module__ not in ("unittest.loader", "unittest.case", "doctest"):
            return {"file": os.path.abspath(code.co_filename), "line": code.co_firstlineno}
    return {}
