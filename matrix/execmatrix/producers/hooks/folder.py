"""The folder that the runners below one launch write to, and the environment that leads there."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from execmatrix.producers.hooks.loaders import LOADERS
from execmatrix.producers.hooks.shims import Shims

_EVENTS = "EXECMATRIX_EVENTS"
_SPARE_REPORT = "EXECMATRIX_SPARE_REPORT"
# Listeners keep out where one of these shows a runner around them. One around `run` does not count.
_INSIDE_A_RUNNER = ("PYTEST_CURRENT_TEST", "PYTEST_XDIST_WORKER")


class EventFolder:
    """The folder for one launch's events. Unless it is wanted and can be made, no hook is on."""

    def __init__(self, is_wanted: bool, cleanup: ExitStack) -> None:
        self._path: str | None = None
        self._shims = Shims()
        if is_wanted:
            import tempfile  # Slow to import.

            with suppress(OSError):
                made = tempfile.TemporaryDirectory(prefix="execmatrix-", ignore_cleanup_errors=True)
                self._path = cleanup.enter_context(made)
                self._shims.install(Path(self._path))

    def command(self, words: Sequence[str]) -> list[str]:
        return [self._shims.bypassed(words[0]), *words[1:]]

    def environment(self, spare_report: Path | None = None) -> dict[str, str]:
        """A listener takes the argument that asks for the spare report out again."""
        variables = self._shims.environment()
        for name in (_EVENTS, _SPARE_REPORT, *(_INSIDE_A_RUNNER if self._path else ())):
            variables.pop(name, None)
        if self._path:
            variables[_EVENTS] = self._path
            if spare_report:
                variables[_SPARE_REPORT] = str(spare_report)
            for loader in LOADERS:
                if loader.variable:
                    values = loader.value, variables.get(loader.variable)
                    variables[loader.variable] = loader.separator.join(filter(None, values))
        return variables

    def files(self) -> list[Path]:
        """One for each runner that was started."""
        return sorted(Path(self._path).glob("*.jsonl")) if self._path else []
