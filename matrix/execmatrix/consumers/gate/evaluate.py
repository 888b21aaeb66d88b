"""The gate: satisfied by real passes for the right revision, and by nothing else."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date

from execmatrix.consumers.gate.policy import Policy, TolerationIndex
from execmatrix.consumers.gate.retries import Retries
from execmatrix.consumers.gate.verdict import DETAIL_WIDTH, Cause, Grouping, Shortfall, Verdict
from execmatrix.consumers.inputs import as_source, mismatch, require_whole_run
from execmatrix.consumers.pytest_ids import current_spelling, other_spelling, patterns_for
from execmatrix.contract.classification import EXIT_ZERO_MEANS_PASS
from execmatrix.contract.records import Record
from execmatrix.contract.rules.consumers import EXPLAINED
from execmatrix.contract.vocabulary import OUTCOMES, Outcome
from execmatrix.support.config import current_day
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.patterns import index_of
from execmatrix.support.secrets import mask_urls


def gate(
    records: Iterable[Record],
    *,
    expect: Sequence[str] = (),
    expect_from: Iterable[Record] | None = None,
    revision: str | None = None,
    policy: Policy | None = None,
    today: date | None = None,
) -> Verdict:
    """Judge a run. `expect` holds subject patterns, and `expect_from` is an earlier run."""
    policy = policy or Policy()
    earlier = {} if expect_from is None else subjects_of(expect_from)
    expectations = Expectations(policy, expect, earlier)
    sorter = _RecordSorter(policy, expectations.stored, revision, today or current_day())
    source = as_source(records)
    for batch in source.batches():
        sorter.add(batch, expectations.required(batch))
        expectations.add(
            batch if revision is None else [r for r in batch if not mismatch(r, revision)]
        )
    flaky = Grouping()
    for subject, cause, passed_later in sorter.retries.resolve() if sorter.retries else ():
        (flaky if passed_later else sorter.blockers).add(cause, subject)
    return Verdict(
        counts={outcome: sorter.counts[outcome] for outcome in OUTCOMES},
        revision=revision,
        required_passes=sorter.required_passes,
        exit_code_only=sorter.exit_code_only,
        blockers=sorter.blockers.largest_first(),
        missing=expectations.missing(),
        shortfalls=expectations.shortfalls(),
        problems=[mask_urls(str(problem)) for problem in source.problems],
        tolerated=sorter.tolerated.largest_first(),
        flaky=flaky.largest_first(),
        optional=sorter.optional.largest_first(),
        unneeded=sorter.tolerance.unneeded(),
    )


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


class _RecordSorter:
    """The gate's counts, and its records grouped as blocking, tolerated or optional."""

    def __init__(self, policy: Policy, stored: set[str], revision: str | None, today: date) -> None:
        self.revision = revision
        self.tolerance = TolerationIndex(policy.tolerate, today, stored)
        self.retries = Retries() if policy.flaky else None
        self.counts = Counter[Outcome]()
        self.required_passes = self.exit_code_only = 0
        self.blockers, self.tolerated, self.optional = Grouping(), Grouping(), Grouping()

    def add(self, records: list[Record], needed: list[bool]) -> None:
        outcomes = [record.outcome for record in records]
        self.counts.update(outcomes)
        revision, retries, tolerable = self.revision, self.retries, self.tolerance.outcomes
        cause: Cause
        for record, outcome, required in zip(records, outcomes, needed, strict=True):
            grouping = self.blockers if required else self.optional
            if revision is not None and (objection := mismatch(record, revision)):
                cause = objection, outcome, record.reason.code, record.subject.revision
            elif outcome != "pass":
                code, message = record.reason.code, record.reason.message
                cause = "not-a-pass", outcome, code, message and mask_urls(message)[:DETAIL_WIDTH]
                if required and outcome in tolerable:
                    entry, in_force = self.tolerance.entry_for(record)
                    if in_force:
                        grouping = self.tolerated
                    elif entry:
                        cause = "toleration-expired", outcome, code, str(entry.expires)
                if retries and grouping is self.blockers and retries.defer(record, cause):
                    continue
            elif record.artifact_status != "real":
                cause = "not-real", outcome, record.reason.code, record.artifact_status
            else:
                self.required_passes += required
                if record.assumptions and record.exit_code == 0 and record.origin is None:
                    self.exit_code_only += EXIT_ZERO_MEANS_PASS in record.assumptions
                if retries:
                    retries.add_pass(record, required=required)
                continue
            if retries:
                retries.add_other(record, blocks=grouping is self.blockers)
            grouping.add(cause, record.subject.id)
