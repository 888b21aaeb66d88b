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
LISTENERS = {"_pytest.config": "execmatrix_pytest.py"}
EVENTS = "EXECMATRIX_EVENTS"


def watch(folder: str) -> None:
    sys.meta_path.insert(0, Watcher(folder))


class Watcher:
    """An import finder that finds nothing itself."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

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
            with open(os.path.join(self._folder, LISTENERS[module.__name__]), "rb") as stream:
                code = compile(stream.read(), "<execmatrix>", "exec")
            names: dict[str, Any] = {"__name__": "execmatrix_listener"}
            exec(code, names)
            names["install"](module, EventFile)
        except Exception:
            pass


class EventFile:
    """One runner's events. While it is open, runners below this one find no folder to write to."""

    def __init__(self) -> None:
        import json

        self._folder = os.environ[EVENTS]
        self._pid, self._getpid = os.getpid(), os.getpid
        name = f"python-{os.urandom(8).hex()}.jsonl"
        self._file = open(os.path.join(self._folder, name), "xb", buffering=0)  # noqa: SIM115
        self._encode = json.JSONEncoder(check_circular=False).encode
        self._job = os.environ.get("TOX_ENV_NAME") or os.environ.get("NOX_CURRENT_SESSION")
        del os.environ[EVENTS]
        # Tests find the real programs.
        self._path, shims = os.environ.get("PATH", ""), os.environ.get("EXECMATRIX_SHIMS")
        if shims and self._path:
            os.environ["PATH"] = self._path.replace(shims + os.pathsep, "")

    def write(self, event: dict[str, Any]) -> None:
        if event["event"] == "start":
            event["job"] = self._job
        if self._getpid() == self._pid:  # A test may fork.
            line = (self._encode(event) + "\n").encode()
            try:
                while line:
                    line = line[self._file.write(line) :]
            except OSError:
                self._file.close()  # No end mark may follow a lost event.

    def close(self) -> None:
        os.environ[EVENTS] = self._folder
        if self._path:
            os.environ["PATH"] = self._path
        self._file.close()
