"""The gate: satisfied by real passes for the right revision, and by nothing else."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date

from execmatrix.consumers.expectations import Expectations, subjects_of
from execmatrix.consumers.intake import take_in
from execmatrix.consumers.policy import Policy
from execmatrix.consumers.retries import Retries
from execmatrix.consumers.revisions import mismatch
from execmatrix.consumers.tolerance import Tolerance
from execmatrix.consumers.verdict import DETAIL_WIDTH, Cause, Grouping, Verdict
from execmatrix.contract.records import Record
from execmatrix.contract.vocabulary import OUTCOMES, Outcome
from execmatrix.support.secrets import mask_urls
from execmatrix.support.settings import current_day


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
    judge = _Judge(policy, expectations.stored, revision, today or current_day())
    intake = take_in(records)
    for batch in intake.batches():
        judge.weigh(batch, expectations.required(batch))
        expectations.see(
            batch if revision is None else [r for r in batch if not mismatch(r, revision)]
        )
    flaky = Grouping()
    for subject, cause, passed_later in judge.retries.settle() if judge.retries else ():
        (flaky if passed_later else judge.blockers).add(cause, subject)
    return Verdict(
        counts={outcome: judge.counts[outcome] for outcome in OUTCOMES},
        revision=revision,
        required_passes=judge.required_passes,
        blockers=judge.blockers.largest_first(),
        missing=expectations.missing(),
        shortfalls=expectations.shortfalls(),
        problems=[mask_urls(str(problem)) for problem in intake.problems],
        tolerated=judge.tolerated.largest_first(),
        flaky=flaky.largest_first(),
        optional=judge.optional.largest_first(),
        unneeded=judge.tolerance.unneeded(),
    )


class _Judge:
    """Sorts each record that is no real pass for the right revision into one of the groupings."""

    def __init__(self, policy: Policy, stored: set[str], revision: str | None, today: date) -> None:
        self.revision = revision
        self.tolerance = Tolerance(policy.tolerate, today, stored)
        self.retries = Retries() if policy.flaky else None
        self.counts = Counter[Outcome]()
        self.required_passes = 0
        self.blockers, self.tolerated, self.optional = Grouping(), Grouping(), Grouping()

    def weigh(self, records: list[Record], needed: list[bool]) -> None:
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
                if retries and grouping is self.blockers and retries.hold(record, cause):
                    continue
            elif record.artifact_status != "real":
                cause = "not-real", outcome, record.reason.code, record.artifact_status
            else:
                self.required_passes += required
                if retries:
                    retries.see_pass(record, required=required)
                continue
            if retries:
                retries.see_other(record, blocks=grouping is self.blockers)
            grouping.add(cause, record.subject.id)
