"""The files inside gzip, bzip2, xz, zip and tar archives, within limits against bombs."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from posixpath import basename, dirname, join, normpath
from typing import Any, BinaryIO, NamedTuple

from execmatrix.formats.base.content import archive_kind
from execmatrix.formats.base.rewindable import BLOCK_BYTES
from execmatrix.formats.inputs.file_names import speaks_of_results
from execmatrix.formats.inputs.recognition import UnrelatedFile
from execmatrix.support.errors import InputError
from execmatrix.support.limits import MAX_FILE_BYTES, MIB

MAX_DEPTH = 5
MAX_MEMBERS = 100_000
MAX_RATIO = 100
# So much may come out of an archive however small it is.
MIN_UNPACKED_BYTES = 256 * MIB

_DECOMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
}
_DAMAGE = (
    *(OSError, EOFError, ValueError, OverflowError, RuntimeError),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError),
)
_SOURCES = "a source package"
_VERSION = r"-\d+\.\d"
# What every member's name starts with, and the member that marks the archive as something else.
_NO_ARTIFACTS = (
    (_SOURCES, r"[^/]+-\d[^/]*(?:/|$)", r"[^/]+/PKG-INFO"),
    (_SOURCES, r"package(?:/|$)", r"package/package\.json"),
    (
        "a container image",
        r"blobs|[0-9a-f]{64}|(?:index|manifest)\.json|oci-layout|repositories",
        r"oci-layout|repositories|[0-9a-f]{64}/layer\.tar",
    ),
    ("a Playwright trace", r"resources/|[^/]+\.(?:trace|network|stacks)$", r"[^/]+\.trace"),
)

_ZIP_END_BYTES = 22


class ArchiveTooLarge(InputError):
    """An archive that would cost too much. Nothing more of it is read, at any depth."""


class Member(NamedTuple):
    """A file in an archive. What is merely compressed has no `path` of its own.

    `blocks` is None for a link that leads out of the archive, and is good until the next member.
    """

    path: str | None
    blocks: Iterator[bytes] | None


class Budget:
    """What one archive may cost, together with the archives inside it."""

    def __init__(self, stream: BinaryIO, name: str) -> None:
        size = stream.seek(0, io.SEEK_END)
        self._limit = min(MAX_FILE_BYTES, max(MIN_UNPACKED_BYTES, MAX_RATIO * size))
        self._name, self._bytes, self._members = name, 0, 0

    def spend(self, size: int = 0, members: int = 0) -> None:
        self._bytes += size
        self._members += members
        if self._bytes > self._limit:
            raise self._refusal(f"unpacks to more than the limit of {self._limit // MIB:,} MiB")
        if self._members > MAX_MEMBERS:
            raise self._refusal(f"holds more than the limit of {MAX_MEMBERS:,} files")

    def descend(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._refusal(f"nests archives deeper than the limit of {MAX_DEPTH}")

    def _refusal(self, problem: str) -> ArchiveTooLarge:
        return ArchiveTooLarge(
            self._name, f"{problem}; unpack it first, or pass over it with --ignore"
        )


class _Metered:
    """A stream that is read forwards, and paid for as it goes."""

    def __init__(self, stream: BinaryIO, budget: Budget) -> None:
        self.last_block = b""
        self.tell = stream.tell
        self._stream, self._budget = stream, budget

    def read(self, size: int) -> bytes:
        # Only a forged header makes tarfile ask for more at once.
        if not 0 <= size <= MIB:
            raise tarfile.ReadError("a header is too long")
        self.last_block = self._stream.read(size)
        self._budget.spend(len(self.last_block))
        return self.last_block

    def seek(self, position: int) -> int:
        if position < self.tell():
            raise tarfile.ReadError("a header leads backwards")
        self._budget.spend(position - self.tell())
        return self._stream.seek(position)

    def seekable(self) -> bool:
        return True


def members(stream: BinaryIO, name: str, kind: str, budget: Budget) -> Iterator[Member]:
    """Raises InputError after all that could be read, or Unrelated for a package."""
    stream.seek(0)
    with _reading(name):
        if kind == "zip":
            yield from _zip_members(stream, name, budget)
        elif kind == "tar":
            yield from _tar_members(stream, name, budget)
        elif kind not in _DECOMPRESSORS:
            advice = "unpack it first, use zip or gzip, or pass over it with --ignore"
            raise InputError(name, f"is a {kind} archive, which cannot be opened; {advice}")
        else:
            with _DECOMPRESSORS[kind](stream) as content:
                if archive_kind(content) == "tar":
                    yield from _tar_members(content, name, budget)
                else:
                    yield Member(None, _blocks(_Metered(content, budget).read, name))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(name, f"is a damaged or cut-off archive: {error}") from None


def _blocks(read: Callable[[int], bytes], name: str) -> Iterator[bytes]:
    with _reading(name):
        yield from iter(partial(read, BLOCK_BYTES), b"")


def _refuse_package(paths: Iterable[str], name: str) -> None:
    """Packages hold sample reports, which say nothing about this run."""
    rows, title, last = list(_NO_ARTIFACTS), None, basename(name)
    if speaks_of_results(last) and not re.search(_VERSION, last):  # Tests ran in an unpacked one.
        rows = [row for row in rows if row[0] != _SOURCES]
    for path in paths:
        if not (rows := [row for row in rows if re.match(row[1], path)]):
            return
        title = title or next((row[0] for row in rows if re.fullmatch(row[2], path)), None)
    if title:
        raise UnrelatedFile(name, f"is {title}, not an archive of results")


def _zip_members(stream: BinaryIO, name: str, budget: Budget) -> Iterator[Member]:
    with zipfile.ZipFile(stream) as archive:
        entries = archive.infolist()
        budget.spend(members=len(entries))
        _refuse_package(archive.namelist(), name)
        for entry in sorted(entries, key=lambda entry: entry.filename):
            path = entry.filename.replace("\\", "/")  # As PowerShell writes it.
            if not path.endswith("/"):
                yield Member(path, _zip_blocks(archive, entry, f"{name}/{path}", budget))
        # Of archives that were joined, only the last is listed.
        if min((entry.header_offset for entry in entries), default=archive.start_dir):
            raise zipfile.BadZipFile("it starts with data that it does not list")
        # zipfile looks for the end mark this far back, and ignores what follows its comment.
        stream.seek(max(stream.seek(0, io.SEEK_END) - _ZIP_END_BYTES - 2**16, 0))
        tail = stream.read()
        if tail[tail.rfind(b"PK\5\6") + _ZIP_END_BYTES + len(archive.comment) :].strip(b"\0"):
            raise zipfile.BadZipFile("it goes on after its end mark")


def _zip_blocks(
    archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str, budget: Budget
) -> Iterator[bytes]:
    if entry.flag_bits & 1:
        raise InputError(name, "is encrypted; unpack it first, or pass over it with --ignore")
    # zipfile inflates the other methods without a bound.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(name, "is compressed by another method than deflate; unpack it first")
    budget.spend(entry.file_size)
    with _reading(name), archive.open(entry) as content:
        yield from _blocks(content.read, name)


def _tar_members(stream: BinaryIO, name: str, budget: Budget) -> Iterator[Member]:
    _refuse_package((entry.name for entry, _ in _tar_entries(stream, budget)), name)
    paths, links = set(), {}
    for entry, archive in _tar_entries(stream, budget):
        paths.add(normpath(entry.name))
        if entry.issym():
            links[entry.name] = normpath(join(dirname(entry.name), entry.linkname))
        elif entry.isfile() and (content := archive.extractfile(entry)):
            budget.spend(entry.size if entry.issparse() else 0)
            yield Member(entry.name, _blocks(content.read, name))
    yield from (Member(path, None) for path, target in links.items() if target not in paths)


def _tar_entries(
    stream: BinaryIO, budget: Budget
) -> Iterator[tuple[tarfile.TarInfo, tarfile.TarFile]]:
    stream.seek(0)
    metered = _Metered(stream, budget)
    with tarfile.TarFile(fileobj=metered) as archive:  # type: ignore[arg-type]
        for entry in archive:
            budget.spend(members=1)
            yield entry, archive
    # tarfile takes a cut, a garbled header or a zeroed one for the end.
    if metered.last_block != bytes(tarfile.BLOCKSIZE):
        raise tarfile.ReadError("it has no end mark")
    while block := metered.read(BLOCK_BYTES):
        if block.strip(b"\0"):
            raise tarfile.ReadError("it goes on after its end mark")
