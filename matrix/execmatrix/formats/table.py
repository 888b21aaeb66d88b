"""Every format that we read. A reader is imported only when it is needed."""

from collections.abc import Mapping
from importlib import import_module

from execmatrix.formats.source import Format
from execmatrix.support.errors import ExecmatrixError

# Each module, below this package, exports FORMAT.
FORMATS: Mapping[str, str] = {
    "junit": "junit.reader",
    "tap": "tap.reader",
    "go-test": "go_test",
    "ctrf": "ctrf",
    "sarif": "sarif",
    "hyperfine": "hyperfine",
    "pytest-benchmark": "pytest_benchmark",
    "z3": "z3",
    "cvc5": "cvc5",
    "spin": "spin",
    "formal-summary": "legacy.formal_summary",
    "formal-tool-summary": "legacy.formal_tool_summary",
    "loop-summary": "legacy.loop_summary",
    "verify-lite": "legacy.verify_lite",
    "conformance-summary": "legacy.conformance_summary",
    "security-summary": "legacy.security_summary",
    "benchmark-summary": "legacy.benchmark_summary",
}


def load_format(name: str) -> Format:
    if name not in FORMATS:
        raise ExecmatrixError(f"unknown format {name!r}; choose from {', '.join(FORMATS)}")
    format: Format = import_module(f"{__package__}.{FORMATS[name]}").FORMAT
    return format
