"""What the rules need of a store: a few tables of JSON values, changed all or nothing."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from importlib import import_module
from pathlib import Path
from typing import Literal, Protocol, TypeAlias, TypeVar, get_args

import msgspec

from execmatrix.support.errors import InputError

FORMAT_VERSION = 1
# The store holds validators' commands.
OWNER_ONLY = 0o600
LOCK_SECONDS = 60

Table: TypeAlias = Literal["tasks", "receipts", "declarations", "records"]
TABLES: tuple[Table, ...] = get_args(Table)
Access: TypeAlias = Literal["read", "write", "create"]
Shape = TypeVar("Shape")

_MODULES = {".json": "json_store", ".db": "sqlite_store", ".sqlite": "sqlite_store"}


class Rows(Protocol):
    def get(self, table: Table, key: str) -> bytes | None: ...

    def put(self, table: Table, key: str, value: bytes) -> None: ...

    def keys(self, table: Table) -> Iterable[str]: ...


class Store(Protocol):
    """A module. What is put is committed when the block ends, unless it raises."""

    def open_rows(self, path: Path, access: Access) -> AbstractContextManager[Rows]: ...


def store_for(path: Path) -> Store:
    module = _MODULES.get(path.suffix.lower())
    if module is None:
        raise InputError(str(path), "a ledger's name ends in .json or, for SQLite, .db")
    return import_module(f"{__package__}.{module}")


def check_version(path: Path, version: int) -> None:
    if version != FORMAT_VERSION:
        problem = f"has the format version {version}, but this release reads {FORMAT_VERSION}"
        raise InputError(str(path), f"{problem}; upgrade execmatrix")


def no_ledger(path: Path) -> InputError:
    return InputError(str(path), "holds no ledger; `task add` starts one")


def stayed_locked(path: Path) -> InputError:
    return InputError(str(path), f"stayed locked by another process for {LOCK_SECONDS} s")


def decode(content: bytes, shape: type[Shape], path: Path, what: str) -> Shape:
    try:
        return msgspec.json.decode(content, type=shape)
    except (ValueError, RecursionError) as error:
        # An error of decoding holds the bytes themselves.
        problem = "it is not UTF-8 text" if isinstance(error, UnicodeError) else error
        raise InputError(str(path), f"{what} is damaged: {problem}") from None
