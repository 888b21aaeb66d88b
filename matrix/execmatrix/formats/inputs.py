"""Everything that a command is given to read: record files, reports, folders and `-`."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from execmatrix.contract.chunks import skip_banner
from execmatrix.contract.reading import SeenIds, read_batches, taken_id
from execmatrix.contract.records import Record
from execmatrix.formats.adapting import problem_record, report_batches
from execmatrix.formats.recognition import RECORDS, Unknown, Unrelated, recognise
from execmatrix.formats.source import AdaptOptions, EmptyInput, Source
from execmatrix.formats.table import load_format
from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath, input_name, open_input
from execmatrix.support.text import plural

# In a folder, a file with one of these endings may be a report even if it is empty or garbled.
_ONLY_REPORT_ENDINGS = (".junit", ".tap", ".sarif", ".ctrf")
_REPORT_ENDINGS = (".xml", ".json", ".jsonl", ".ndjson", *_ONLY_REPORT_ENDINGS)
# These may quote a report, but are none.
_PROSE_ENDINGS = (".md", ".rst", ".html", ".htm", ".py", ".js", ".ts", ".sh", ".t", ".yml", ".yaml")
_NAMES_SHOWN = 5


class Inputs:
    """The records of some paths, once. Look at `problems` after the last of them.

    An input that cannot be read whole gives what it can, an unresolved record and a problem.
    """

    def __init__(self, paths: Iterable[StrPath], options: AdaptOptions = AdaptOptions()) -> None:  # noqa: B008
        self.problems: list[InputError] = []
        self.passed_over: list[str] = []
        self._paths = list(dict.fromkeys(paths))
        self._options = options
        self._seen = SeenIds()

    @property
    def unreadable(self) -> bool:
        """Whether a problem is worse than an empty input."""
        return not all(isinstance(problem, EmptyInput) for problem in self.problems)

    def remarks(self) -> list[str]:
        """What the user should be told: each problem, and what was passed over in folders."""
        remarks = list(map(str, self.problems))
        if count := len(self.passed_over):
            names = ", ".join(self.passed_over[:_NAMES_SHOWN] + ["..."] * (count > _NAMES_SHOWN))
            remarks.append(f"passed over {plural(count, 'hidden or unrelated file')}: {names}")
        return remarks

    def __iter__(self) -> Iterator[Record]:
        return chain.from_iterable(self.batches())

    def batches(self) -> Iterator[list[Record]]:
        for path in self._paths:
            if path != "-" and os.path.isdir(path):  # noqa: PTH112 - Path("") is a folder.
                yield from filter(None, self._folder(Path(path)))
            else:
                yield from filter(None, self._file(path, in_folder=False))

    def _folder(self, folder: Path) -> Iterator[list[Record]]:
        found = False
        for path in self._walk(folder, set()):
            for batch in self._file(path, in_folder=True):
                found = True
                yield batch
        if not found:
            yield self._noted(EmptyInput(str(folder), "is a folder without records or reports"))

    def _walk(self, folder: Path, visited: set[Path]) -> Iterator[Path]:
        visited.add(folder.resolve())
        for path in sorted(folder.iterdir()):
            name = path.name.lower()
            if name.startswith("._") or (
                name.startswith(".") and not name.endswith(_REPORT_ENDINGS)
            ):
                self.passed_over.append(str(path))
            elif path.is_dir():
                if path.resolve() not in visited:
                    yield from self._walk(path, visited)
            elif name.endswith(_REPORT_ENDINGS) and not path.exists():
                yield path  # A link to a report that is gone.
            elif path.is_file() and not name.endswith(_PROSE_ENDINGS):
                yield path
            else:
                self.passed_over.append(str(path))

    def _file(self, path: StrPath, in_folder: bool) -> Iterator[list[Record]]:
        name, format = input_name(path), self._options.format
        stream = None
        with ExitStack() as files:
            try:
                stream = files.enter_context(open_input(path))
                format = format or recognise(stream, name)
                if format == RECORDS:
                    yield from self._records(stream, name)
                else:
                    source = Source(stream, name, load_format(format), self._options)
                    yield from self._report(source, alone=len(self._paths) == 1 and not in_folder)
            except InputError as problem:
                if in_folder and not format and _is_no_report(name, problem):
                    self.passed_over.append(name)
                else:
                    yield self._noted(problem, stream, format)

    def _records(self, stream: BinaryIO, name: str) -> Iterator[list[Record]]:
        skip_banner(stream)
        offered = self._seen.offered
        first, count = None, 0
        for batch in read_batches(stream, name, self._seen):
            yield batch.records
            first = first or next(iter(batch.violations), None)
            count += len(batch.violations)
        if first:
            more = f"; `execmatrix validate` lists all {count:,} faults" if count > 1 else ""
            raise InputError(name, first.problem + more, first.line)
        if self._seen.offered == offered:
            raise EmptyInput(name, "holds no record")

    def _report(self, source: Source, alone: bool) -> Iterator[list[Record]]:
        conflict = None
        for batch in report_batches(source):
            # The ids that we derive within one report cannot repeat.
            if alone and not source.carries_records:
                yield batch
                continue
            kept, conflicts = self._seen.admit(batch)
            yield kept
            if conflicts and not conflict:
                conflict = taken_id(batch[conflicts[0]]).at(source.name, 0)
        if conflict:
            raise source.damaged(conflict.problem)

    def _noted(
        self, problem: InputError, stream: BinaryIO | None = None, format: str | None = None
    ) -> list[Record]:
        self.problems.append(problem)
        return self._seen.admit([problem_record(problem, stream, format, self._options)])[0]


def _is_no_report(name: str, problem: InputError) -> bool:
    if isinstance(problem, Unknown | EmptyInput):
        return not name.lower().endswith(_REPORT_ENDINGS)
    return isinstance(problem, Unrelated) and not name.lower().endswith(_ONLY_REPORT_ENDINGS)
