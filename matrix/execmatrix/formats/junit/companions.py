"""Files that hold no test, which a tool writes beside the JUnit files that do.

JUnit 5 writes a file for each engine, even one without tests, and Failsafe writes a summary.
Alone, such a file gives a record that blocks. The reports beside it may account for that record.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from operator import attrgetter
from xml.etree.ElementTree import Element

from execmatrix.contract.meaning import INCOMPLETE, NO_CHECKS, NO_TOOL
from execmatrix.contract.records import Record, Tool
from execmatrix.formats.signs import BROKE, TIMED_OUT
from execmatrix.formats.source import Source

IDLE_ENGINE = "a test engine found no test, and no report beside its own holds one"
_NO_TESTS = "Failsafe found no test"
_ONLY_SUMMED = "Failsafe's summary counts tests or outcomes that no report beside it shows"
_FAILSAFE_COUNTS = ("completed", "failures", "errors", "skipped")


def failsafe_records(summary: Element, source: Source) -> Iterator[Record]:
    """The records of a <failsafe-summary>."""
    source.tool = Tool("failsafe", None, None)
    stated = {name: summary.findtext(f"{{*}}{name}", "0").strip() for name in _FAILSAFE_COUNTS}
    if not all(text.isdecimal() and len(text) < 16 for text in stated.values()):
        raise source.damaged("has a Failsafe summary with a count that is no number")
    counts = {name: int(text) for name, text in stated.items()}
    failure = summary.findtext("{*}failureMessage", "").strip()
    result = summary.get("result", "").strip()
    has_trouble = counts["failures"] or counts["errors"]
    if summary.get("timeout", "").strip().lower() == "true":
        yield source.run_record(TIMED_OUT, failure or "a forked JVM ran past its time limit")
    elif failure or (result not in ("", "null", "0", "254") and not has_trouble):
        yield source.run_record(BROKE, failure or f"Failsafe ended with the result {result}")
    elif any(counts.values()):
        yield source.run_record(INCOMPLETE, _ONLY_SUMMED, configuration=counts)
    else:
        yield source.run_record(NO_CHECKS, _NO_TESTS)
    source.tool = NO_TOOL


def is_companion(record: Record) -> bool:
    return record.reason.message in (IDLE_ENGINE, _NO_TESTS, _ONLY_SUMMED) and not (
        record.origin and record.origin.locator
    )


def is_accounted_for(record: Record, beside: Counter[str], has_any_test: bool) -> bool:
    """`beside` counts the outcomes in the same folder; `has_any_test` speaks of all folders."""
    if record.reason.message == _NO_TESTS:
        # One module of a build may have no test. Reports beside its summary are an earlier run's.
        return has_any_test and not beside.total()
    counts = Counter[str](record.configuration)
    troubles = beside.total() - beside["pass"] - beside["skip"]
    return (
        beside.total() > 0
        and troubles >= counts["failures"] + counts["errors"]
        and (beside["skip"] > 0 or not counts["skipped"])
    )


class Companions:
    """Holds the records of such files back until all the inputs are read."""

    def __init__(self) -> None:
        self._outcomes: dict[str, Counter[str]] = defaultdict(Counter)
        self._held: list[tuple[str, Record]] = []

    def sift(self, source: Source, batch: list[Record]) -> list[Record]:
        """The batch without the records that must wait."""
        if source.format.name != "junit" or source.carries_records:
            return batch
        folder = os.path.dirname(os.path.abspath(source.name))  # noqa: PTH100, PTH120
        entries = [record for record in batch if record.origin and record.origin.locator]
        self._outcomes[folder].update(map(attrgetter("outcome"), entries))
        if len(entries) == len(batch):
            return batch
        self._held += [(folder, record) for record in batch if is_companion(record)]
        return [record for record in batch if not is_companion(record)]

    def unaccounted(self) -> list[Record]:
        """The records that were held back and still stand."""
        has_any_test = any(self._outcomes.values())
        return [
            record
            for folder, record in self._held
            if not is_accounted_for(record, self._outcomes[folder], has_any_test)
        ]
