"""The tool's report: the one that this launch wrote, and no other."""

import glob
import os
import re
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from execmatrix.contract.classification import EXECMATRIX, PASSED, Classification, exactly
from execmatrix.contract.io.reader import SeenIds, read_batches
from execmatrix.contract.io.sequence import Completeness
from execmatrix.contract.records import Reason, Record
from execmatrix.formats.adapt import read_report
from execmatrix.formats.base.markers import UNTROUBLED
from execmatrix.formats.base.source import AdaptOptions
from execmatrix.formats.inputs import walk
from execmatrix.formats.inputs.reader import is_no_report
from execmatrix.formats.inputs.recognition import RECORDS, recognise
from execmatrix.producers.checks.check import ReportSpec
from execmatrix.producers.process.supervise import STDOUT
from execmatrix.producers.provenance import sanitize_text
from execmatrix.producers.record_builder import RecordBuilder
from execmatrix.producers.spool import RecordSpool
from execmatrix.producers.staleness import COARSEST, SECOND, Launch
from execmatrix.support.errors import InputError
from execmatrix.support.files import open_input
from execmatrix.support.limits import MIB

_NAMES = {"file": "the report", "stdout": "the tool's output", "output": "the tool's output"}
_LEFT_OUT = "entries that an option of the tool hides were left out"
_LEFT_OVER = "reports that an earlier run left in the same place were not read"
_SHIFT = COARSEST
_END_BYTES = 4096


class ReportFile:
    """The place of a promised report. Made before the launch."""

    def __init__(self, report: ReportSpec, folder: str, cleanup: ExitStack) -> None:
        self._channel = report.channel
        self._earlier: _EarlierFile | None = None
        self._capture: BinaryIO | None = None
        self._unfinished_lines: dict[int, bytearray] = {}
        self._problem: str | None = None
        self._is_named = report.path is not None
        self._launch = Launch()
        self._output = report.output
        # Of a folder or pattern: what its files were like before the launch.
        self._found: dict[Path, os.stat_result] = {}
        self._pattern: str | None = None
        if report.path is not None:
            self.place = Path(folder, report.path).absolute()
            self._path = self.place / (report.file or "")
            if "*" in report.path:
                parts = re.split(r"(\*+)", report.path)
                escaped = "".join(part if "*" in part else glob.escape(part) for part in parts)
                self._pattern = str(Path(glob.escape(str(Path(folder).absolute())), escaped))
            with suppress(OSError, ValueError):
                self._found = self._members() or {}
                if self._path.is_file():
                    self._earlier = _EarlierFile(self._path, cleanup)
            return
        scratch = tempfile.TemporaryDirectory(prefix="execmatrix-", ignore_cleanup_errors=True)
        self.place = Path(cleanup.enter_context(scratch), "report")
        self._path = self.place / (report.file or "")
        if report.channel != "file":
            self._capture = cleanup.enter_context(self._path.open("wb", buffering=0))

    def listen(self, stream: int, data: bytes) -> None:
        if self._channel == "output":
            # The two streams take turns only between lines.
            unfinished = self._unfinished_lines.setdefault(stream, bytearray())
            unfinished += data
            whole = unfinished.rfind(b"\n", -len(data)) + 1
            whole = len(unfinished) if len(unfinished) - whole > MIB else whole
            self._keep(unfinished[:whole])
            del unfinished[:whole]
        elif self._channel == "stdout" and stream == STDOUT:
            self._keep(data)

    def _keep(self, data: bytes | bytearray) -> None:
        try:
            while data and self._capture:
                data = data[self._capture.write(data) :]
        except OSError as error:
            self._problem = f"could not be stored: {error.strerror}"

    def _members(self) -> dict[Path, os.stat_result] | None:
        """The files of a folder or pattern that may be reports; None if the place is one file."""
        if self._pattern:
            tops = sorted(map(Path, glob.glob(self._pattern, recursive=True)))  # noqa: PTH207
        elif self._is_named and self._path == self.place and os.path.isdir(self.place):  # noqa: PTH112
            tops = [self.place]
        else:
            return None
        members = {}
        for path in chain.from_iterable(map(_files_in, tops)):
            if not walk.is_never_a_report(path.name) and os.path.realpath(path) != self._output:
                with suppress(OSError):
                    members[path] = path.stat()
        return members

    def reports(self, name: str, builder: RecordBuilder) -> list[tuple[Path, str, bool]]:
        """This launch's files: each with its name, and whether it was only found in its place.

        Raises InputError if there is none.
        """
        self._keep(b"\n".join(filter(None, self._unfinished_lines.values())))
        if (members := self._members()) is None:
            self._check_the_file(name)
            return [(self._path, name, False)]
        fresh = [path for path, now in members.items() if self._is_fresh(path, now)]
        if not fresh:
            raise InputError(name, "is left from an earlier run" if members else "was not written")
        if any(walk.may_be_a_report(path.name) for path in members.keys() - fresh):
            builder.limitations = tuple(dict.fromkeys((*builder.limitations, _LEFT_OVER)))
        return [(path, f"{_NAMES['file']} {sanitize_text(path.name)}", True) for path in fresh]

    def _is_fresh(self, path: Path, now: os.stat_result) -> bool:
        earlier = self._found.get(path)
        if earlier and os.path.samestat(earlier, now) and earlier.st_size == now.st_size:
            return now.st_mtime_ns != earlier.st_mtime_ns and not _was_touched(now)
        return self._launch.wrote(path)

    def _check_the_file(self, name: str) -> None:
        try:
            now = self._path.stat()
        except FileNotFoundError:
            raise InputError(name, "was not written") from None
        except OSError as error:
            raise InputError(name, f"cannot be read: {error.strerror}") from None
        if not stat.S_ISREG(now.st_mode):
            self._problem = "is not a regular file"
        elif self._earlier and self._earlier.is_unreplaced(now):
            self._problem = "is left from an earlier run"
        elif self._channel == "file" and not self._launch.wrote(self._path):
            self._problem = "is stale: it is dated before the launch"
        if self._problem:
            raise InputError(name, self._problem)

    def refuse_backdated(self, path: Path, name: str, records: Iterable[Record]) -> None:
        """A copy of an old report is a new file, but may tell its age."""
        times = filter(None, (record.completed_at or record.started_at for record in records))
        if self._is_named and (self._launch.is_backdated(path) or self._launch.follows(times)):
            raise InputError(name, "is stale: its own timestamps are before the launch")


def _was_touched(now: os.stat_result) -> bool:
    """`touch` sets both times alike. A write leaves the access time alone, but not on NTFS."""
    return sys.platform != "win32" and now.st_mtime_ns == now.st_atime_ns


def _files_in(top: Path) -> Iterator[Path]:
    if top.is_file():
        yield top
    for parent, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if not walk.holds_no_results(name))
        yield from filter(Path.is_file, (Path(parent, name) for name in sorted(names)))


def read_tool_reports(
    files: Sequence[ReportFile], builder: RecordBuilder, exit_code: int
) -> RecordSpool:
    """Raises InputError if no report can be read. Beside others, a bad one has a record."""
    report = builder.check.report
    assert report
    spools: dict[Path, RecordSpool] = {}
    problems: list[InputError] = []
    for file in files:
        name = _NAMES[report.channel]
        name += f" {sanitize_text(file.place.name)}" if report.more_paths else ""
        known, has_report = len(problems), False
        try:
            found = file.reports(name, builder)
        except InputError as problem:
            problems.append(problem)
            continue
        is_alone = len(files) == len(found) == 1
        for path, own_name, was_found in found:
            try:
                if path not in spools:
                    spools[path] = _records_of(file, path, own_name, builder, exit_code, is_alone)
                has_report = True
            except InputError as problem:
                if not (was_found and is_no_report((path.name,), problem)):
                    problems.append(problem)
        if not has_report and len(problems) == known:
            problems.append(InputError(name, "was not written"))
    if not spools:
        raise problems[0]
    if len(spools) == 1 and not problems:
        return spools.popitem()[1]
    # An empty target or engine beside others that ran tests is no trouble.
    records = chain.from_iterable(spools.values())
    spool = RecordSpool(record for record in records if record.reason.code != "no-checks")
    spool = spool if spool.count else spools.popitem()[1]
    unread = [builder.check_record(*malformed(problem, exit_code)) for problem in problems]
    builder.failures.add(unread)
    spool.extend(unread)
    return spool


def malformed(error: InputError, exit_code: int, hint: str = "") -> tuple[Classification, str]:
    place = "" if error.line is None else f", at line {error.line},"
    message = f"{error.name}{place} {error.problem} (exit code {exit_code}){hint}"
    return exactly("malformed-output"), sanitize_text(message)


def _records_of(
    file: ReportFile, path: Path, name: str, builder: RecordBuilder, exit_code: int, is_alone: bool
) -> RecordSpool:
    report = builder.check.report
    assert report
    try:
        with open_input(path) as stream:
            records = _read(stream, name, report, exit_code, builder.mask)
            if report.hidden:
                records = _without_hidden(records, report.hidden, builder.check.subject.id)
            records = builder.entries(records, report.keeps_kinds)
            first = list(islice(records, 2))
            if not first:
                raise InputError(name, "is empty")
            # A pass before a bad exit is only the part of the check that was reached.
            is_all = len(first) == 1 and (exit_code == 0 or first[0].outcome != "pass")
            if is_alone and is_all and (report.naming != "own" or _is_for_check(first[0], builder)):
                file.refuse_backdated(path, name, first)
                return RecordSpool([builder.sole_entry(first[0])])
            records = chain(first, records)
            spool = RecordSpool(records if report.naming == "own" else _renamed(records, builder))
    except OSError as error:
        raise InputError(name, f"cannot be read: {error.strerror}") from None
    has_time = first[0].started_at or first[0].completed_at
    file.refuse_backdated(path, name, spool if has_time else ())
    return spool


class _EarlierFile:
    """A file that was in the report's place. It stays there, so that nothing can lose it.

    Holding it open keeps a new file from getting its inode. On Windows that would keep the tool
    from replacing it, and NTFS gives a new file a new number anyway.
    """

    def __init__(self, path: Path, cleanup: ExitStack) -> None:
        self._path = path
        self._file: int | Path = path
        if sys.platform != "win32":
            self._file = cleanup.enter_context(path.open("rb")).fileno()
        self._found = os.stat(self._file)  # noqa: PTH116
        self._ends = self._read_ends()
        with suppress(OSError):
            # A write now changes the modification time on the coarsest clock, and only `touch`
            # changes an access time that lies ahead.
            ahead = time.time_ns() + 3600 * SECOND
            os.utime(self._file, ns=(ahead, self._found.st_mtime_ns - _SHIFT))
        self._marked = os.stat(self._file)  # noqa: PTH116
        cleanup.callback(self._restore_times)

    def _read_ends(self) -> tuple[bytes, bytes]:
        size = min(self._found.st_size, _END_BYTES)
        with open(self._file, "rb", 0, closefd=self._file is self._path) as stream:
            stream.seek(0)
            first = stream.read(size)
            stream.seek(self._found.st_size - size)
            return first, stream.read(size)

    def is_unreplaced(self, now: os.stat_result) -> bool:
        """Whether the file was left as it is, or only touched or added to."""
        if not os.path.samestat(now, self._found):
            return False
        if now.st_size < self._found.st_size or self._read_ends() != self._ends:
            return False
        if now.st_size > self._found.st_size:
            # A document that was cut off is the start of every later one.
            return self._found.st_size > 0 and not self._ends[0].lstrip().startswith(b"<")
        # Another run that awaits the same file sets it back once more.
        shifts, rest = divmod(self._marked.st_mtime_ns - now.st_mtime_ns, _SHIFT)
        return (shifts >= 0 and not rest) or _was_touched(now)

    def _restore_times(self) -> None:
        with suppress(OSError):
            now = os.stat(self._file)  # noqa: PTH116
            latest = self._found if now.st_mtime_ns == self._marked.st_mtime_ns else now
            if os.path.samestat(now, self._found):
                os.utime(self._file, ns=(self._found.st_atime_ns, latest.st_mtime_ns))


def _is_for_check(record: Record, builder: RecordBuilder) -> bool:
    has_no_place = record.origin is not None and record.origin.locator is None
    return has_no_place and record.subject.id == builder.check.subject.id


def _read(
    stream: BinaryIO, name: str, report: ReportSpec, exit_code: int, mask: Callable[[str], str]
) -> Iterator[Record]:
    if (format := report.format or recognise(stream, name)) != RECORDS:
        # What another exit code adds depends on its declared meaning, which adapters do not know.
        clean_exit = 0 if exit_code == 0 else None
        options = AdaptOptions(
            format, clean_exit, report.expect_answer, threshold_ms=report.threshold_ms, mask=mask
        )
        for record in read_report(stream, name, options):
            # A record that the report only carried has not been through the reader's mask.
            yield record if record.producer is EXECMATRIX else _adopted(record, mask)
        return
    completeness = Completeness()
    for batch in read_batches(stream, name, SeenIds()):
        for violation in batch.violations:
            raise InputError(name, violation.problem, violation.line)
        completeness.see(batch.records, name)
        yield from (_adopted(record, mask) for record in batch.records)
    for problem in completeness.problems():
        raise problem


def _adopted(record: Record, mask: Callable[[str], str]) -> Record:
    """Another writer's record as one of ours, which the run's sequence must be made of."""
    writer, message = record.producer.id, record.reason.message
    credit = {} if writer == EXECMATRIX.id else {"reportedBy": writer}
    return replace(
        record,
        producer=EXECMATRIX,
        reason=Reason(record.reason.code, message and mask(message)),
        configuration=record.configuration | credit,
    )


def _without_hidden(
    records: Iterator[Record], hidden: frozenset[str], name: str
) -> Iterator[Record]:
    """If nothing but hidden entries shows trouble, the check as a whole has passed."""
    left_out, is_troubled = None, False
    for record in records:
        if record.origin and not hidden.isdisjoint((record.origin.value, record.reason.code)):
            left_out = record
        else:
            is_troubled |= record.outcome not in UNTROUBLED
            yield record
    if left_out and left_out.origin and not is_troubled:
        yield PASSED.record(
            left_out.result_id,
            replace(left_out.subject, id=name),
            tool=left_out.tool,
            limitations=(_LEFT_OUT,),
            origin=replace(left_out.origin, locator=None, value=None),
        )


def _renamed(records: Iterator[Record], builder: RecordBuilder) -> Iterator[Record]:
    check = builder.check
    assert check.report
    for position, record in enumerate(records, 1):
        name = position if check.report.naming == "numbered" else record.subject.id
        subject = replace(record.subject, id=f"{check.subject.id}::{name}")
        yield record if _is_for_check(record, builder) else replace(record, subject=subject)
