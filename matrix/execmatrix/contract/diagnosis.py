"""Every fault of one JSON value, where the fast decoder would stop at the first."""

from functools import cache
from typing import Any, get_args

import msgspec
from msgspec.structs import FieldInfo

from execmatrix.contract.invariants import broken_invariants
from execmatrix.contract.meaning import PASSED
from execmatrix.contract.records import RECORD_TYPES, Closed, Origin, Record, Subject
from execmatrix.contract.rules import records as rules
from execmatrix.contract.violation import Fault, shown

_RULE_OF_FIELD = {
    "status": rules.SIX_STATUSES,
    "reason.code": rules.REASON_FITS_OUTCOME,
    "candidates": rules.CANDIDATES_OPEN,
}
_DEPEND_ON_STATUS = ("reason.code", "ran", "stage")

# Stands in for fields that cannot be read, so that the invariants can judge the others.
_STAND_IN = msgspec.to_builtins(
    PASSED.record("-", Subject("-", "other", None), origin=Origin("-", "-", None, None))
) | {"candidates": ("fail", "pass")}


def diagnose(value: object) -> tuple[Record | None, list[Fault]]:
    """The record if the value is a valid one, and otherwise all that is wrong with it."""
    if not isinstance(value, dict):
        return None, [Fault("", f"{shown(value)} is not a record", rules.KNOWN_SCHEMA)]
    fields = dict(value)
    version = fields.pop("schemaVersion", None)
    if not isinstance(version, str) or version not in RECORD_TYPES:
        found = f"is {shown(version)}" if "schemaVersion" in value else "is missing"
        return None, [Fault("schemaVersion", found, rules.KNOWN_SCHEMA)]
    if isinstance(code := fields.get("exitCode"), float) and code.is_integer():
        fields["exitCode"] = int(code)  # To JSON Schema, 1e30 is an integer.
    faults: list[Fault] = []
    try:
        record = msgspec.convert(fields, RECORD_TYPES[version])
    except msgspec.ValidationError:
        record = _salvage(RECORD_TYPES[version], fields, _STAND_IN, "", faults)
    unread = {fault.field for fault in faults if fault.rule is not rules.CLOSED_OBJECTS}
    if "status" in unread:
        unread.update(_DEPEND_ON_STATUS)
    faults += (
        fault
        for fault in broken_invariants([record])
        if unread.isdisjoint((fault.field, fault.field.partition(".")[0]))
    )
    return None if faults else record, faults


def _salvage(
    kind: type[Closed],
    value: dict[str, Any],
    stand_in: dict[str, Any],
    path: str,
    faults: list[Fault],
) -> Any:
    fields = _fields(kind)
    faults += (
        Fault(path + key, "is not a field of this record", rules.CLOSED_OBJECTS)
        for key in value
        if key not in fields
    )
    read = {}
    for key, (field, nested) in fields.items():
        place = path + key
        if key not in value:
            faults.append(Fault(place, "is missing", rules.EVERY_KEY_PRESENT))
        elif nested and isinstance(value[key], dict):
            read[field.name] = _salvage(nested, value[key], stand_in[key], f"{place}.", faults)
        else:
            try:
                read[field.name] = msgspec.convert(value[key], field.type)
            except msgspec.ValidationError as error:
                found = f"is {shown(value[key])}: {_complaint(error)}"
                faults.append(Fault(place, found, _RULE_OF_FIELD.get(place, rules.FIELD_TYPE)))
        if field.name not in read:
            read[field.name] = msgspec.convert(stand_in[key], field.type)
    return kind(**read)


def _complaint(error: msgspec.ValidationError) -> str:
    text = str(error).replace("`", "")
    return "not one of the contract's words" if "enum value" in text else text[0].lower() + text[1:]


@cache
def _fields(kind: type[Closed]) -> dict[str, tuple[FieldInfo, type[Closed] | None]]:
    return {
        field.encode_name: (field, _object_type(field.type))
        for field in msgspec.structs.fields(kind)
    }


def _object_type(annotation: object) -> type[Closed] | None:
    for option in (annotation, *get_args(annotation)):
        if isinstance(option, type) and issubclass(option, Closed):
            return option
    return None
