"""Holding two files against the rules for passing records on."""

import os
import tempfile
from collections.abc import Iterator
from typing import Any, NamedTuple

from execmatrix.contract.codec import ENCODER, VALUE_DECODER
from execmatrix.contract.differences import differences, outcome_of
from execmatrix.contract.reading import SeenIds, read_batches
from execmatrix.contract.rules import passing as rules
from execmatrix.contract.rules.rule import Rule
from execmatrix.contract.violation import Fault, Violation
from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath, input_name, open_input
from execmatrix.support.text import printable


class Difference(NamedTuple):
    """A fault in how one record was passed on."""

    result_id: str
    subject: str
    field: str
    found: str
    rule: Rule

    def __str__(self) -> str:
        place = f"{self.subject} ({self.result_id})"
        return printable(f"{place}: {self.field} {self.found} [{self.rule.id}]")

    def as_json(self) -> dict[str, Any]:
        where = {"resultId": self.result_id, "subject": self.subject, "field": self.field}
        return where | {"rule": self.rule.id, "message": f"{self.field} {self.found}"}


def compare(before: StrPath, after: StrPath) -> list[Difference | Violation]:
    """How AFTER differs from BEFORE, and the record rules that it breaks; none means faithful.

    Raises InputError if BEFORE is not valid, since nothing can be held against it then.
    """
    return list(find_differences(before, after))


def find_differences(before: StrPath, after: StrPath) -> Iterator[Difference | Violation]:
    # The earlier records wait on disk, so memory holds their ids only.
    with tempfile.TemporaryFile() as store:
        places: dict[str, tuple[int, int]] = {}
        offset = 0
        for item in _encoded(before):
            if isinstance(item, Violation):
                raise InputError(item.file, item.problem, item.line)
            places[item[0]] = (store.write(item[1]), offset)
            offset += len(item[1])
        if not places:
            raise InputError(input_name(before), "holds no record, so there is nothing to compare")
        store.flush()
        vanished = dict.fromkeys(places)
        for item in _encoded(after):
            if isinstance(item, Violation):
                yield item
                continue
            result_id, now = item
            vanished.pop(result_id, None)
            was = os.pread(store.fileno(), *places[result_id]) if result_id in places else None
            if was != now:
                yield from _described(result_id, was, now)
        for result_id in vanished:
            yield from _described(result_id, os.pread(store.fileno(), *places[result_id]), None)


def _encoded(path: StrPath) -> Iterator[tuple[str, bytes] | Violation]:
    with open_input(path) as stream:
        for batch in read_batches(stream, input_name(path), SeenIds()):
            yield from batch.violations
            for record in batch.records:
                yield record.result_id, ENCODER.encode(record)
            for value in batch.rejected:
                if isinstance(value.get("resultId"), str):
                    yield value["resultId"], ENCODER.encode(value)


def _described(result_id: str, was: bytes | None, now: bytes | None) -> Iterator[Difference]:
    record = VALUE_DECODER.decode(was or now or b"")
    if was and now:
        faults = list(differences(record, VALUE_DECODER.decode(now)))
    elif now:
        faults = [
            Fault("record", f"was invented, as {outcome_of(record)}", rules.NO_INVENTED_RECORD)
        ]
    else:
        faults = [
            Fault("record", f"was dropped; it was {outcome_of(record)}", rules.NO_DROPPED_RECORD)
        ]
    subject = record.get("subject")
    name = str(subject.get("id")) if isinstance(subject, dict) else "no subject"
    return (Difference(result_id, name, *fault) for fault in faults)
