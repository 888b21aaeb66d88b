"""The import watcher that gives a Python test runner its listener, and the file of its events.

Every Python below `run` compiles this, so it stays short and imports nothing at first.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A runner's module, and the file whose `install` is called once that module is loaded.
LISTENERS = {
    "_pytest.config": "execmatrix_pytest.py",
    "unittest": "execmatrix_unittest.py",
    "django.core.management": "execmatrix_unittest.py",
    "robot.run": "execmatrix_robot.py",
    "tox.execute.request": "execmatrix_jobs.py",
    "tox.tox_env.api": "execmatrix_jobs.py",
    "tox.session.cmd.run.single": "execmatrix_jobs.py",
    "tox.run": "execmatrix_jobs.py",
    "nox.workflow": "execmatrix_jobs.py",
    "nox.popen": "execmatrix_jobs.py",
    "nox.sessions": "execmatrix_jobs.py",
}
EVENTS = "EXECMATRIX_EVENTS"


def watch(folder: str) -> None:
    sys.meta_path.insert(0, Watcher(folder))


class Watcher:
    """An import finder that finds nothing itself."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._loaded: dict[str, dict[str, Any]] = {}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in LISTENERS:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (one.find_spec(name, path, target) for one in later if hasattr(one, "find_spec"))
        spec = next(filter(None, specs), None)
        # A loader for many modules, such as a zip file's, is left alone.
        if spec and getattr(spec.loader, "name", None) == name:
            loader: Any = spec.loader
            execute = loader.exec_module

            def execute_and_install(module: Any) -> None:
                loader.exec_module = execute
                execute(module)
                self._install(module)

            loader.exec_module = execute_and_install
        return spec

    def _install(self, module: Any) -> None:
        try:
            file = LISTENERS[module.__name__]
            if file not in self._loaded:
                with open(os.path.join(self._folder, file), "rb") as stream:
                    code = compile(stream.read(), "<execmatrix>", "exec")
                self._loaded[file] = {"__name__": "execmatrix_listener"}
                exec(code, self._loaded[file])
            self._loaded[file]["install"](module, EventFile)
        except Exception:
            pass


class EventFile:
    """One runner's events. Once one is lost, none follows, and so no end mark."""

    def __init__(self, path: str | None = None) -> None:
        import json

        self.folder = os.environ[EVENTS]
        self._pid, self._getpid = os.getpid(), os.getpid
        path = path or os.path.join(self.folder, f"python-{os.urandom(8).hex()}.jsonl")
        self._file = open(path, "xb", buffering=0)  # noqa: SIM115
        self._encode = json.JSONEncoder(check_circular=False).encode
        self._hidden: dict[str, str] = {}

    def hide_hooks(self) -> None:
        """Until `close`, tests find the real programs, and their runners no folder to write to."""
        import json

        shims = os.environ.get("EXECMATRIX_SHIMS", "\0") + os.pathsep
        ours = [(EVENTS, self.folder), ("PATH", shims)]
        for name, value, _ in json.loads(os.environ.get("EXECMATRIX_VARIABLES", "[]")):
            ours += [(name, value)] if self.folder.split(os.sep + "job-")[0] in value else []
        for name, value in ours:
            if value in os.environ.get(name, ""):
                self._hidden.setdefault(name, os.environ[name])
                rest = os.environ.pop(name).replace(value, "")
                os.environ.update({name: rest} if rest else {})

    def write(self, event: dict[str, Any]) -> None:
        if self._getpid() == self._pid and not self._file.closed:  # A test may fork.
            line = (self._encode(event) + "\n").encode()
            try:
                while line:
                    line = line[self._file.write(line) :]
            except OSError:
                self._file.close()

    def close(self) -> None:
        os.environ.update(self._hidden)
        self._file.close()
