"""Which subjects a run must hold, and whose records are required."""

from collections.abc import Iterable, Sequence

from execmatrix.consumers.intake import require_whole_run
from execmatrix.consumers.pattern_index import PatternIndex
from execmatrix.consumers.policy import Policy
from execmatrix.consumers.verdict import Shortfall
from execmatrix.contract.records import Record
from execmatrix.support.errors import ExecmatrixError


def subjects_of(earlier: Iterable[Record]) -> dict[str, bool]:
    """The subjects of an earlier run, and whether all records of each were required."""
    subjects: dict[str, bool] = {}
    for record in require_whole_run(earlier, "it cannot say which subjects to expect"):
        if record.reason.code != "no-checks":
            subjects[record.subject.id] = record.required and subjects.get(record.subject.id, True)
    if not subjects:
        raise ExecmatrixError("the earlier run holds no check, so it cannot say what to expect")
    return subjects


class Expectations:
    """A subject that the user names outranks `optional`; one that is only remembered does not."""

    def __init__(self, policy: Policy, expect: Sequence[str], earlier: dict[str, bool]) -> None:
        self._named, self._optional = PatternIndex[str](), PatternIndex[str]()
        self._absent_patterns = dict.fromkeys([*policy.expect, *expect])
        for pattern in self._absent_patterns:
            self._named.add(pattern, pattern)
        for pattern in policy.optional:
            self._optional.add(pattern, pattern)
        self._remembered = {*policy.baseline, *(name for name in earlier if earlier[name])}
        self._absent_names = self._remembered.union(earlier)
        self._minimums = [(minimum, set[str]()) for minimum in policy.minimum]
        self._counted = PatternIndex[set[str]]()
        for minimum, passed in self._minimums:
            self._counted.add(minimum.subject, passed)

    def required(self, records: list[Record]) -> list[bool]:
        """For each record, whether the gate needs it."""
        remembered = self._remembered
        needed = [record.required or record.subject.id in remembered for record in records]
        for index, verdict in ((self._optional, False), (self._named, True)):
            if index:
                fitting = index.fitting
                needed = [
                    verdict if before is verdict or fitting(record.subject.id) else before
                    for record, before in zip(records, needed, strict=True)
                ]
        return needed

    def see(self, records: list[Record]) -> None:
        """Take note of records for the right revision."""
        if self._absent_names:
            self._absent_names.difference_update([record.subject.id for record in records])
        if self._absent_patterns:
            for record in records:
                for pattern in self._named.fitting(record.subject.id):
                    self._absent_patterns.pop(pattern, None)
        if any(len(passed) < minimum.passes for minimum, passed in self._minimums):
            for record in records:
                if record.outcome == "pass" and record.artifact_status == "real":
                    for passed in self._counted.fitting(record.subject.id):
                        passed.add(record.subject.id)

    def missing(self) -> list[str]:
        names = sorted(name for name in self._absent_names if not self._optional.fitting(name))
        return list(dict.fromkeys([*self._absent_patterns, *names]))

    def shortfalls(self) -> list[Shortfall]:
        return [
            Shortfall(minimum.subject, minimum.passes, len(passed))
            for minimum, passed in self._minimums
            if len(passed) < minimum.passes
        ]
