"""The check of a report's own totals against its entries."""

from collections.abc import Mapping
from typing import Any

from execmatrix.contract.classification import CONTRADICTORY, INCOMPLETE
from execmatrix.contract.records import Record
from execmatrix.formats.base.source import Source
from execmatrix.formats.base.status_map import Status

_HIDDEN = "count what the entries do not show"
_LOST = "count more tests than there are entries"
# A row for the table of each format that calls `check_totals`.
TOTALS = Status("totals", "pass", None, {_HIDDEN: CONTRADICTORY, _LOST: INCOMPLETE})
# A row for each that calls `check_success`.
NO_SUCCESS = Status("a run that did not succeed, though no entry shows why", "pass", CONTRADICTORY)


def count(*stated: Any) -> int | None:
    """The sum of those counters that are whole numbers; None if none is."""
    total = None
    for each in stated:
        if (text := str(each).strip()[:18]).isdecimal():
            total = (total or 0) + int(text)
    return total


def check_totals(
    source: Source, counts: Mapping[str, tuple[int | None, int]], *, exact: bool = False
) -> list[Record]:
    """One record if a total is above what the entries show, or if `exact` also below.

    `counts` holds both by label, the most telling first. "tests" and "files" count all of those.
    """
    for label, (stated, shown) in counts.items():
        if stated is not None and (stated > shown or (exact and stated < shown)):
            is_lost = label in ("tests", "files") and stated > shown
            meaning = TOTALS.beside[_LOST if is_lost else _HIDDEN]
            message = f"the totals count {stated} {label}, but the entries show {shown}"
            return [source.run_record(meaning, message)]
    return []


def check_success(source: Source, succeeded: bool, shows_trouble: bool) -> list[Record]:
    """One record if the run says that it failed, and nothing else does."""
    if succeeded or shows_trouble:
        return []
    return [source.run_record(CONTRADICTORY, "the run did not succeed, but no entry shows why")]
