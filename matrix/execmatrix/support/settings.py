"""The TOML files that users type: policies, claims, checks, profiles and participants."""

import tomllib
from typing import TypeVar

import msgspec

from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath, input_name, open_input
from execmatrix.support.limits import MAX_SETTINGS_BYTES, MIB

Shape = TypeVar("Shape")


def load_toml(path: StrPath, shape: type[Shape]) -> Shape:
    """Read a TOML file as `shape`. A ValueError from its `__post_init__` is given its place."""
    name = input_name(path)
    with open_input(path) as stream:
        data = stream.read(MAX_SETTINGS_BYTES + 1)
    if len(data) > MAX_SETTINGS_BYTES:
        raise InputError(name, f"is larger than the limit of {MAX_SETTINGS_BYTES // MIB} MiB")
    try:
        return msgspec.convert(tomllib.loads(data.decode("utf-8-sig")), shape)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(name, "is not UTF-8 text; save it as UTF-8", line) from None
    except msgspec.ValidationError as error:
        raise InputError(name, str(error).replace("`$.", "`")) from None
    except (ValueError, RecursionError) as error:
        raise InputError(name, f"is not valid TOML: {error}") from None
