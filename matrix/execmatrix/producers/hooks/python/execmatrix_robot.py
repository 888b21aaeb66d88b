"""The listener for Robot Framework 4 or later. It judges nothing."""

from __future__ import annotations

import re
import sys
from contextlib import suppress
from functools import wraps
from time import time
from typing import Any, Callable

_MAX_MESSAGE = 100_000


def install(module: Any, event_file: Callable[[], Any]) -> None:
    main = module.RobotFramework.main

    @wraps(main)
    def main_and_listen(self: Any, *arguments: Any, **options: Any) -> Any:
        events = None
        with suppress(Exception):
            events = event_file()
        if events is None:
            return main(self, *arguments, **options)
        others = options.get("listener") or []
        others = list(others) if isinstance(others, (list, tuple)) else [others]
        options["listener"] = [*others, _Listener(events, options)]
        code = None
        try:
            code = main(self, *arguments, **options)
            return code
        except BaseException as error:
            message = f"{type(error).__name__}: {error}"[:_MAX_MESSAGE]
            events.write({"event": "error", "word": "raised", "message": message})
            raise
        finally:
            events.write({"event": "end", "exit": code})
            events.close()

    module.RobotFramework.main = main_and_listen


def _guarded(method: Callable[..., None]) -> Callable[..., None]:
    def guarded(self: _Listener, *arguments: Any) -> None:
        try:
            method(self, *arguments)
        except Exception as error:
            self._write({"event": "error", "word": "listener-error", "message": repr(error)})

    return guarded


class _Listener:
    ROBOT_LISTENER_API_VERSION = 3
    # Last, to see what other listeners make of a result.
    ROBOT_LISTENER_PRIORITY = -1000

    def __init__(self, events: Any, options: dict[str, Any]) -> None:
        self._write = events.write
        self._began = time()
        events.hide_hooks()
        is_rerun = any(options.get(name) for name in ("rerunfailed", "rerunfailedsuites"))
        flags = {"dry-run": bool(options.get("dryrun")), "rerun": is_rerun}
        version = sys.modules["robot.version"].VERSION
        mark = {"runner": "robot", "version": version, "time": self._began, "options": flags}
        self._write({"event": "start", **mark})

    @_guarded
    def start_test(self, test: Any, result: Any) -> None:
        self._began = time()
        self._write({"event": "begin", "test": _name(test)})

    @_guarded
    def end_test(self, test: Any, result: Any) -> None:
        place = {"file": test.source and str(test.source), "line": test.lineno or None}
        said = {"word": result.status, "message": result.message[:_MAX_MESSAGE]}
        times = {"start": self._began, "stop": time()}
        self._write({"event": "result", "test": _name(test), **said, **place, **times})

    @_guarded
    def end_suite(self, suite: Any, result: Any) -> None:
        # Before Robot Framework 7, a listener gets no keywords with the result.
        if re.search("(?i)suite teardown failed:|skipped in suite teardown:", result.message):
            word = "FAIL" if "teardown failed:" in result.message else "SKIP"
            message = result.message[:_MAX_MESSAGE]
            name = f"{_full_name(suite)}::Suite Teardown"
            said = {"word": word, "phase": "teardown", "message": message}
            self._write({"event": "result", "test": name, **said})

    @_guarded
    def message(self, message: Any) -> None:
        if message.level == "ERROR" and message.message.startswith("Error in file"):
            self._write({"event": "error", "word": "ERROR", "message": message.message})


def _full_name(suite: Any) -> str:
    return str(getattr(suite, "full_name", None) or suite.longname)


def _name(test: Any) -> str:
    return f"{_full_name(test.parent)}::{test.name}"
