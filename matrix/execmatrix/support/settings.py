"""The TOML files that users type: policies, claims, checks, profiles and participants."""

from datetime import UTC, date, datetime
from typing import Annotated, TypeVar

import msgspec

from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath, input_name, open_input
from execmatrix.support.limits import MAX_SETTINGS_BYTES, MIB
from execmatrix.support.respelling import respelled

Shape = TypeVar("Shape")
Phrase = Annotated[str, msgspec.Meta(pattern=r"\S")]


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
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
        document = tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(name, "is not UTF-8 text; save it as UTF-8", line) from None
    except (ValueError, RecursionError) as error:
        raise InputError(name, f"is not valid TOML: {error}") from None
    try:
        return as_shape(document, shape)
    except ValueError as error:
        raise InputError(name, str(error)) from None


def as_shape(table: object, shape: type[Shape]) -> Shape:
    """Forgives letter case, `_` for `-`, other spellings of a date, and numbers in quotes."""
    try:
        return msgspec.convert(table, shape)
    except msgspec.ValidationError:
        table = respelled(table, msgspec.inspect.type_info(shape))
    try:
        return msgspec.convert(table, shape, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(str(error).replace("`$.", "`")) from None


def current_day() -> date:
    """In UTC, so that an entry expires at the same moment on every machine."""
    return datetime.now(UTC).date()
