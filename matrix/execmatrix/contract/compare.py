"""Comparing records before and after a stage, by the rules for passing records on."""

import tempfile
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from execmatrix.contract.io.reader import SeenIds, read_batches
from execmatrix.contract.records import ENCODER, VALUE_DECODER
from execmatrix.contract.rules import passing as rules
from execmatrix.contract.rules.rule import Rule
from execmatrix.contract.violation import FieldFault, Violation, shown
from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath, input_name, open_input
from execmatrix.support.text import printable

_WITHOUT_STATUS = {
    "invocation-error/v1": "invocation-error",
    "migration-unresolved/v1": "unresolved",
}
_ABSENT = object()


def outcome_of(record: Mapping[str, Any]) -> str:
    """The outcome that a record in plain JSON states, valid or not."""
    return _WITHOUT_STATUS.get(str(record.get("schemaVersion"))) or str(record.get("status"))


def same_value(before: object, after: object) -> bool:
    """Equality of JSON values: 1 is 1.0, but not true."""
    if isinstance(before, dict) and isinstance(after, dict):
        return before.keys() == after.keys() and all(
            same_value(v, after[k]) for k, v in before.items()
        )
    if isinstance(before, list) and isinstance(after, list):
        return len(before) == len(after) and all(map(same_value, before, after))
    return before == after and isinstance(before, bool) == isinstance(after, bool)


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[FieldFault]:
    """Each conversion and each invented, changed or dropped fact of a record in plain JSON."""
    explained = set()
    if (was := outcome_of(before)) != (now := outcome_of(after)):
        yield FieldFault("status", f"was converted from {was} to {now}", rules.NO_CONVERSION)
        explained |= {"schemaVersion", "status", "candidates"}
    was_real, is_real = (record.get("artifactStatus") == "real" for record in (before, after))
    if is_real and not was_real:
        found = f"was raised from {before.get('artifactStatus')} to real"
        yield FieldFault("artifactStatus", found, rules.NEVER_RAISED_TO_REAL)
    if was_real != is_real and "artifactStatus" in after:
        explained.add("artifactStatus")
    for key in {**before, **after}:
        if key not in explained:
            yield from _value(key, before.get(key, _ABSENT), after.get(key, _ABSENT))


def _value(field: str, before: Any, after: Any) -> Iterator[FieldFault]:
    if same_value(before, after):
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key in {**before, **after}:
            yield from _value(f"{field}.{key}", before.get(key, _ABSENT), after.get(key, _ABSENT))
    elif before is _ABSENT or (before is None and after is not _ABSENT):
        yield FieldFault(field, f"was invented: {shown(after)}", rules.NO_INVENTED_FACT)
    elif after is _ABSENT or after is None:
        yield FieldFault(field, f"was dropped: {shown(before)}", rules.NO_DROPPED_FACT)
    elif field in ("assumptions", "limitations") and (items := list(_items(field, before, after))):
        yield from items
    else:
        found = f"was changed from {shown(before)} to {shown(after)}"
        yield FieldFault(field, found, rules.NO_CHANGED_FACT)


def _items(field: str, before: Any, after: Any) -> Iterator[FieldFault]:
    """Items that a list only gained or only lost; both at once are a change."""
    if not isinstance(before, list) or not isinstance(after, list):
        return
    had, has = set(map(repr, before)), set(map(repr, after))
    if had < has:
        gained = [item for item in after if repr(item) not in had]
        yield FieldFault(field, f"gained the invented {shown(gained)}", rules.NO_INVENTED_FACT)
    elif has < had:
        lost = [item for item in before if repr(item) not in has]
        yield FieldFault(field, f"dropped {shown(lost)}", rules.NO_DROPPED_FACT)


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

        def stored(result_id: str) -> bytes:
            size, place = places[result_id]
            store.seek(place)
            return store.read(size)

        vanished = dict.fromkeys(places)
        for item in _encoded(after):
            if isinstance(item, Violation):
                yield item
                continue
            result_id, now = item
            vanished.pop(result_id, None)
            was = stored(result_id) if result_id in places else None
            if was != now:
                yield from _described(result_id, was, now)
        for result_id in vanished:
            yield from _described(result_id, stored(result_id), None)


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
            FieldFault("record", f"was invented, as {outcome_of(record)}", rules.NO_INVENTED_RECORD)
        ]
    else:
        faults = [
            FieldFault(
                "record", f"was dropped; it was {outcome_of(record)}", rules.NO_DROPPED_RECORD
            )
        ]
    subject = record.get("subject")
    name = str(subject.get("id")) if isinstance(subject, dict) else "no subject"
    return (Difference(result_id, name, *fault) for fault in faults)
