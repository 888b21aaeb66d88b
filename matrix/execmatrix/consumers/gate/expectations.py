"""What a policy and the command line expect by name or pattern, and which records are required."""

from collections.abc import Iterable, Sequence

from execmatrix.consumers.gate.policy import Policy
from execmatrix.consumers.gate.verdict import Shortfall
from execmatrix.consumers.inputs import require_whole_run
from execmatrix.consumers.pytest_ids import current_spelling, other_spelling, patterns_for
from execmatrix.contract.records import Record
from execmatrix.contract.rules.consumers import EXPLAINED
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.patterns import index_of


def subjects_of(earlier: Iterable[Record]) -> dict[str, bool]:
    """The subjects of an earlier run, and whether all records of each were required."""
    subjects: dict[str, bool] = {}
    for record in require_whole_run(earlier, "it cannot say which subjects to expect"):
        if record.reason.code != "no-checks":
            name = current_spelling(record)
            subjects[name] = record.required and subjects.get(name, True)
    if not subjects:
        raise ExecmatrixError("the earlier run holds no check, so it cannot say what to expect")
    return subjects


class Expectations:
    """The subjects and minimum passes that a run must have.

    A subject that the user names outranks `optional`; one that is only remembered does not.
    """

    def __init__(self, policy: Policy, expect: Sequence[str], earlier: dict[str, bool]) -> None:
        self._patterns = dict.fromkeys([*policy.expect, *expect])
        self._absent_patterns = dict(self._patterns)
        self._named, self._optional = index_of(self._patterns), index_of(policy.optional)
        self.stored = {*policy.baseline, *policy.present}
        self._remembered = {*policy.baseline, *(name for name in earlier if earlier[name])}
        self._absent_stored, self._absent_earlier = set(self.stored), set(earlier)
        self._minimums = policy.minimum
        self._passed = {minimum.subject: set[str]() for minimum in policy.minimum}
        self._counted = index_of(self._passed)
        # By pattern, the highest minimum that is not reached yet.
        self._wanted = {m.subject: m.passes for m in sorted(policy.minimum, key=lambda m: m.passes)}

    def required(self, records: list[Record]) -> list[bool]:
        """For each record, whether the gate needs it."""
        needed = [record.required or self._is_remembered(record) for record in records]
        for index, verdict in ((self._optional, False), (self._named, True)):
            if index:
                needed = [
                    verdict if before is verdict or patterns_for(index, record) else before
                    for record, before in zip(records, needed, strict=True)
                ]
        return needed

    def is_optional(self, record: Record) -> bool:
        """Whether the policy makes the record optional, or other records speak for it."""
        if not record.required and record.configuration.get(EXPLAINED) is True:
            return True
        if not self._optional or not patterns_for(self._optional, record):
            return False
        return not patterns_for(self._named, record)

    def _is_remembered(self, record: Record) -> bool:
        if record.configuration.get(EXPLAINED) is True:
            return False
        names, name = self._remembered, record.subject.id
        return name in names or (name not in self.stored and other_spelling(record) in names)

    def add(self, records: list[Record]) -> None:
        """Take note of records for the right revision.

        A list that holds both spellings of a name means two checks, and one record is not both.
        """
        if self._absent_stored:
            stored = self.stored
            self._absent_stored.difference_update(
                [r.subject.id if r.subject.id in stored else other_spelling(r) for r in records]
            )
        if self._absent_earlier:
            self._absent_earlier.difference_update(map(current_spelling, records))
        for record in records if self._absent_patterns else ():
            name = record.subject.id
            for pattern in patterns_for(self._named, record):
                if pattern == name or "*" in pattern or name not in self._patterns:
                    self._absent_patterns.pop(pattern, None)
        for record in records if self._wanted else ():
            if record.outcome == "pass" and record.artifact_status == "real":
                self._count(record)

    def _count(self, record: Record) -> None:
        for pattern in patterns_for(self._counted, record):
            if pattern in self._wanted:
                self._passed[pattern].add(current_spelling(record))
                if len(self._passed[pattern]) >= self._wanted[pattern]:
                    del self._wanted[pattern]

    def missing(self) -> list[str]:
        absent = self._absent_stored | self._absent_earlier
        names = sorted(name for name in absent if not self._optional.fitting(name))
        return list(dict.fromkeys([*self._absent_patterns, *names]))

    def shortfalls(self) -> list[Shortfall]:
        return [
            Shortfall(minimum.subject, minimum.passes, passes)
            for minimum in self._minimums
            if (passes := len(self._passed[minimum.subject])) < minimum.passes
        ]
