"""What the ledger needs of a store, and one transaction on it in the model's terms."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias, TypeVar, get_args

import msgspec

from execmatrix.consumers.task.model import Declaration, Receipt, Task
from execmatrix.support import digests
from execmatrix.support.errors import ExecmatrixError, InputError

if TYPE_CHECKING:
    from execmatrix.contract.records import Record

FORMAT_VERSION = 1
# The store holds validators' commands.
OWNER_ONLY = 0o600
LOCK_SECONDS = 60

Table: TypeAlias = Literal["tasks", "receipts", "declarations", "records"]
TABLES: tuple[Table, ...] = get_args(Table)
Access: TypeAlias = Literal["read", "write", "create"]
Shape = TypeVar("Shape")

_MODULES = {".json": "json_store", ".db": "sqlite_store", ".sqlite": "sqlite_store"}


class Tables(Protocol):
    """The key-value tables that a store offers."""

    def get(self, table: Table, key: str) -> bytes | None: ...

    def put(self, table: Table, key: str, value: bytes) -> None: ...

    def keys(self, table: Table) -> Iterable[str]: ...


class Store(Protocol):
    """A module. What is put is committed when the block ends, unless it raises."""

    def open_rows(self, path: Path, access: Access) -> AbstractContextManager[Tables]: ...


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


def canonical_digest(value: object) -> str:
    import rfc8785  # Readers do without.

    return digests.digest_of(rfc8785.dumps(msgspec.to_builtins(value)))


class Transaction:
    """Typed access to a store's tables, within one transaction."""

    def __init__(self, rows: Tables, path: Path) -> None:
        self._rows = rows
        self._path = path

    def has_task(self, task_id: str) -> bool:
        return self._rows.get("tasks", task_id) is not None

    def task(self, task_id: str) -> Task:
        task = self._get("tasks", task_id, Task, f"the task {task_id}")
        if task is None:
            raise ExecmatrixError(f"{self._path} has no task {task_id}; `task list` shows the ids")
        if task.id != task_id:
            raise self._damaged(f"the task {task_id} is stored under the wrong id")
        return task

    def tasks(self) -> list[Task]:
        return list(map(self.task, self._rows.keys("tasks")))

    def save(self, task: Task) -> None:
        self._put("tasks", task.id, task)

    def receipt(self, op: str) -> Receipt | None:
        return self._get("receipts", op, Receipt, f"the receipt of {op}")

    def keep_receipt(self, op: str, receipt: Receipt) -> None:
        self._put("receipts", op, receipt)

    def declaration(self, digest: str) -> Declaration:
        try:
            found = self._get("declarations", digest, Declaration, "")
            if found is not None and canonical_digest(found) == digest:
                return found
        except (InputError, ValueError):
            # What the decoder says could quote the command.
            pass
        raise self._damaged(f"the validator {digest} is missing or was altered")

    def keep_declaration(self, declaration: Declaration) -> str:
        digest = canonical_digest(declaration)
        if self._rows.get("declarations", digest) is None:
            self._put("declarations", digest, declaration)
        else:
            self.declaration(digest)
        return digest

    def records(self, task_id: str, attempt: int) -> "list[Record]":
        from execmatrix.contract.validate import parse_records  # Few commands read records.

        what = f"the records of attempt {attempt} at {task_id}"
        content = self._rows.get("records", f"{task_id}/{attempt}")
        if content is None:
            raise self._damaged(f"{what} are missing")
        return parse_records(content, f"{self._path}, {what}")

    def keep_records(self, task_id: str, attempt: int, records: "Sequence[Record]") -> None:
        self._put("records", f"{task_id}/{attempt}", records)

    def _get(self, table: Table, key: str, shape: type[Shape], what: str) -> Shape | None:
        content = self._rows.get(table, key)
        return None if content is None else decode(content, shape, self._path, what)

    def _put(self, table: Table, key: str, value: object) -> None:
        self._rows.put(table, key, msgspec.json.encode(value))

    def _damaged(self, problem: str) -> InputError:
        return InputError(str(self._path), f"{problem}; restore the ledger from a copy")


@contextmanager
def transaction(path: Path, access: Access) -> Iterator[Transaction]:
    kind = store_for(path)
    if path.exists() and not path.is_file():
        raise InputError(str(path), "is not a file")
    if access == "create":
        path.parent.mkdir(parents=True, exist_ok=True)
    elif not path.exists():
        raise no_ledger(path)
    with kind.open_rows(path, access) as rows:
        yield Transaction(rows, path)
