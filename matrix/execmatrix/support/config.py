"""The TOML files that users type: policies, claims, checks, profiles and participants."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import inspect

from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath, input_name, open_input
from execmatrix.support.limits import MAX_SETTINGS_BYTES, MIB
from execmatrix.support.text import saved_text

Word = TypeVar("Word", bound=str)

# Every reading is tried, so that a date which has two is refused.
_DATE_SPELLINGS = (
    "%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"
)  # fmt: skip
_SEPARATORS = str.maketrans("-/.,", "    ")


def normalize_word(typed: str) -> str:
    """`Tool_Error` and `tool error` are `tool-error`."""
    return "-".join(typed.lower().replace("_", " ").split())


def word(typed: str, known: Collection[Word], key: str) -> Word:
    for candidate in known:
        if normalize_word(candidate) == normalize_word(typed):
            return candidate
    raise ValueError(f"{key} is {typed!r}; write one of {', '.join(known)}")


def normalized(value: Any, shape: inspect.Type, place: str = "") -> Any:
    """Raises ValueError for what has no reading, or two. Other faults are left to msgspec."""
    for kind in shape.types if isinstance(shape, inspect.UnionType) else [shape]:
        match kind, value:
            case inspect.StructType(), dict():
                return _table(value, kind, place)
            case inspect.CollectionType(), list():
                items = enumerate(value)
                return [normalized(item, kind.item_type, f"{place}[{n}]") for n, item in items]
            case inspect.DictType(), dict():
                return {k: normalized(v, kind.value_type, f"{place}.{k}") for k, v in value.items()}
            case inspect.LiteralType(), str():
                return word(value, [str(known) for known in kind.values], f"`{place}`")
            case inspect.DateType(), _:
                return _day(value, place)
            case inspect.StrType(), str() if (
                kind.pattern or kind.min_length
            ) and not value.strip():
                raise ValueError(f"`{place}` is empty")
    return value


def _table(typed: dict[str, Any], shape: inspect.StructType, place: str) -> dict[str, Any]:
    fields = {normalize_word(field.encode_name): field for field in shape.fields}
    prefix, table = place and f"{place}.", {}
    for key, value in typed.items():
        if (field := fields.get(normalize_word(key))) is None:
            known = ", ".join(field.encode_name for field in shape.fields)
            raise ValueError(f"`{prefix}{key}` is an unknown key; the keys here are {known}")
        name = field.encode_name
        if name in table:
            raise ValueError(f"`{prefix}{name}` is given twice, in two spellings")
        table[name] = normalized(value, field.type, prefix + name)
    return table


def _day(typed: object, place: str) -> date:
    if isinstance(typed, date):
        return typed.date() if isinstance(typed, datetime) else typed
    readings = set()
    for spelling in _DATE_SPELLINGS:
        with suppress(ValueError):
            readings.add(datetime.strptime(str(typed).translate(_SEPARATORS), spelling).date())
    if len(readings) == 1:
        return readings.pop()
    doubt = f"could be {' or '.join(map(str, sorted(readings)))}" if readings else "is no date"
    raise ValueError(f"`{place}` is {typed!r}, which {doubt}; write YYYY-MM-DD, without quotes")


Shape = TypeVar("Shape")
NonBlank = Annotated[str, msgspec.Meta(pattern=r"\S")]


class ConfigTable(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """A TOML table with no other keys than these."""


def load_toml(path: StrPath, shape: type[Shape]) -> Shape:
    """Read a TOML file as `shape`. A ValueError from its `__post_init__` is given its place."""
    import tomllib  # Slow to import.

    name = input_name(path)
    with open_input(path) as stream:
        data = stream.read(MAX_SETTINGS_BYTES + 1)
    if len(data) > MAX_SETTINGS_BYTES:
        raise InputError(name, f"is larger than the limit of {MAX_SETTINGS_BYTES // MIB} MiB")
    try:
        document = tomllib.loads(saved_text(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(name, "is not UTF-8 text; save it as UTF-8", line) from None
    except (ValueError, RecursionError) as error:
        raise InputError(name, f"is not valid TOML: {error}{_unseen_cause(data, error)}") from None
    try:
        return as_shape(document, shape)
    except ValueError as error:
        raise InputError(name, str(error)) from None


def _unseen_cause(data: bytes, error: Exception) -> str:
    """Names the character at the error's place, if it only looks like a space or a quote."""
    if not (place := re.search(r"line (\d+), column (\d+)", str(error))):
        return ""
    line = saved_text(data).split("\n")[int(place[1]) - 1]
    found = line[int(place[2]) - 1 : int(place[2])]
    if found.isascii():
        return ""
    return f"; the character there is U+{ord(found):04X} {unicodedata.name(found, '')}".rstrip()


def as_shape(table: object, shape: type[Shape]) -> Shape:
    """Forgives letter case, `_` for `-`, other spellings of a date, and numbers in quotes."""
    try:
        return msgspec.convert(table, shape)
    except msgspec.ValidationError:
        table = normalized(table, msgspec.inspect.type_info(shape))
    try:
        return msgspec.convert(table, shape, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(str(error).replace("`$.", "`")) from None


def current_day() -> date:
    """In UTC, so that an entry expires at the same moment on every machine."""
    return datetime.now(UTC).date()
