"""The files and lines of entries that wait for the end of their suite."""

from array import array
from collections.abc import Iterator
from sys import intern
from xml.etree.ElementTree import Element

from execmatrix.contract.io.sequence import is_in
from execmatrix.contract.records import Record
from execmatrix.formats.base.source import Source, locate
from execmatrix.formats.junit.suite import OpenSuite

LOCATOR = "testcase "


class CaseLocations:
    """Files and lines by position, kept apart so that the entries stay small."""

    def __init__(self) -> None:
        self._first = 0
        self._files: list[str] = []
        self._lines = array("i")

    def add(self, cases: list[Element], position: int, suite: OpenSuite) -> None:
        """`position` is that of the first of these cases, which follow those added before."""
        files = [case.get("file") or suite.file for case in cases]
        if not self._files:
            if not any(files):
                return
            self._first = position
        stated = [case.get("line") or case.get("lineno", "") for case in cases]
        if suite.is_mypy:  # It always writes line 1, and its own name where it has no file.
            files, stated = ["" if file == "mypy" else file for file in files], [""] * len(cases)
        shift = suite.tool == "pytest"  # It counts from 0.
        self._files += map(intern, files)
        self._lines.extend(
            [int(line) + shift if line.isdecimal() and len(line) < 10 else 0 for line in stated]
        )

    def located(self, records: Iterator[Record], source: Source) -> Iterator[Record]:
        return self._located(records, source) if self._files else records

    def _located(self, records: Iterator[Record], source: Source) -> Iterator[Record]:
        files, lines, first, start = self._files, self._lines, self._first, len(LOCATOR)
        for record in records:
            is_own = not source.carries_records or is_in(source.sequence, record)
            if is_own and record.origin and (locator := record.origin.locator):
                index = int(locator[start:]) - first
                if index >= 0:
                    locate(record, files[index], lines[index])
            yield record
