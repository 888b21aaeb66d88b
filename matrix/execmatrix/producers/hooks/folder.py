"""The folder that the runners below one launch write to, and the environment that leads there."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path

_EVENTS = "EXECMATRIX_EVENTS"
_SPARE_REPORT = "EXECMATRIX_SPARE_REPORT"
# Listeners keep out where one of these shows a runner around them. One around `run` does not count.
_INSIDE_A_RUNNER = ("PYTEST_CURRENT_TEST", "PYTEST_XDIST_WORKER")
# Each search path, and the folder of hooks that goes first on it.
_SEARCH_PATHS = {"PYTHONPATH": Path(__file__).with_name("python")}


class EventFolder:
    """The folder for one launch's events. Unless it is wanted and can be made, no hook is on."""

    def __init__(self, is_wanted: bool, cleanup: ExitStack) -> None:
        self._path: str | None = None
        if is_wanted:
            import tempfile  # Slow to import.

            with suppress(OSError):
                made = tempfile.TemporaryDirectory(prefix="execmatrix-", ignore_cleanup_errors=True)
                self._path = cleanup.enter_context(made)

    def environment(self, spare_report: Path | None = None) -> dict[str, str]:
        """A listener takes the argument that asks for the spare report out again."""
        variables = dict(os.environ)
        for name in (_EVENTS, _SPARE_REPORT, *(_INSIDE_A_RUNNER if self._path else ())):
            variables.pop(name, None)
        if self._path:
            variables[_EVENTS] = self._path
            if spare_report:
                variables[_SPARE_REPORT] = str(spare_report)
            for name, folder in _SEARCH_PATHS.items():
                variables[name] = os.pathsep.join(filter(None, (str(folder), variables.get(name))))
        return variables

    def files(self) -> list[Path]:
        """One for each runner that was started."""
        return sorted(Path(self._path).glob("*.jsonl")) if self._path else []
