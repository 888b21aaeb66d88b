"""Writing the golden files into a folder, and comparing a folder with them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import islice, takewhile, zip_longest
from operator import eq
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from execfixtures.bulk import bulk_lines
from execfixtures.suite import MANIFEST, MANIFEST_FORMAT, SUITE_VERSION, golden_files
from execmatrix.harness.cases.releases import PINS, roles_changed_since_release
from execmatrix.support.digests import digest_of_stream
from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath, atomic_output, is_draft
from execmatrix.support.limits import MIB
from execmatrix.support.text import printable, shorten

_LINES_SHOWN = 12
_WIDTH = 110
_LEAD_IN = 40

BULK = "bulk.jsonl"
# These hold what people, real tools and participants wrote, not what the generators do.
_NOT_GENERATED = ("README.md", "recorded", "transcripts")


class Drift(NamedTuple):
    """A golden file that differs from what the generators write.

    In `diff`, - marks what the generators write, and + what the file holds. A role's cases are
    `unversioned` if the generators no longer write what was released under the suite's version.
    """

    path: str
    kind: Literal["changed", "missing", "extra", "unversioned"]
    diff: tuple[str, ...] = ()

    def __str__(self) -> str:
        return "\n  ".join(map(printable, (f"{self.kind}: {self.path}", *self.diff)))


def changed_lines(blocks: Iterable[bytes], path: Path) -> tuple[str, ...]:
    """The start of a diff from the first block that differs; empty if the file holds the blocks."""
    line, block = 1, b""
    with path.open("rb") as stream:
        for following in blocks:
            if block:
                if (found := stream.read(len(block))) != block:
                    return _shown(block, found + stream.readline(MIB), line)
                line += block.count(b"\n")
            block = following
        found = stream.read(len(block) + MIB)
    return () if found == block else _shown(block, found, line)


def _shown(generated: bytes, found: bytes, first_line: int) -> tuple[str, ...]:
    if generated.replace(b"\r\n", b"\n") == found.replace(b"\r\n", b"\n"):
        return ("only the line endings differ; mark the folder -text in .gitattributes",)
    lines = tuple(islice(_diff(_lines(generated), _lines(found), first_line), _LINES_SHOWN + 1))
    return lines if len(lines) <= _LINES_SHOWN else (*lines[:-1], "...")


def _lines(data: bytes) -> list[str]:
    lines = [line.decode(errors="backslashreplace") for line in data.split(b"\n")]
    return [*lines[:-1], f"{lines[-1]} (no line break)"] if lines[-1] else lines[:-1]


def _diff(generated: list[str], found: list[str], first_line: int) -> Iterator[str]:
    for tag, *ranges in SequenceMatcher(None, generated, found).get_opcodes():
        if tag == "equal":
            continue
        old, new = generated[slice(*ranges[:2])], found[slice(*ranges[2:])]
        for number, pair in enumerate(zip_longest(old, new), start=first_line + ranges[2]):
            # A case is one long line, so the view starts shortly before the first difference.
            same = sum(takewhile(bool, map(eq, pair[0] or "", pair[1] or "")))
            skipped = same - _LEAD_IN if same > _WIDTH - _LEAD_IN else 0
            for sign, text in zip("-+", pair, strict=True):
                if text is not None:
                    view = "..." * bool(skipped) + text[skipped:]
                    yield f"{number:>5} {sign} {shorten(view, _WIDTH)}"


class _BulkSettings(msgspec.Struct, frozen=True):
    """The seed and size of the manifest's bulk file."""

    seed: int
    count: int


class _ManifestEntry(msgspec.Struct):
    """One file in the manifest."""

    path: str
    digest: str


class _Manifest(msgspec.Struct):
    """The list of generated files in a fixtures folder."""

    bulk: _BulkSettings | None = None
    files: list[_ManifestEntry] = []
    all_cases: bool = msgspec.field(default=False, name="all")


class GeneratedFiles(NamedTuple):
    """How many files the folder now has from the generators, and what had to be done."""

    files: int
    written: int
    removed: int


def generate_fixtures(
    folder: StrPath, *, seed: int = 0, count: int = 0, all_cases: bool = False
) -> GeneratedFiles:
    """Write the suite, and `count` bulk records. Files that it did not write are never touched.

    Without `all_cases`, most large cases are stored as their digest alone.
    """
    root, bulk = Path(folder), _BulkSettings(seed, count) if count else None
    if root.exists() and not root.is_dir():
        raise InputError(str(root), "is not a folder")
    earlier, files = _earlier_manifest(root), golden_files(msgspec.to_builtins(bulk), all_cases)
    contents: dict[str, Iterable[bytes]] = {path: [data] for path, data in files.items()}
    due = [path for path, content in contents.items() if not _holds(root / path, content)]
    if bulk and not _holds(root / BULK, bulk_lines(seed, count)):
        contents[BULK] = bulk_lines(seed, count)
        due.insert(0, BULK)
    _refuse_to_replace(root, due, earlier)
    stale = list(_stale(root, earlier, {*files, *([BULK] if bulk else [])})) if earlier else []
    for path in [*stale, *filter(_is_temporary, list(_present(root)))]:
        _remove(root, path)
    for path in due:
        with atomic_output(root / path) as stream:
            stream.writelines(contents[path])
    return GeneratedFiles(len(files) + bool(bulk), len(due), len(stale))


def check_fixtures(folder: StrPath, *, seed: int = 0, count: int | None = None) -> list[Drift]:
    """How the folder differs from the generators. Without a count, its manifest's is used."""
    root = Path(folder)
    if not root.is_dir():
        raise InputError(str(root), "is not a folder")
    manifest = _earlier_manifest(root) or _Manifest()
    bulk = manifest.bulk if count is None else _BulkSettings(seed, count) if count else None
    files = golden_files(msgspec.to_builtins(bulk), manifest.all_cases)
    present = set(_present(root))
    contents: dict[str, Iterable[bytes]] = {path: [data] for path, data in files.items()}
    if bulk:
        contents[BULK] = bulk_lines(bulk.seed, bulk.count)
    drifts = [Drift(path, "extra") for path in present - contents.keys() if not _is_temporary(path)]
    for path, content in contents.items():
        if not (root / path).is_file():
            drifts.append(Drift(path, "missing"))
        elif diff := changed_lines(content, root / path):
            drifts.append(Drift(path, "changed", diff))
    advice = (f"these cases are not those that were released as suite {SUITE_VERSION}",)
    changed = roles_changed_since_release(PINS) or ()
    return [Drift(f"cases/{role}.jsonl", "unversioned", advice) for role in changed] + sorted(
        drifts
    )


def _earlier_manifest(root: Path) -> _Manifest | None:
    """None unless we wrote it. A damaged one, as a merge leaves it, is ours but lists nothing."""
    data = (root / MANIFEST).read_bytes() if (root / MANIFEST).is_file() else b""
    if MANIFEST_FORMAT.encode() not in data:
        return None
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return msgspec.json.decode(data, type=_Manifest)
    return _Manifest()


def _refuse_to_replace(root: Path, due: list[str], earlier: _Manifest | None) -> None:
    ours = set[str]()
    if earlier:
        listed = {file.path for file in earlier.files} or set(due)
        ours = {MANIFEST, *listed, *([BULK] if earlier.bulk else [])}
    for path in due:
        if os.path.lexists(root / path) and (path not in ours or not _is_plain_file(root / path)):
            problem = "was not generated here, and would be replaced; move it or use another folder"
            raise InputError(str(root / path), problem)


def _stale(root: Path, earlier: _Manifest, kept: set[str]) -> Iterator[str]:
    """Files of an earlier suite that are still as it wrote them."""
    bulk = earlier.bulk
    if bulk and BULK not in kept and _holds(root / BULK, bulk_lines(bulk.seed, bulk.count)):
        yield BULK
    digests = {file.path: file.digest for file in earlier.files if file.path not in kept}
    for path in _present(root) if digests else ():
        if path in digests and _is_plain_file(root / path):
            with (root / path).open("rb") as stream:
                if digest_of_stream(stream) == digests[path]:
                    yield path


def _is_temporary(path: str) -> bool:
    return is_draft(Path(path).name)


def _is_plain_file(path: Path) -> bool:
    """False for a link, which leads to somebody's own file."""
    return path.is_file() and not path.is_symlink()


def _remove(root: Path, path: str) -> None:
    (root / path).unlink()
    with suppress(OSError):
        for parent in Path(path).parents[:-1]:
            (root / parent).rmdir()


def _present(root: Path) -> Iterator[str]:
    for place, folders, names in os.walk(root):
        if Path(place) == root:
            for listed in (folders, names):
                listed[:] = (name for name in listed if name not in _NOT_GENERATED)
        yield from ((Path(place) / name).relative_to(root).as_posix() for name in names)


def _holds(path: Path, content: Iterable[bytes]) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return all(stream.read(len(block)) == block for block in content) and not stream.read(1)
