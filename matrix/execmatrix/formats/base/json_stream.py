"""A streaming JSON parser that finds where long arrays lie, for msgspec to decode in pieces."""

import json
import re
from collections.abc import Callable, Container
from contextlib import suppress
from typing import Any, BinaryIO

import msgspec

from execmatrix.contract.io.chunks import LineCounter
from execmatrix.formats.base.source import CutOff
from execmatrix.support.errors import InputError
from execmatrix.support.limits import MAX_ENTRY_BYTES, MAX_NESTING, MIB

PIECE_BYTES = 64 * 1024
_GUESSES = 16
_MAX_LOADED_BYTES = 2 * MAX_ENTRY_BYTES
_TOO_DEEP = f"is nested deeper than the limit of {MAX_NESTING} levels"

_SPACE = re.compile(r"[ \t\r\n]*+")
_OPENING = re.compile(r'\{[ \t\r\n]*+"[^"]*+"|.')
_SURROGATES = re.compile(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f][0-9a-f]{2}")
_REST_OF_A_TOKEN = re.compile(r"[-+.\w]{0,9}\s*+")
_PLAIN = json.JSONDecoder()
_SYNTAX = msgspec.json.Decoder(msgspec.Raw)


class RepeatedKey:
    """A placeholder for the values of a key that is written twice. No reader accepts it."""


class ArrayRanges(list[Any]):
    """A placeholder for an array: ranges of the file that hold whole items, and long items."""


def _add(members: dict[str, Any], key: str, value: Any) -> None:
    if key in members and repr(members[key]) != repr(value):
        value = RepeatedKey()
    members[key] = value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        members.clear()
        for key, value in pairs:
            _add(members, key, value)
    return members


def _number(text: str) -> float:
    """In JSON, 1.0 is 1."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


_EXACT = json.JSONDecoder(object_pairs_hook=_object, parse_float=_number)


def parse(data: bytes) -> Any:
    """The careful way: it sees repeated keys, and takes NaN and half a surrogate pair."""
    text = data.decode()
    if "\\ud" in text or "\\uD" in text:
        text = _SURROGATES.sub(lambda match: match[1] or "\ufffd", text)
    return _EXACT.decode(text)


class StreamedDocument:
    """A JSON document whose long arrays stay in the file.

    `root` is as much of the value at `start` as could be read; `damage` says why not more.

    A long or unfinished array becomes ArrayRanges if `stays_in_file` says so of its key, or if its
    key is `holder`. The latter's long items hold such arrays in turn, so they are streamed too.
    """

    def __init__(
        self,
        stream: BinaryIO,
        name: str,
        start: int,
        stays_in_file: Callable[[str], bool],
        holder: str | None = None,
    ) -> None:
        self._stream, self._name, self._stays_in_file = stream, name, stays_in_file
        self._holder = holder
        # A window on the file. As Latin-1, a character's index is also its byte's.
        self._text, self._base, self._at, self._at_end = "", start, 0, False
        self._loaded = self._next_guess = 0
        self.root: Any = None
        self.damage: InputError | None = None
        self.is_followed_by_lines = False
        try:
            self._value("", 0, lambda value: setattr(self, "root", value))
            end = self._base + self._at
            if self._next():
                stream.seek(end)
                self.is_followed_by_lines = not stream.readline(PIECE_BYTES).strip()
                raise self._error("has text after the end of its JSON document")
        except InputError as error:
            self.damage = error
        except RecursionError:
            self.damage = self._error(_TOO_DEEP)

    def _value(self, key: str, depth: int, keep: Callable[[Any], None]) -> None:
        """Hand the next value to `keep`; a large one before it is filled, so a cut loses little."""
        if depth > MAX_NESTING:
            raise self._error(_TOO_DEEP)
        first = self._next()
        if first not in ("{", "["):
            keep(self._load(self._end_of_value()))
        elif end := self._end_if_short():
            keep(self._load(end))
        elif first == "{":
            members: dict[str, Any] = {}
            keep(members)
            self._each("}", lambda: self._member(members, depth))
        elif key == self._holder or self._stays_in_file(key):
            pieces = ArrayRanges()
            keep(pieces)
            self._each("]", lambda: self._skip_items(pieces, key == self._holder, depth))
        else:
            items: list[Any] = []
            keep(items)
            self._each("]", lambda: self._load_items(items, depth))

    def _each(self, closer: str, step: Callable[[], None]) -> None:
        self._at += 1
        if self._next() != closer:
            step()
            while self._next() != closer:
                self._expect(",")
                step()
        self._at += 1

    def _member(self, members: dict[str, Any], depth: int) -> None:
        if self._next() != '"':
            raise self._syntax_error("expecting a key", self._at)
        key = self._load(self._end_of_value())
        self._expect(":")

        def keep(value: Any) -> None:
            if key in members and value in ([], {}):
                value = RepeatedKey()  # It may still be filled.
            _add(members, key, value)

        self._value(key, depth + 1, keep)

    def _load_items(self, items: list[Any], depth: int) -> None:
        if end := self._end_of_many():
            items += self._load(end, b"[%b]")
        else:
            self._value("", depth + 1, items.append)

    def _skip_items(self, pieces: ArrayRanges, is_holder: bool, depth: int) -> None:
        end = self._end_of_many() or (self._end_if_short() if is_holder else self._end_of_value())
        if end is None:
            self._value("", depth + 1, pieces.append)
            return
        start, self._at = self._base + self._at, end
        if pieces and isinstance(pieces[-1], range) and len(pieces[-1]) < PIECE_BYTES // 2:
            start = pieces.pop().start
        pieces.append(range(start, self._base + end))

    def _end_of_many(self) -> int | None:
        """Guess that items begin alike and cut before a late one; a right cut leaves valid JSON."""
        self._next()
        text, at, end = self._text, self._at, self._at + PIECE_BYTES
        if self._base + at < self._next_guess or not (opening := _OPENING.match(text, at)):
            return None
        for _ in range(_GUESSES):
            end = text.rfind(opening[0], at + 1, end)
            if (comma := text.rfind(",", at + 1, max(end, 0))) < 0:
                break
            with suppress(msgspec.DecodeError, RecursionError):
                _SYNTAX.decode(b"[%b]" % text[at:comma].encode("latin-1"))
                return comma
        self._next_guess = self._base + at + PIECE_BYTES // 4
        return None

    def _end_if_short(self) -> int | None:
        try:
            return _PLAIN.raw_decode(self._text, self._at)[1]
        except (ValueError, RecursionError):
            return None

    def _end_of_value(self) -> int:
        while True:
            try:
                return _PLAIN.raw_decode(self._text, self._at)[1]
            except json.JSONDecodeError as error:
                stop = len(self._text) if error.msg.startswith("Unterminated") else error.pos
                if self._at_end or not _REST_OF_A_TOKEN.fullmatch(self._text, stop):
                    raise self._syntax_error(error.msg.removesuffix(" at").lower(), stop) from None
            except ValueError:
                raise self._error("holds a number that is out of range") from None
            if (size := len(self._text) - self._at) > MAX_ENTRY_BYTES:
                raise self._error(f"has an entry over the limit of {MAX_ENTRY_BYTES // MIB} MiB")
            self._fill(min(4 * size, MAX_ENTRY_BYTES + 1))

    def _load(self, end: int, form: bytes = b"%b") -> Any:
        self._loaded += end - self._at
        if self._loaded > _MAX_LOADED_BYTES:
            limit = f"the limit of {_MAX_LOADED_BYTES // MIB} MiB"
            raise self._error(f"holds more than {limit} beside its list of checks")
        start, self._at = self._at, end
        data = form % self._text[start:end].encode("latin-1")
        try:
            return parse(data)
        except UnicodeDecodeError as error:
            # Reading on lets the file be recognised, and so not be passed over in a folder.
            self.damage = self.damage or self._error("is not UTF-8 text", start + error.start)
            return parse(data.decode(errors="replace").encode())

    def _next(self) -> str:
        """The next character that is no space, with a piece's worth of text behind it."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at_end or len(self._text) - self._at >= PIECE_BYTES:
                return self._text[self._at : self._at + 1]
            self._fill(4 * PIECE_BYTES)

    def _fill(self, size: int) -> None:
        self._base, self._at = self._base + self._at, 0
        self._stream.seek(self._base)
        self._text = self._stream.read(size).decode("latin-1")
        self._at_end = len(self._text) < size

    def _expect(self, mark: str) -> None:
        if self._next() != mark:
            raise self._syntax_error(f"expecting {mark!r}", self._at)
        self._at += 1

    def _syntax_error(self, problem: str, at: int) -> InputError:
        if self._at_end and _REST_OF_A_TOKEN.fullmatch(self._text, at):
            return self._error("is cut off before the end of its JSON document", at, CutOff)
        return self._error(f"is not valid JSON: {problem}", at)

    def _error(
        self, problem: str, at: int | None = None, kind: type[InputError] = InputError
    ) -> InputError:
        offset = self._base + (self._at if at is None else at)
        return kind(self._name, problem, LineCounter(self._stream).line_at(offset))


class SkimmedDocument(StreamedDocument):
    """A streamed document that checks all the syntax, but keeps only members with these keys."""

    def __init__(self, stream: BinaryIO, name: str, start: int, keys: Container[str]) -> None:
        self._keys = keys
        self._is_skipping = False
        super().__init__(stream, name, start, lambda _: True, "runs")

    def _member(self, members: dict[str, Any], depth: int) -> None:
        if self._next() != '"':
            raise self._syntax_error("expecting a key", self._at)
        end = self._end_of_value()
        if not self._is_skipping and json.loads(self._text[self._at : end]) in self._keys:
            super()._member(members, depth)
            return
        self._at = end
        self._expect(":")
        self._skip(depth + 1)

    def _skip_items(self, pieces: ArrayRanges, is_holder: bool, depth: int) -> None:
        if is_holder and not pieces and not self._is_skipping:
            self._value("", depth + 1, pieces.append)
        elif end := self._end_of_many():
            self._at = end
        else:
            self._skip(depth + 1)

    def _skip(self, depth: int) -> None:
        if self._next() not in ("{", "["):
            self._at = self._end_of_value()
        elif end := self._end_if_short():
            self._at = end
        else:
            was_skipping, self._is_skipping = self._is_skipping, True
            self._value("", depth, lambda _: None)
            self._is_skipping = was_skipping
