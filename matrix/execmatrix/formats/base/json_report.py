"""What the readers of JSON documents share: typed parts, entries and their faults."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, count
from typing import Any, BinaryIO, TypeVar

import msgspec

from execmatrix.contract.classification import CONTRADICTORY, UNREADABLE, Classification
from execmatrix.contract.io.chunks import LineCounter
from execmatrix.contract.records import Record, keys_are_unique
from execmatrix.contract.spelling import none_if_placeholder
from execmatrix.formats.base.content import json_content
from execmatrix.formats.base.json_stream import ArrayRanges, RepeatedKey, StreamedDocument, parse
from execmatrix.formats.base.source import Source
from execmatrix.formats.base.status_map import Status, StatusMap
from execmatrix.formats.base.stray_text import check_banner
from execmatrix.support.limits import MIB

T = TypeVar("T")
# Takes an entry and its JSON Pointer.
ReadEntry = Callable[[T, str], Iterable[Record]]

# What holds in every JSON format, beside its own table.
SHAPES = StatusMap(
    Status("an entry of the wrong shape", "skip", UNREADABLE),
    Status("an entry that gives one key two values", "pass", CONTRADICTORY),
)
_MAX_LOG_BYTES = MIB
_NAME_KEYS = ("fullname", "fullName", "fullTitle", "full_description", "name", "ruleId",
              "findingId", "id", "command", "file")  # fmt: skip


class JsonObject(msgspec.Struct, frozen=True, gc=False, rename="camel"):
    """The keys of an object that a reader looks at. Those that no verdict rests on are `Any`."""


class InvalidEntry(msgspec.Struct):
    """A value that does not fit the type that a reader asked for."""

    value: Any
    problem: str


class JsonReport:
    """A JSON report that is being read.

    The arrays under the keys `lists` and `holder` may be read only by `entries` or `values`.
    """

    def __init__(self, source: Source, *lists: str, holder: str | None = None) -> None:
        self.source = source
        self._stream, start = json_content(source.stream)
        if first_line := source.format.signature.line:
            start = _after_log(self._stream, first_line) or start
        self._stream.seek(0)
        check_banner(self._stream.read(start), source)
        document = StreamedDocument(self._stream, source.name, start, lists.__contains__, holder)
        self.root, self.damage = document.root, document.damage
        source.damage = self.damage
        self.invalid_entries = 0

    def part(self, value: Any, shape: type[T]) -> T:
        """A part without which nothing can be read."""
        part = shaped(value, shape)
        if isinstance(part, InvalidEntry):
            title = self.source.format.title
            raise self.damage or self.source.damaged(f"cannot be read as {title}: {part.problem}")
        return part

    def require_whole(self) -> None:
        """Every reader calls this after its entries, before it judges the run as a whole."""
        if self.damage:
            raise self.damage

    def name_tool(self, name: Any, version: Any = None) -> None:
        self.source.name_tool(text(name), text(version))

    def name_revision(self, revision: Any) -> None:
        """The report's own word wins over the user's, so that a stale file cannot look fresh."""
        stated, given = (
            none_if_placeholder(text(revision)),
            none_if_placeholder(self.source.options.revision),
        )
        self.source.revision = stated if stated and not (given or "").startswith(stated) else given

    def entries(
        self,
        values: Any,
        pointer: str,
        shape: type[T],
        read: ReadEntry[T],
        is_plain: Callable[[bytes, list[T]], bool] | None = None,
    ) -> Iterator[Record]:
        """The records of an array's entries.

        `is_plain` may prove from their text that no repeated key hides a verdict in some entries,
        which saves the search for one.
        """
        self._require_list(values, pointer)
        batches: Iterable[list[Any]]
        if isinstance(values, ArrayRanges):
            batches = (self._piece(piece, shape, is_plain) for piece in values)
        else:
            batches = [_all_shaped(values, shape)]

        def read_any(entry: Any, locator: str) -> Iterable[Record]:
            if isinstance(entry, InvalidEntry):
                return [self.invalid_entry(entry, locator)]
            return read(entry, locator)

        def records(batch: list[Any]) -> Iterator[Record]:
            # Iterators that run in C, since this is the inner loop of a large report.
            reader: ReadEntry[Any] = read if set(map(type, batch)) == {shape} else read_any
            return chain.from_iterable(map(reader, batch, locators))

        locators = map(f"{pointer}/%d".__mod__, count())
        return chain.from_iterable(map(records, batches))

    def members(
        self,
        values: Mapping[str, Any],
        pointer: str,
        shape: type[T],
        read: Callable[[str, T, str], Iterable[Record]],
    ) -> Iterator[Record]:
        """The records of an object whose keys name its entries."""
        # A cut may have taken something from the last one.
        for name in list(values)[: -1 if self.damage else None]:
            entry = shaped(values[name], shape)
            locator = f"{pointer}/{name.replace('~', '~0').replace('/', '~1')}"
            if isinstance(entry, InvalidEntry):
                yield self.invalid_entry(entry, locator, name)
            else:
                yield from read(name, entry, locator)

    def invalid_entry(self, entry: InvalidEntry, locator: str, name: str | None = None) -> Record:
        self.invalid_entries += 1
        if name is None:
            keys = entry.value if isinstance(entry.value, dict) else {}
            name = next(filter(None, (text(keys.get(key)) for key in _NAME_KEYS)), "")
        meaning = SHAPES.meaning(
            "an entry that gives one key two values"
            if "written twice" in entry.problem
            else "an entry of the wrong shape"
        )
        return self.source.record(name, meaning, locator=locator, message=entry.problem)

    def unshown(
        self, meaning: Classification, counts: Mapping[str, tuple[float | None, int]]
    ) -> list[Record]:
        """One record if any total is above what the entries show. `counts` holds both, by label."""
        for label, (stated, shown) in counts.items():
            if stated is not None and stated > shown:
                message = f"the totals count {stated:g} {label}, but the entries show {shown}"
                return [self.source.run_record(meaning, message)]
        return []

    def _require_list(self, values: Any, pointer: str) -> None:
        if not isinstance(values, list):
            what = "is written twice" if isinstance(values, RepeatedKey) else "is not a list"
            raise self.damage or self.source.damaged(f"{pointer} {what}")

    def values(self, array: Any, pointer: str | None = None) -> Iterator[Any]:
        """The items of an array as plain JSON. Without its pointer, anything else has none."""
        if pointer:
            self._require_list(array, pointer)
        for item in array if isinstance(array, list) else ():
            if isinstance(item, range):
                yield from self._piece(item, object, None)
            else:
                yield item

    def _piece(
        self, piece: range, shape: Any, is_plain: Callable[[bytes, list[Any]], bool] | None
    ) -> list[Any]:
        self._stream.seek(piece.start)
        data = b"[%b]" % self._stream.read(len(piece))
        many: type[list[Any]] = list[shape]
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            entries: list[Any] = msgspec.json.decode(data, type=many) if is_plain else []
            if is_plain and is_plain(data, entries):
                return entries
            values = msgspec.json.decode(data)
            if keys_are_unique(data, msgspec.json.encode(values)):
                return entries or msgspec.convert(values, many)
        try:
            return [shaped(value, shape) for value in parse(data)]
        except (ValueError, RecursionError) as error:
            not_text = isinstance(error, UnicodeDecodeError)
            problem = "is not UTF-8 text" if not_text else "has an entry past the limits of JSON"
            line = LineCounter(self._stream).line_at(piece.start + getattr(error, "start", 0))
            raise self.source.damaged(problem, line) from None


def _after_log(stream: BinaryIO, first_line: str) -> int | None:
    """Where the document starts, for runners that share standard output with their tests."""
    stream.seek(0)
    found = re.search(rb"(?m)^(?:%b)" % first_line.encode(), stream.read(_MAX_LOG_BYTES))
    return found.start() if found else None


def _all_shaped(values: list[Any], shape: Any) -> list[Any]:
    try:
        entries: list[Any] = msgspec.convert(values, list[shape])
    except msgspec.ValidationError:
        return [shaped(value, shape) for value in values]
    return entries


def shaped(value: Any, shape: type[T], *, strict: bool = True) -> T | InvalidEntry:
    try:
        return msgspec.convert(value, shape, strict=strict)
    except msgspec.ValidationError as error:
        problem = re.sub(
            f"Expected .*{RepeatedKey.__name__}`", "A key is written twice", str(error)
        )
        return InvalidEntry(value, problem[0].lower() + problem[1:].replace("`$.", "`"))


def text(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def number(value: Any) -> float | None:
    """A measurement, or None if the value is none."""
    return value if type(value) in (int, float) and 0 <= value < 2**63 else None


def at(value: Any, *path: str | int) -> Any:
    """What lies at the end of a path through objects and arrays, or None."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
