"""A ledger in SQLite, where an operation touches only its own rows."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from execmatrix.consumers.task import store
from execmatrix.consumers.task.store import Access, Table, Tables
from execmatrix.support.errors import InputError

_APPLICATION_ID = int.from_bytes(b"XMTL")


class _SqliteTables:
    """The tables of a ledger, on one SQLite connection."""

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self._database = database
        self._path = path

    def get(self, table: Table, key: str) -> bytes | None:
        query = f"SELECT CAST(value AS BLOB) FROM {table} WHERE key = ?"
        row = self._database.execute(query, (key,)).fetchone()
        return None if row is None else row[0] or b""

    def put(self, table: Table, key: str, value: bytes) -> None:
        # The file may have been copied or checked out since it was made.
        self._path.chmod(store.OWNER_ONLY)
        change = f"INSERT INTO {table} VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = ?"
        self._database.execute(change, (key, *[value.decode()] * 2))

    def keys(self, table: Table) -> Iterable[str]:
        return [key for (key,) in self._database.execute(f"SELECT key FROM {table} ORDER BY rowid")]


@contextmanager
def open_rows(path: Path, access: Access) -> Iterator[Tables]:
    if access == "create" and not path.exists():
        path.touch(store.OWNER_ONLY)
    try:
        # A relative name could be taken for a URI.
        database = sqlite3.connect(
            path.absolute(), timeout=store.LOCK_SECONDS, isolation_level=None
        )
        # Closing without a commit rolls back.
        with closing(database):
            # With a rollback journal, only EXTRA makes a commit outlast a power cut.
            database.execute("PRAGMA synchronous = EXTRA")
            database.execute("BEGIN" if access == "read" else "BEGIN IMMEDIATE")
            _prepare(database, path, access)
            yield _SqliteTables(database, path)
            database.execute("COMMIT")
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise store.stayed_locked(path) from None
        raise InputError(str(path), f"cannot be used as a ledger: {error}") from None


def _prepare(database: sqlite3.Connection, path: Path, access: Access) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION_ID:
        store.check_version(path, database.execute("PRAGMA user_version").fetchone()[0])
        return
    # SQLite takes a file of one byte for an empty one.
    if path.stat().st_size:
        raise InputError(str(path), "is not a task ledger")
    if access != "create":
        raise store.no_ledger(path)
    database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {store.FORMAT_VERSION}")
    for table in store.TABLES:
        database.execute(f"CREATE TABLE {table} (key TEXT PRIMARY KEY, value TEXT NOT NULL)")
