"""Finding, for each record that a report must yield, the one that came back."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from execmatrix.protocol.messages import Json


class Matches(NamedTuple):
    """`pairs` holds an expected record and the reported one."""

    pairs: list[tuple[Json, Json]]
    missing: list[Json]
    extra: list[Json]


def match_records(
    expected: Sequence[Json], reported: Sequence[Json], distance: Callable[[Json, Json], int]
) -> Matches:
    """Pair by name, in any order. Among equal names, and without one, the closest pair first."""
    # A subtest's id holds its parent's name too, so the longest name decides.
    names = sorted({truth["name"] for truth in expected} - {None}, key=len, reverse=True)
    groups: dict[str | None, tuple[list[Json], list[Json]]] = defaultdict(lambda: ([], []))
    for truth in expected:
        groups[truth["name"]][0].append(truth)
    for record in reported:
        subject = record["subject"]["id"]
        groups[next((name for name in names if name in subject), None)][1].append(record)
    result = Matches([], [], [])
    nameless_truths, nameless_records = groups.pop(None, ([], []))
    for truths, records in groups.values():
        result.pairs.extend(_take_pairs(truths, records, distance))
        result.missing.extend(truths)
        result.extra.extend(records)
    # A record for the run may be named after anything, also after a check.
    result.extra.extend(nameless_records)
    result.pairs.extend(_take_pairs(nameless_truths, result.extra, distance))
    result.pairs.extend(_take_pairs(result.missing, result.extra, distance))
    result.missing.extend(nameless_truths)
    result.missing[:] = [truth for truth in result.missing if not truth["mayBeAbsent"]]
    return result


def _take_pairs(
    truths: list[Json], records: list[Json], distance: Callable[[Json, Json], int]
) -> list[tuple[Json, Json]]:
    """Removes what it pairs from both lists."""
    pairs = []
    if len(truths) == len(records) == 1:
        return [(truths.pop(), records.pop())]
    for truth in list(truths):
        if fit := next((record for record in records if not distance(truth, record)), None):
            pairs.append((truth, fit))
            truths.remove(truth)
            records.remove(fit)
    while truths and records:
        truth = truths.pop(0)
        closest = min(range(len(records)), key=lambda index: distance(truth, records[index]))
        pairs.append((truth, records.pop(closest)))
    return pairs
