"""Everything that a command is given to read: record files, reports, folders, archives and `-`."""

import io
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePath
from typing import BinaryIO, Literal

from execmatrix.contract.io.chunks import skip_banner
from execmatrix.contract.io.reader import SeenIds, read_batches, taken_id
from execmatrix.contract.io.sequence import NAME_LENGTH, Chain, Completeness, unlinked
from execmatrix.contract.io.writer import batched
from execmatrix.contract.records import Record
from execmatrix.formats.adapt import problem_record, report_batches
from execmatrix.formats.base.content import as_utf8
from execmatrix.formats.base.source import AdaptOptions, CutOff, EmptyInput, Source
from execmatrix.formats.inputs import file_names
from execmatrix.formats.inputs.delivered import InputFile
from execmatrix.formats.inputs.recognition import (
    RECORDS,
    DamagedJson,
    FailedDownload,
    HandWrittenJson,
    UnknownFormat,
    UnrelatedFile,
    format_in_text,
    recognise,
)
from execmatrix.formats.inputs.walk import Input, Walker
from execmatrix.formats.junit.companions import Companions
from execmatrix.formats.plugins import PluginError
from execmatrix.formats.registry import load_format
from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath, input_name
from execmatrix.support.text import plural, printable

_NAMES_SHOWN = 5
_START_BYTES = 4096
_ADVICE = "if it is no report, pass over it with --ignore"


class Inputs:
    """The records of some paths, once. Look at `problems` after the last of them.

    An input that cannot be read whole gives what it can, an unresolved record and a problem.
    `filtered` says that records were taken out of our own files on purpose. `linked` is for
    records that will be stored: each report's last id then names the next report.
    """

    def __init__(
        self,
        paths: Iterable[StrPath],
        options: AdaptOptions = AdaptOptions(),  # noqa: B008
        *,
        ignore: Iterable[str] = (),
        filtered: bool = False,
        linked: bool = False,
    ) -> None:
        self.problems: list[InputError] = []
        self.files: list[InputFile] = []
        # The number of the file that is being read, and of each report by its sequence.
        self._current, self._reports = -1, dict[str, int]()
        self._paths = list(dict.fromkeys(paths))
        self._options, self._filtered = options, filtered
        self._walker = Walker(ignore)
        self._seen, self._last_records = SeenIds(), SeenIds()
        self._completeness = Completeness()
        self._companions = Companions()
        # Files that were found and may be no reports: those with a problem, and those read as one.
        self._doubtful: set[str] = set()
        self._unresolved_logs: dict[str, str] = {}
        self._chain = Chain() if linked else None

    @property
    def unreadable(self) -> bool:
        """Whether a problem is worse than an empty input."""
        return not all(isinstance(problem, EmptyInput) for problem in self.problems)

    def remarks(self) -> list[str]:
        """What the user should be told: each problem, and what was passed over in folders."""
        remarks = list(dict.fromkeys(map(self._with_advice, self.problems)))
        remarks += (
            f"{printable(name)}: was read as {title}, and is unresolved; {_ADVICE}"
            for name, title in self._unresolved_logs.items()
            if name not in self._doubtful
        )
        passed_over = self._walker.passed_over
        if count := len(passed_over):
            names = ", ".join(passed_over[:_NAMES_SHOWN] + ["..."] * (count > _NAMES_SHOWN))
            remarks.append(f"passed over {plural(count, 'unrelated or ignored file')}: {names}")
        return remarks

    def _with_advice(self, problem: InputError) -> str:
        needs_advice = problem.name in self._doubtful and "--ignore" not in problem.problem
        return f"{problem}; {_ADVICE}" if needs_advice else str(problem)

    def __iter__(self) -> Iterator[Record]:
        return chain.from_iterable(self.batches())

    def batches(self) -> Iterator[list[Record]]:
        for path in self._paths:
            for batch in self._path(path):
                # A link, which is the last record of the report before, comes first.
                yield from filter(None, (batch[:1], batch[1:]) if self._chain else (batch,))
        yield from filter(None, map(self._sole_record, self._companions.unaccounted()))
        yield from filter(None, self._missing_records())
        if self._chain and (rest := self._chain.end()):
            yield rest
        self._seen = SeenIds()  # A gate reads a base first, and must not hold the ids of both.

    def file_number(self, record: Record) -> int:
        if self._chain or self._current < 0:
            return self._reports.get(record.result_id[:NAME_LENGTH], self._current)
        return self._current

    def _begin(self, path: StrPath, file: Input, format: str, content: object) -> None:
        steps = PurePath(os.path.abspath(path)).parts  # noqa: PTH100 - a link keeps its name.
        self._current = len(self.files)
        self.files.append(InputFile(steps + file.route, format, content, len(file.route)))

    def _path(self, path: StrPath) -> Iterator[list[Record]]:
        found = False
        for file in self._walker.walk(path):
            if isinstance(file, InputError) and file.name != input_name(path):
                self._doubtful.add(file.name)
            for batch in self._file(path, file) if isinstance(file, Input) else [self._noted(file)]:
                found = True
                yield batch
            self._current = -1
        if not found:
            problem = "is a folder or archive without records or reports"
            yield self._noted(EmptyInput(input_name(path), problem))

    def _file(self, path: StrPath, file: Input) -> Iterator[list[Record]]:
        name, route, stream = file
        format = self._options.format
        try:
            format = format or recognise(stream, name)
            if format == RECORDS:
                text = as_utf8(stream, name)
                # The first record's id tells files apart, and a whole digest would cost time.
                start = text.tell()
                content = hash(text.read(_START_BYTES))
                text.seek(start)
                self._begin(path, file, format, content)
                yield from self._records(text, name)
            else:
                source = Source(stream, name, load_format(format), self._options)
                self._begin(path, file, format, source.digest)
                self._reports.setdefault(source.sequence, self._current)
                is_log = route and not file_names.may_be_a_report(route[-1])
                for batch in self._report(source, alone=len(self._paths) == 1 and not route):
                    if is_log and any(record.outcome == "unresolved" for record in batch):
                        self._unresolved_logs[name] = source.format.title
                    yield batch
        except InputError as problem:
            if route and not format and is_no_report(route, problem):
                self._walker.passed_over.append(name)
            else:
                if route and not (format and file_names.may_be_a_report(route[-1])):
                    self._doubtful.add(name)
                yield self._noted(problem, stream, format)

    def _records(self, stream: BinaryIO, name: str) -> Iterator[list[Record]]:
        skip_banner(stream)
        banner_bytes, offered = stream.tell(), self._seen.offered
        first, count = None, 0
        for batch in read_batches(stream, name, self._seen):
            yield self._counted(batch.records, name)
            first = first or next(iter(batch.violations), None)
            count += len(batch.violations)
        if first:
            more = f"; `execmatrix validate` lists all {count:,} faults" if count > 1 else ""
            raise InputError(name, first.problem + more, first.line)
        stream.seek(0)
        if banner_bytes and format_in_text(io.BytesIO(stream.read(banner_bytes)), name):
            raise InputError(name, "holds a report before its records; give each its own file")
        if self._seen.offered == offered:
            raise EmptyInput(name, "holds no record")

    def _report(self, source: Source, alone: bool) -> Iterator[list[Record]]:
        conflict = None
        for batch in report_batches(source):
            # The ids that we derive within one report cannot repeat.
            if alone and not source.carries_records:
                yield self._linked(source.sequence, batch)
                continue
            batch = self._companions.sift(source, batch)
            kept, conflicts = self._seen.admit(batch)
            kept = self._counted(kept, source.name) if source.carries_records else self._once(kept)
            yield self._linked(source.sequence, kept)
            if conflicts and not conflict:
                conflict = taken_id(batch[conflicts[0]]).at(source.name, 0)
        if conflict:
            raise source.damaged(conflict.problem)

    def _counted(self, records: list[Record], name: str) -> list[Record]:
        """Notes records towards whole files."""
        self._completeness.see(records, name)
        return self._once(records)

    def _once(self, records: list[Record]) -> list[Record]:
        """A last record may come both linked and not."""
        ends = [r for r in records if "/" in r.result_id and r.result_id.find(":") == NAME_LENGTH]
        again = {id(end) for end in ends if not self._last_records.admit([unlinked(end)])[0]}
        return [record for record in records if id(record) not in again] if again else records

    def _linked(self, sequence: str, records: list[Record]) -> list[Record]:
        return self._chain.add(sequence, records) if self._chain else records

    def _missing_records(self) -> Iterator[list[Record]]:
        damaged = {problem.name for problem in self.problems}
        for lack in [] if self._filtered else self._completeness.problems(self._reports):
            if lack.name not in damaged:
                advice = "if that was meant, pass --filtered"
                yield self._noted(CutOff(lack.name, f"{lack.problem}; {advice}"))

    def _noted(
        self, problem: InputError, stream: BinaryIO | None = None, format: str | None = None
    ) -> list[Record]:
        self.problems.append(problem)
        return self._sole_record(problem_record(problem, stream, format, self._options))

    def _sole_record(self, record: Record) -> list[Record]:
        """One that is a whole sequence by itself, so no file can be said to lack a part of it."""
        kept = self._counted(self._seen.admit([record])[0], "")
        return self._linked(record.result_id[:NAME_LENGTH], kept)


def is_no_report(route: tuple[str, ...], problem: InputError) -> bool:
    """Whether a file that was found, and is in no format that we read, hides no result."""
    name = route[-1]
    if isinstance(problem, PluginError) or file_names.must_be_a_report(name):
        return False
    if isinstance(problem, HandWrittenJson):
        return not file_names.speaks_of_results(name)
    if isinstance(problem, FailedDownload | EmptyInput) and file_names.is_named_as_data(route):
        return True
    if isinstance(problem, FailedDownload):
        return not (file_names.may_be_a_report(name) or file_names.speaks_of_results(name))
    if isinstance(problem, UnknownFormat | EmptyInput):
        return not file_names.may_be_a_report(name)
    if isinstance(problem, DamagedJson):
        return file_names.is_log_or_dump(name)
    return isinstance(problem, UnrelatedFile)


class Adapted(Iterator[Record]):
    """The result of `adapt`: records that bring their `problems` along to `gate` and the rest."""

    def __init__(self, inputs: Inputs) -> None:
        self.problems = inputs.problems
        self.files, self.file_number = inputs.files, inputs.file_number
        self._batches = inputs.batches()
        self._rest: Iterator[Record] = iter(())

    def __next__(self) -> Record:
        while (record := next(self._rest, None)) is None:
            self._rest = iter(next(self._batches))
        return record

    def batches(self) -> Iterator[list[Record]]:
        return chain(batched(self._rest), self._batches)


def adapt(
    *paths: StrPath,
    format: str | None = None,
    exit_code: int | None = None,
    expect_answer: Literal["sat", "unsat"] | None = None,
    threshold_ms: float | None = None,
    revision: str | None = None,
    job: str | None = None,
    ignore: Iterable[str] = (),
    filtered: bool = False,
) -> Adapted:
    """The records of these reports. One that cannot be read ends in an unresolved record."""
    options = AdaptOptions(format, exit_code, expect_answer, revision, threshold_ms, job=job)
    return Adapted(Inputs(paths, options, ignore=ignore, filtered=filtered, linked=True))
