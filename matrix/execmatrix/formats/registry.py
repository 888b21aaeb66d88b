"""Every format that we read or write. A format's module is imported only when it is needed."""

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from typing import BinaryIO, Protocol, cast

from execmatrix.contract.records import Record
from execmatrix.formats.base.source import Format
from execmatrix.support.errors import ExecmatrixError

# Each module, below this package, exports FORMAT, or the name after a colon.
FORMATS: Mapping[str, str] = {
    "junit": "junit.reader",
    "tap": "tap.reader",
    "go-test": "go_test",
    "ctrf": "ctrf.reader",
    "sarif": "sarif.reader",
    "hyperfine": "benchmarks:HYPERFINE",
    "pytest-benchmark": "benchmarks:PYTEST_BENCHMARK",
    "z3": "solvers.smt:Z3",
    "cvc5": "solvers.smt:CVC5",
    "spin": "solvers.spin",
    "formal-summary": "ae_framework.formal_summary",
    "formal-tool-summary": "ae_framework.formal_tool_summary",
    "loop-summary": "ae_framework.loop_summary",
    "verify-lite": "ae_framework.verify_lite",
    "conformance-summary": "ae_framework.conformance_summary",
    "security-summary": "ae_framework.security_summary",
    "benchmark-summary": "ae_framework.benchmark_summary",
}


def load_format(name: str) -> Format:
    if name not in FORMATS:
        raise ExecmatrixError(f"unknown format {name!r}; choose from {', '.join(FORMATS)}")
    module, _, attribute = FORMATS[name].partition(":")
    format: Format = getattr(import_module(f"{__package__}.{module}"), attribute or "FORMAT")
    return format


# Each module, below this package, is a Writer.
EXPORTS: Mapping[str, str] = {
    "junit": "junit.writer",
    "ctrf": "ctrf.writer",
    "tap": "tap.writer",
    "formal-summary": "ae_framework.formal_summary",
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
