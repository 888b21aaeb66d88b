"""hyperfine's --export-json."""

from collections.abc import Iterator
from typing import Any

import msgspec

from execmatrix.contract.meaning import INCOMPLETE, one_of
from execmatrix.contract.records import Record
from execmatrix.formats.glossary import Glossary, Term
from execmatrix.formats.json_report import JsonReport, Shape
from execmatrix.formats.measurements import MEAN, measurement
from execmatrix.formats.source import Format, Source

GLOSSARY = Glossary(
    MEAN,
    # With --ignore-failure it also times a command that failed, crashed or was never found.
    Term("exit_codes", "pass", None, {
        "not all 0": one_of("fail", "tool-error", "invocation-error"),
        "absent, with a threshold": INCOMPLETE,
    }),
)  # fmt: skip


class _Timing(Shape, frozen=True):
    command: str
    mean: float
    exit_codes: list[int | None] | None = msgspec.field(default=None, name="exit_codes")


class _Report(Shape, frozen=True):
    results: Any


def read(source: Source) -> Iterator[Record]:
    def timing(entry: _Timing, locator: str) -> Iterator[Record]:
        codes = entry.exit_codes or []
        if bad := [code for code in codes if code != 0]:
            first = "a signal" if bad[0] is None else f"exit code {bad[0]}"
            sign, message = "not all 0", f"{len(bad)} of {len(codes)} runs ended badly: {first}"
        elif not codes and source.options.threshold_ms is not None:
            sign, message = "absent, with a threshold", "the report does not say how the runs ended"
        else:
            yield measurement(source, entry.command, entry.mean, locator)
            return
        meaning = GLOSSARY.meaning("exit_codes", sign)
        yield source.record(entry.command, meaning, locator=locator, message=message)

    report = JsonReport(source, "results")
    yield from report.entries(
        report.part(report.root, _Report).results, "/results", _Timing, timing
    )
    report.require_whole()


FORMAT = Format("hyperfine", "hyperfine JSON", "benchmark", read, GLOSSARY.words)
