"""Files that hold no test, which a tool writes beside the JUnit files that do.

JUnit 5 writes a file for each engine, even one without tests, and Failsafe writes a summary.
Alone, such a file gives a record that blocks. The reports beside it may account for that record.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from xml.etree.ElementTree import Element

from execmatrix.contract.classification import INCOMPLETE, NO_CHECKS
from execmatrix.contract.io.sequence import result_id
from execmatrix.contract.records import Record, Tool
from execmatrix.formats.base.markers import BROKE, TIMED_OUT
from execmatrix.formats.base.source import Source

IDLE_ENGINE = "a test engine found no test, and no report beside its own holds one"
_NO_TESTS = "Failsafe found no test"
_ONLY_SUMMED = "Failsafe's summary counts tests or outcomes that no report beside it shows"
_FAILSAFE_COUNTS = ("completed", "failures", "errors", "skipped")


def failsafe_records(summary: Element, source: Source, beside: Counter[str]) -> list[Record]:
    """The record of a <failsafe-summary>, unless the outcomes in its own file account for it."""
    source.tool = Tool("failsafe", None, None)
    stated = {name: summary.findtext(f"{{*}}{name}", "0").strip() for name in _FAILSAFE_COUNTS}
    if not all(text.isdecimal() and len(text) < 16 for text in stated.values()):
        raise source.damaged("has a Failsafe summary with a count that is no number")
    counts = {name: int(text) for name, text in stated.items()}
    failure = summary.findtext("{*}failureMessage", "").strip()
    result = summary.get("result", "").strip()
    is_explained = result in ("", "null", "0", "254") or counts["failures"] or counts["errors"]
    if summary.get("timeout", "").strip().lower() == "true":
        return [source.run_record(TIMED_OUT, failure or "a forked JVM ran past its time limit")]
    if failure or not is_explained:
        return [source.run_record(BROKE, failure or f"Failsafe ended with the result {result}")]
    if not any(counts.values()):
        return [] if beside.total() else [source.run_record(NO_CHECKS, _NO_TESTS)]
    if _shows(beside, counts):
        return []
    return [source.run_record(INCOMPLETE, _ONLY_SUMMED, configuration=counts)]


def _shows(outcomes: Counter[str], counts: Mapping[str, int]) -> bool:
    """Whether there are entries, and they show all that the counts hold against the run."""
    troubles = outcomes.total() - outcomes["pass"] - outcomes["skip"]
    return (
        outcomes.total() > 0
        and troubles >= counts.get("failures", 0) + counts.get("errors", 0)
        and (outcomes["skip"] > 0 or not counts.get("skipped"))
    )


def _is_entry(record: Record) -> bool:
    return bool(record.origin and record.origin.locator)


class Companions:
    """The records of such files, held back until all the inputs are read."""

    def __init__(self) -> None:
        self._outcomes: dict[str, Counter[str]] = defaultdict(Counter)
        self._held: list[tuple[str, Record]] = []

    def sift(self, source: Source, batch: list[Record]) -> list[Record]:
        """The batch without the records that must wait."""
        if source.format.name != "junit" or source.carries_records:
            return batch
        folder = os.path.dirname(os.path.abspath(source.name))  # noqa: PTH100, PTH120
        # Only a report's one and only record may go, or its sequence would have a gap.
        if (
            len(batch) == 1
            and batch[0].result_id == f"{result_id(source.sequence, 1)}/1"
            and batch[0].reason.message in (IDLE_ENGINE, _NO_TESTS, _ONLY_SUMMED)
            and not _is_entry(batch[0])
        ):
            self._held.append((folder, batch[0]))
            return []
        self._outcomes[folder].update(record.outcome for record in batch if _is_entry(record))
        return batch

    def unaccounted(self) -> list[Record]:
        """The records that were held back and still stand."""
        return [record for folder, record in self._held if not self._is_accounted(folder, record)]

    def _is_accounted(self, folder: str, record: Record) -> bool:
        if record.reason.message == _NO_TESTS:
            # One module of a build may have none. Reports beside its summary are an earlier run's.
            return not self._outcomes[folder] and any(self._outcomes.values())
        return _shows(self._outcomes[folder], record.configuration)
