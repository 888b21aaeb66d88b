"""Holding files, or single values, against the record rules."""

import io
from collections.abc import Iterator

from execmatrix.contract.io.reader import SeenIds, read_batches
from execmatrix.contract.records import Record
from execmatrix.contract.rules import records as rules
from execmatrix.contract.violation import Violation
from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath, input_name, open_input


class Validation:
    """One pass over several files in search of violations. An id is unique across them all."""

    def __init__(self) -> None:
        self._seen = SeenIds()

    @property
    def records(self) -> int:
        """How many different valid records there were so far."""
        return self._seen.different

    def violations(self, path: StrPath) -> Iterator[Violation]:
        name = input_name(path)
        read_before = self._seen.offered
        faultless = True
        with open_input(path) as stream:
            for batch in read_batches(stream, name, self._seen, only_violations=True):
                faultless &= not batch.violations
                yield from batch.violations
        if faultless and self._seen.offered == read_before:
            yield Violation(name, 1, "", "the file holds no record", rules.HOLDS_RECORDS)


def validate(*paths: StrPath) -> list[Violation]:
    """Every violation in these files; none means that they are valid."""
    validation = Validation()
    return [violation for path in paths for violation in validation.violations(path)]


def parse_records(data: bytes, name: str) -> list[Record]:
    """The records in some JSON text. Raises InputError at the first violation."""
    records = []
    for batch in read_batches(io.BytesIO(data), name, SeenIds()):
        for violation in batch.violations:
            raise InputError(name, violation.problem, violation.line)
        records += batch.records
    return records
