"""What a reader tells of the files that its records came from, so that jobs can be told apart."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from execmatrix.contract.records import Record


class InputFile(NamedTuple):
    """A file that was read. `path` has the steps of its absolute path, those within archives too.

    Two copies of a file have the same `content`. It was found `depth` steps below a given path.
    """

    path: tuple[str, ...]
    format: str
    content: object
    depth: int = 0


@runtime_checkable
class FileSource(Protocol):
    """A reader whose batches each come from one file."""

    @property
    def files(self) -> Sequence[InputFile]: ...

    def file_number(self, record: Record) -> int:
        """The place in `files` for a record of the latest batch, or -1."""
