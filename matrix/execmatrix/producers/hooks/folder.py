"""The folder that the runners below one launch write to, and the environment that leads there."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec

from execmatrix.producers.hooks import by_path
from execmatrix.producers.hooks.loaders import LOADERS
from execmatrix.producers.hooks.shims import Shims
from execmatrix.producers.hooks.traces import INNER_RUN, Traces

_EVENTS = "EXECMATRIX_EVENTS"
_SPARE_REPORT = "EXECMATRIX_SPARE_REPORT"
# Each variable that was added to, with the value and its separator, for tox and nox to pass on.
_VARIABLES = "EXECMATRIX_VARIABLES"
# Listeners keep out where one of these shows a runner around them. One around `run` does not count.
_INSIDE_A_RUNNER = ("PYTEST_CURRENT_TEST", "PYTEST_XDIST_WORKER")


class EventFolder:
    """The folder for one launch's events. Unless it is wanted and can be made, no hook is on."""

    def __init__(self, is_wanted: bool, cleanup: ExitStack, *, is_wrapper: bool = False) -> None:
        self._path: str | None = None
        self._shims = Shims()
        self.traces: Traces | None = None
        if outer := os.getenv(_EVENTS):
            with suppress(OSError):
                Path(outer, INNER_RUN).touch()
        if is_wanted:
            import tempfile  # Slow to import.

            with suppress(OSError):
                made = tempfile.TemporaryDirectory(prefix="execmatrix-", ignore_cleanup_errors=True)
                self._path = cleanup.enter_context(made)
                self._shims.install(Path(self._path))
                self.traces = Traces(Path(self._path), cleanup) if is_wrapper else None

    def command(self, words: Sequence[str], folder: str) -> list[str]:
        relay = by_path.relay_for(words[0], folder) if self._path else []
        return [*relay, self._shims.bypassed(words[0]), *words[1:]]

    def environment(self, spare_report: Path | None = None) -> dict[str, str]:
        """A listener takes the argument that asks for the spare report out again."""
        variables = self._shims.environment()
        inside = _INSIDE_A_RUNNER if self._path else ()
        for name in (_EVENTS, _SPARE_REPORT, _VARIABLES, *inside):
            variables.pop(name, None)
        by_path.remove_outer_report(variables)
        if not self._path:
            return variables
        added = [(one.variable, one.value, one.separator) for one in LOADERS if one.variable]
        for name, value, separator in added:
            variables[name] = separator.join(filter(None, (value, variables.get(name))))
        added += self.traces.add_variables(variables) if self.traces else []
        variables[_EVENTS] = self._path
        with suppress(UnicodeError):
            variables[_VARIABLES] = msgspec.json.encode(added).decode()
        if spare_report:
            variables[_SPARE_REPORT] = str(spare_report)
        return variables

    def files(self) -> list[Path]:
        """One for each runner that was started, and each job of tox or nox."""
        if not self._path:
            return []
        found: list[Path] = []
        for parent, folders, names in os.walk(self._path):
            folders[:] = (name for name in folders if name.startswith("job-"))
            found += (Path(parent, name) for name in names if name.endswith(".jsonl"))
        return sorted(found)
