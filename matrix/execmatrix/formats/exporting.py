"""Writing records in poorer formats."""

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from typing import BinaryIO, Protocol, cast

from execmatrix.contract.records import Record
from execmatrix.support.errors import ExecmatrixError

# Each module, below this package, is a Writer.
EXPORTS: Mapping[str, str] = {
    "junit": "junit.writer",
    "ctrf": "ctrf_export",
    "tap": "tap.writer",
    "formal-summary": "legacy.formal_summary_export",
}


class Writer(Protocol):
    """LOSSES says, a sentence each, what the format's ordinary readers will not see."""

    LOSSES: Sequence[str]

    def write(self, records: Iterable[Record], stream: BinaryIO) -> None: ...


def load_writer(name: str) -> Writer:
    if name not in EXPORTS:
        raise ExecmatrixError(f"cannot export to {name!r}; choose from {', '.join(EXPORTS)}")
    return cast(Writer, import_module(f"{__package__}.{EXPORTS[name]}"))


def export(records: Iterable[Record], to: str, stream: BinaryIO) -> Sequence[str]:
    """Write the records in the format `to`, and return what its ordinary readers lose."""
    writer = load_writer(to)
    writer.write(records, stream)
    return writer.LOSSES
