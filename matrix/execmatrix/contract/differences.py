"""What happened to one record between two stages."""

from collections.abc import Iterator, Mapping
from typing import Any

from execmatrix.contract.rules import passing as rules
from execmatrix.contract.violation import Fault, shown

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


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[Fault]:
    """Each conversion and each invented, changed or dropped fact of a record in plain JSON."""
    explained = set()
    if (was := outcome_of(before)) != (now := outcome_of(after)):
        yield Fault("status", f"was converted from {was} to {now}", rules.NO_CONVERSION)
        explained |= {"schemaVersion", "status", "candidates"}
    was_real, is_real = (record.get("artifactStatus") == "real" for record in (before, after))
    if is_real and not was_real:
        found = f"was raised from {before.get('artifactStatus')} to real"
        yield Fault("artifactStatus", found, rules.NEVER_RAISED_TO_REAL)
    if was_real != is_real and "artifactStatus" in after:
        explained.add("artifactStatus")
    for key in {**before, **after}:
        if key not in explained:
            yield from _value(key, before.get(key, _ABSENT), after.get(key, _ABSENT))


def _value(field: str, before: Any, after: Any) -> Iterator[Fault]:
    if same_value(before, after):
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key in {**before, **after}:
            yield from _value(f"{field}.{key}", before.get(key, _ABSENT), after.get(key, _ABSENT))
    elif before is _ABSENT or (before is None and after is not _ABSENT):
        yield Fault(field, f"was invented: {shown(after)}", rules.NO_INVENTED_FACT)
    elif after is _ABSENT or after is None:
        yield Fault(field, f"was dropped: {shown(before)}", rules.NO_DROPPED_FACT)
    elif field in ("assumptions", "limitations") and (items := list(_items(field, before, after))):
        yield from items
    else:
        found = f"was changed from {shown(before)} to {shown(after)}"
        yield Fault(field, found, rules.NO_CHANGED_FACT)


def _items(field: str, before: Any, after: Any) -> Iterator[Fault]:
    """Items that a list only gained or only lost; both at once are a change."""
    if not isinstance(before, list) or not isinstance(after, list):
        return
    had, has = set(map(repr, before)), set(map(repr, after))
    if had < has:
        gained = [item for item in after if repr(item) not in had]
        yield Fault(field, f"gained the invented {shown(gained)}", rules.NO_INVENTED_FACT)
    elif has < had:
        lost = [item for item in before if repr(item) not in has]
        yield Fault(field, f"dropped {shown(lost)}", rules.NO_DROPPED_FACT)
