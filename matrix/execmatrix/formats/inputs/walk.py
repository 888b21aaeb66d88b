"""The files behind a path: in folders, in archives, and in archives within those."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, TypeAlias

from execmatrix.formats.base.content import HEAD_BYTES, archive_kind, as_utf8
from execmatrix.formats.base.rewindable import Rewindable
from execmatrix.formats.inputs.file_names import (
    ENVIRONMENT_FOLDERS,
    decompressed,
    is_archive,
    is_log_or_dump,
    is_never_a_report,
    is_unwanted_folder,
    is_yaml,
    may_be_a_report,
)
from execmatrix.formats.inputs.recognition import UnrelatedFile
from execmatrix.formats.unread import unread_by_start
from execmatrix.support.errors import ExecmatrixError, InputError
from execmatrix.support.files import StrPath, input_name, open_input

if TYPE_CHECKING:
    from execmatrix.formats.inputs.archives import Budget, Member

_LINK_IS_BROKEN = "is a link to a file that is not there"


class Input(NamedTuple):
    """An open file, good until the next one is asked for.

    `route` holds the subfolders, archives and file name that lead to it from the path that was
    given. It is empty for a file that was itself given, compressed or not.
    """

    name: str
    route: tuple[str, ...]
    stream: BinaryIO


Found: TypeAlias = Iterator[Input | InputError]


class Walker:
    """A finder of files. It passes over what `ignore` names, and what holds no results by name."""

    def __init__(self, ignore: Iterable[str] = ()) -> None:
        self.passed_over: list[str] = []
        patterns = [ignore] if isinstance(ignore, str) else ignore
        self._ignore = [one.replace(os.sep, "/").removeprefix("**/") for one in patterns]
        if not all(PurePosixPath(pattern.strip()).parts for pattern in self._ignore):
            raise ExecmatrixError("a pattern to ignore is empty")

    def walk(self, path: StrPath) -> Found:
        """Each file in turn, or in its place what kept it from being opened."""
        if path != "-" and os.path.isdir(path):  # noqa: PTH112 - Path("") is a folder.
            return self._folder(Path(path))
        return self._file(path, ())

    def _folder(self, top: Path) -> Found:
        visited, waiting = set(), [top]
        while waiting:
            path = waiting.pop()
            name, route = path.as_posix(), path.parts[len(top.parts) :]
            try:
                is_folder = path.is_dir()
                if route and (
                    self._is_unwanted(name, is_folder) or (is_folder and _is_a_tools_own(path))
                ):
                    self.passed_over.append(name)
                elif is_folder:
                    if (real := path.resolve()) not in visited:
                        visited.add(real)
                        waiting += sorted(path.iterdir(), reverse=True)
                elif path.is_file():
                    yield from self._file(path, route)
                elif path.exists():
                    self.passed_over.append(name)
                else:
                    yield from self._broken_link(name)
            except InputError as problem:  # A plugin is broken.
                yield problem
            except OSError as error:
                yield InputError(name, f"cannot be read: {error.strerror}")

    def _is_unwanted(self, name: str, is_folder: bool) -> bool:
        path = PurePosixPath(name)
        if is_folder:
            by_name = is_unwanted_folder(path)
        else:
            by_name = is_never_a_report(path.name) and not is_yaml(path.name)
        return by_name or any(map(path.match, self._ignore))

    def _broken_link(self, name: str) -> Found:
        last = PurePosixPath(name).name
        if may_be_a_report(last) or is_archive(last):
            yield InputError(name, _LINK_IS_BROKEN)
        else:
            self.passed_over.append(name)

    def _file(self, path: StrPath, route: tuple[str, ...]) -> Found:
        try:
            with open_input(path) as stream:
                yield from self._opened(Input(input_name(path), route, stream), None, 0)
        except InputError as problem:
            yield problem

    def _opened(self, file: Input, budget: "Budget | None", depth: int) -> Found:
        last = (file.route or PurePosixPath(file.name).parts)[-1]
        if not (kind := archive_kind(file.stream)):
            if file.route and is_yaml(last):
                yield from self._yaml(file)
            else:
                yield _misnamed(file, last) if file.route and is_archive(last) else file
            return
        from execmatrix.formats.inputs import archives  # Slow to import.

        budget = budget or archives.Budget(file.stream, file.name)
        budget.descend(depth + 1)
        try:
            if not file.route and is_never_a_report(last):
                raise UnrelatedFile(
                    file.name, "is a package or document, not an archive of results"
                )
            for member in archives.members(file.stream, file.name, kind, budget):
                yield from self._member(file, member, budget, depth + 1)
        except archives.ArchiveTooLarge:
            raise
        except InputError as problem:
            if file.route and (isinstance(problem, UnrelatedFile) or is_log_or_dump(last)):
                self.passed_over.append(file.name)
            else:
                yield problem

    def _yaml(self, file: Input) -> Found:
        """YAML may quote any report, so only its start can show that a scanner wrote it."""
        head = as_utf8(file.stream, file.name).read(HEAD_BYTES).removeprefix(BOM_UTF8)
        if scan := unread_by_start(head.lstrip()):
            yield scan.problem(file.name)
        else:
            self.passed_over.append(file.name)

    def _member(self, archive: Input, member: "Member", budget: "Budget", depth: int) -> Found:
        name, route, _ = archive
        if member.path is None:
            route = (*route[:-1], *map(decompressed, route[-1:]))
        else:
            parts = PurePosixPath(member.path.lstrip("/")).parts or ("(no name)",)
            route += parts
            for count, part in enumerate(parts, 1):
                name += f"/{part}"
                if self._is_unwanted(name, is_folder=count < len(parts)):
                    if self.passed_over[-1:] != [name]:
                        self.passed_over.append(name)
                    return
        if member.blocks is None:
            yield from self._broken_link(name)
            return
        content = Rewindable(member.blocks, name)
        with content.buffered() as stream:
            if stream.read(1) or not content.damage:
                yield from self._opened(Input(name, route, stream), budget, depth)
        if content.damage:
            raise content.damage


def _misnamed(file: Input, last: str) -> Input | InputError:
    """A client may have decompressed it on the way, or saved an error page in its place."""
    inner = decompressed(last)
    if may_be_a_report(inner) or is_log_or_dump(inner):
        return file._replace(route=(*file.route[:-1], inner))
    return InputError(file.name, "is no archive that can be opened; did a download fail?")


def _is_a_tools_own(folder: Path) -> bool:
    """Whether a tool keeps this folder for itself: a cache, or what an environment installed."""
    if folder.name.lower() in ENVIRONMENT_FOLDERS:
        return any((folder.parent / mark).exists() for mark in ("pyvenv.cfg", "conda-meta"))
    # Cargo tags `target` too, where nextest writes its report.
    return "cache" in folder.name.lower() and (folder / "CACHEDIR.TAG").exists()
