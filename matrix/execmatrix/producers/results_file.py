"""A run's records so far, and the file that shows them."""

import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, dropwhile
from pathlib import Path
from typing import BinaryIO

from execmatrix.contract.classification import INCOMPLETE
from execmatrix.contract.io.sequence import as_sequence, new_name, result_id
from execmatrix.contract.records import Record, Subject
from execmatrix.producers.record_builder import fresh_id
from execmatrix.producers.spool import RecordSpool
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.files import StrPath, atomic_output

_UNFINISHED = "the run has not finished, or it was killed"
_ID_KEY = b'"resultId":"'
_HEAD_BYTES = 256 * 1024
_VERSIONS = ("execution-result/", "invocation-error/", "migration-unresolved/")
_FIRST_WORDS = [f'{{"schemaVersion":"{version}' for version in _VERSIONS]
_JSON_START = rb'(?:\xef\xbb\xbf)?\s*(?:[][{}",]|$)'
# Before the first record: a byte order mark, an array's bracket, blank lines.
_LEAD_IN = "\ufeff\ufffd[ \t\r\n"


class ResultsFile:
    """A run's records, in the order of its checks.

    Each check that has not finished is a required, unresolved record, so no state is green.
    """

    def __init__(self, subjects: Sequence[Subject], output: StrPath | None) -> None:
        self._output = output
        self._attempts: list[list[RecordSpool]] = [[] for _ in subjects]
        self._unfinished = {
            index: RecordSpool([INCOMPLETE.record(fresh_id(), subject, _UNFINISHED)])
            for index, subject in enumerate(subjects)
        }
        self._sequence = new_name()
        self._lock = threading.Lock()
        self._has_news = True
        self.has_overrun = False

    def __iter__(self) -> Iterator[Record]:
        """The records so far, as one closed sequence."""
        spools, sequence = self._snapshot()
        return as_sequence(chain.from_iterable(spools), sequence)

    def unnumbered(self) -> Iterator[Record]:
        """The same records with provisional ids, for a reader that stores none."""
        return chain.from_iterable(self._snapshot()[0])

    def _snapshot(self) -> tuple[list[RecordSpool], str]:
        with self._lock:
            spools = [*chain.from_iterable(self._attempts), *self._unfinished.values()]
            return spools, self._sequence

    def add(self, index: int, records: RecordSpool, *, is_last: bool) -> None:
        with self._lock:
            self._attempts[index].append(records)
            self._sequence = new_name()  # Positions move, and no id may name two records.
            if is_last:
                del self._unfinished[index]
            self._has_news = bool(self._unfinished)

    def begin(self) -> None:
        """Take the file over from an earlier run, even if the disk is too full to write to it."""
        if self._output:
            refuse_foreign_file(self._output)
        try:
            self.show_progress()
        except ExecmatrixError:
            with suppress(OSError):
                os.truncate(self._output or "", 0)
            raise

    def show_progress(self) -> None:
        # A pipe or a device cannot take back what it was given.
        path = Path(self._output) if self._output else None
        if self._has_news and path and (path.is_file() or path.is_dir() or not path.exists()):
            self._has_news = False
            self.save()

    def save(self) -> None:
        if self._output:
            refuse_foreign_file(self._output)  # The tool may have been given the same name.
            with atomic_output(self._output) as stream:
                stream.writelines(_numbered_lines(*self._snapshot()))


def _numbered_lines(spools: list[RecordSpool], sequence: str) -> Iterator[bytes]:
    """The encoded form of `as_sequence`, which spares decoding and encoding each record again."""
    total, position = sum(spool.count for spool in spools), 0
    for block in chain.from_iterable(spool.encoded() for spool in spools):
        pieces: list[bytes] = []
        for line in block.split(b"\n")[:-1]:
            position += 1
            new_id = result_id(sequence, position) + (f"/{total}" if position == total else "")
            # The id comes before any key of a user's, and ours hold nothing that is escaped.
            start = line.index(_ID_KEY) + len(_ID_KEY)
            pieces += line[:start], new_id.encode(), line[line.index(b'"', start) :], b"\n"
        yield b"".join(pieces)


def mark_unstarted(output: StrPath | None, subject: str = "execmatrix run") -> None:
    """For a run that cannot even start, so that an earlier run's file does not stand in for it."""
    if output and not (Path(output).exists() and not Path(output).is_file()):
        with suppress(ExecmatrixError):  # Why it could not start is the error to tell.
            ResultsFile([Subject(subject, "other", None)], output).begin()


def refuse_foreign_file(path: StrPath) -> None:
    """Raises ExecmatrixError if records written there would replace something else."""
    try:
        if not Path(path).is_file():
            return
        with Path(path).open("rb") as stream:
            # A crash leaves zeros where blocks were not yet written.
            blocks = iter(lambda: stream.read(_HEAD_BYTES), b"")
            head = next((block for block in blocks if block.strip(b"\0 \t\r\n")), b"")
            head += stream.read(_HEAD_BYTES)
            is_of_records = _is_of_records(head.replace(b"\0", b"").decode(errors="replace"))
            stream.seek(0)
            has_text = is_of_records and _has_text_after_a_record(stream)
    except OSError as error:
        raise ExecmatrixError(f"{path}: cannot be read: {error.strerror}") from None
    if has_text or not is_of_records:
        content = "other text after its records" if has_text else "no records"
        raise ExecmatrixError(
            f"{path} holds {content}, so it is not replaced; name another file, or delete this one"
        )


def _has_text_after_a_record(stream: BinaryIO) -> bool:
    """A line that no JSON of records begins with, however it is laid out or cut off."""
    lines = (line.replace(b"\0", b"") for line in stream)
    rest = dropwhile(lambda line: b'"schemaVersion"' not in line, lines)
    next(rest, None)
    return any(line[:1] != b"{" and not re.match(_JSON_START, line) for line in rest)


def _is_of_records(head: str) -> bool:
    """Whether it begins or ends as records do. A script or a page may quote one in between."""
    start = re.sub(r"\s", "", head.removeprefix("\ufeff").lstrip()[:200])
    if any(start.startswith(words) or words.startswith(start) for words in _FIRST_WORDS):
        return True
    import json  # Slow to import, and our own files do not get here.

    last_line = head[: head.rfind("\n") + 1].rstrip().rpartition("\n")[2]
    for text in (head.lstrip(_LEAD_IN), last_line):
        with suppress(ValueError, AttributeError, RecursionError):
            if json.JSONDecoder().raw_decode(text)[0].get("schemaVersion").startswith(_VERSIONS):
                return True
    return False
