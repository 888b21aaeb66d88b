"""The hook in tox 4 and nox. Each environment or session gets a folder of events of its own."""

from __future__ import annotations

import json
import os
import sys
import threading
from contextlib import suppress
from functools import wraps
from time import time
from typing import Any, Callable

_EVENTS = "EXECMATRIX_EVENTS"
_job = threading.local()


def install(module: Any, event_file: Callable[[str], Any]) -> None:
    if module.__name__ == "tox.execute.request":
        make = module.ExecuteRequest.__init__

        @wraps(make)
        def make_with_hooks(request: Any, *arguments: Any, **options: Any) -> None:
            make(request, *arguments, **options)
            request.env = _with_hooks(request.env)

        module.ExecuteRequest.__init__ = make_with_hooks
    elif module.__name__ == "nox.popen":
        popen = module.popen

        @wraps(popen)
        def popen_with_hooks(*arguments: Any, **options: Any) -> Any:
            if options.get("env"):
                options["env"] = _with_hooks(options["env"])
            _job.broken = None  # The session has gone on.
            ended = popen(*arguments, **options)
            with suppress(Exception):
                _job.exit = ended[0]
            return ended

        module.popen = popen_with_hooks
    elif module.__name__ == "nox.sessions":
        runner = module.SessionRunner
        with suppress(AttributeError):
            runner._create_venv = _as_setup(runner._create_venv)
            module.Session.install = _as_setup(module.Session.install)
        runner.execute = _as_job("nox", runner.execute, event_file, _nox_name, _nox_result)
    elif module.__name__ == "nox.workflow":
        module.execute = _as_launch("nox", module.execute, event_file)
    elif module.__name__ == "tox.run":
        module.main = _as_launch("tox", module.main, event_file)
    elif module.__name__ == "tox.tox_env.api":
        module.ToxEnv.setup = _as_setup(module.ToxEnv.setup)
    else:
        module.run_one = _as_job("tox", module.run_one, event_file, _tox_name, _tox_result)


def _as_launch(tool: str, main: Any, event_file: Callable[..., Any]) -> Any:
    """A failure before any job, as for an unknown name, is in no job's events."""

    def neighbours() -> set[str] | None:
        with suppress(Exception):
            return set(os.listdir(os.environ[_EVENTS]))
        return None

    @wraps(main)
    def noting_refusal(*arguments: Any, **options: Any) -> Any:
        before, began, code = neighbours(), time(), 1
        try:
            code = main(*arguments, **options)
            return code
        except SystemExit as error:
            code = error.code  # type: ignore[assignment]
            raise
        finally:
            with suppress(Exception):
                if code and neighbours() == before:
                    events = event_file()
                    events.write({"event": "start", "runner": tool, "time": began})
                    events.write({"event": "error", "word": "refused"})
                    events.write({"event": "end"})
                    events.close()

    return noting_refusal


def _as_setup(step: Any) -> Any:
    """Both tools log why an environment could not be made, and keep it out of their result."""

    @wraps(step)
    def noting_errors(*arguments: Any, **options: Any) -> Any:
        _job.broken = None
        try:
            return step(*arguments, **options)
        except (Exception, SystemExit) as error:
            is_exit = isinstance(error, SystemExit)
            _job.broken = f"an installation ended with exit code {error}" if is_exit else str(error)
            raise

    return noting_errors


def _nox_name(session: Any) -> str:
    return str(session.friendly_name)


def _nox_result(result: Any) -> tuple[str, str | None]:
    word = result.status.name.lower()
    if word == "failed" and _job.broken is not None:
        return "unprepared", _job.broken
    if word == "failed" and _job.exit and not result.reason:
        return word, f"exit code {_job.exit}"
    return word, result.reason and str(result.reason)


def _tox_name(environment: Any) -> str:
    return str(environment.conf.name)


def _tox_result(result: Any) -> tuple[str, str | None]:
    if result.skipped or not result.code:
        return ("skipped", _job.broken) if result.skipped else ("success", None)
    if _job.broken is not None and not result.ignore_outcome:
        return "unprepared", _job.broken
    return "ignored" if result.ignore_outcome else "failed", f"exit code {result.code}"


def _with_hooks(variables: Any) -> Any:
    """tox passes on few variables, and both let a job replace them."""
    with suppress(Exception):
        ours = {name: value for name, value in os.environ.items() if name.startswith("EXECMATRIX_")}
        hooked = {**variables, **ours, _EVENTS: getattr(_job, "folder", None) or ours[_EVENTS]}
        for name, value, separator in json.loads(ours["EXECMATRIX_VARIABLES"]):
            if value not in hooked.get(name, ""):
                hooked[name] = separator.join(filter(None, (value, hooked.get(name))))
        return hooked
    return variables


def _as_job(
    tool: str,
    execute: Any,
    event_file: Callable[[str], Any],
    name_of: Callable[[Any], str],
    result_of: Callable[[Any], tuple[str, str | None]],
) -> Any:
    @wraps(execute)
    def execute_as_job(job: Any, *arguments: Any, **options: Any) -> Any:
        events = None
        with suppress(Exception):
            name, folder = name_of(job), os.path.join(os.environ[_EVENTS], f"job-{_random()}")
            os.mkdir(folder)
            events = event_file(os.path.join(folder, "job.jsonl"))
        if events is None:
            return execute(job, *arguments, **options)
        version = getattr(sys.modules[tool], "__version__", None)
        began, test = time(), f"{tool}::{name}"
        mark = {"runner": tool, "version": version, "time": began, "job": name}
        events.write({"event": "start", **mark})
        events.write({"event": "begin", "test": test})
        _job.folder, _job.broken, _job.exit = folder, None, None
        # A noxfile may start a runner itself.
        if threading.current_thread() is threading.main_thread():
            os.environ[_EVENTS] = folder
        try:
            result = execute(job, *arguments, **options)
            with suppress(Exception):
                word, message = result_of(result)
                said = {"word": word, "message": message, "start": began, "stop": time()}
                events.write({"event": "result", "test": test, **said})
                events.write({"event": "end"})
            return result
        finally:
            _job.folder, os.environ[_EVENTS] = None, events.folder
            events.close()

    return execute_as_job


def _random() -> str:
    return os.urandom(8).hex()
