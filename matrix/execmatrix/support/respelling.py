"""Keys, keywords and dates as people type them, put into the spelling that a shape demands."""

from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime
from typing import Any, TypeVar

from msgspec import inspect

Word = TypeVar("Word", bound=str)

# Every reading is tried, so that a date which has two is refused.
_DATE_SPELLINGS = (
    "%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"
)  # fmt: skip
_SEPARATORS = str.maketrans("-/.,", "    ")


def plain(typed: str) -> str:
    """`Tool_Error` and `tool error` are `tool-error`."""
    return "-".join(typed.lower().replace("_", " ").split())


def word(typed: str, known: Collection[Word], key: str) -> Word:
    for candidate in known:
        if plain(candidate) == plain(typed):
            return candidate
    raise ValueError(f"{key} is {typed!r}; write one of {', '.join(known)}")


def respelled(value: Any, shape: inspect.Type, place: str = "") -> Any:
    """Raises ValueError for what has no reading, or two. Other faults are left to msgspec."""
    for kind in shape.types if isinstance(shape, inspect.UnionType) else [shape]:
        match kind, value:
            case inspect.StructType(), dict():
                return _table(value, kind, place)
            case inspect.CollectionType(), list():
                items = enumerate(value)
                return [respelled(item, kind.item_type, f"{place}[{n}]") for n, item in items]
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
    fields = {plain(field.encode_name): field for field in shape.fields}
    prefix, table = place and f"{place}.", {}
    for key, value in typed.items():
        if (field := fields.get(plain(key))) is None:
            known = ", ".join(field.encode_name for field in shape.fields)
            raise ValueError(f"`{prefix}{key}` is an unknown key; the keys here are {known}")
        name = field.encode_name
        if name in table:
            raise ValueError(f"`{prefix}{name}` is given twice, in two spellings")
        table[name] = respelled(value, field.type, prefix + name)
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
