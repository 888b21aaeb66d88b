"""A ledger as one JSON file, replaced whole by each write."""

import codecs
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Raw, Struct

from execmatrix.consumers.task import store
from execmatrix.consumers.task.store import Access, Table, Tables
from execmatrix.support.files import atomic_output, open_input


class _LedgerHeader(Struct):
    """The keys that identify a JSON ledger and its version."""

    format: Literal["execmatrix-task-ledger"]
    version: int


class _LedgerDocument(_LedgerHeader, forbid_unknown_fields=True):
    """A whole JSON ledger.

    Entries stay text until they are needed, so a large ledger is cheap to open.
    """

    tasks: dict[str, Raw]
    receipts: dict[str, Raw]
    declarations: dict[str, Raw]
    records: dict[str, Raw]


class _JsonTables:
    """The tables of a JSON ledger, in memory."""

    def __init__(self, document: _LedgerDocument) -> None:
        self.tables: dict[Table, dict[str, Raw]] = {t: getattr(document, t) for t in store.TABLES}
        self.changed = False

    def get(self, table: Table, key: str) -> bytes | None:
        value = self.tables[table].get(key)
        return None if value is None else bytes(value)

    def put(self, table: Table, key: str, value: bytes) -> None:
        self.tables[table][key] = Raw(value)
        self.changed = True

    def keys(self, table: Table) -> Iterable[str]:
        return self.tables[table]


@contextmanager
def open_rows(path: Path, access: Access) -> Iterator[Tables]:
    # The file is never changed in place, so a reader needs no lock, except on Windows, which
    # neither replaces a file that is open nor opens one that is being replaced.
    with nullcontext() if access == "read" and sys.platform != "win32" else _locked(path):
        document = _load(path, access)
        rows = _JsonTables(document)
        yield rows
        if rows.changed:
            with atomic_output(path, store.OWNER_ONLY) as stream:
                stream.write(msgspec.json.format(msgspec.json.encode(document)) + b"\n")


def _locked(path: Path) -> AbstractContextManager[object]:
    from filelock import FileLock, Timeout  # Slow to import, and readers do without.

    lock = FileLock(f"{path.resolve()}.lock")
    try:
        return lock.acquire(timeout=store.LOCK_SECONDS, poll_interval=0.01)
    except Timeout:
        raise store.stayed_locked(path) from None


def _load(path: Path, access: Access) -> _LedgerDocument:
    content = b""
    if path.exists():
        with open_input(path) as stream:
            content = stream.read().removeprefix(codecs.BOM_UTF8)
    if not content:
        if access != "create":
            raise store.no_ledger(path)
        return _LedgerDocument("execmatrix-task-ledger", store.FORMAT_VERSION, {}, {}, {}, {})
    store.check_version(path, store.decode(content, _LedgerHeader, path, "the ledger").version)
    return store.decode(content, _LedgerDocument, path, "the ledger")
