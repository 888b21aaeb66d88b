"""The gate: satisfied by real passes for the right revision, and by nothing else."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import TypeAlias

from execmatrix.consumers.gate.base_checks import BaseChecks
from execmatrix.consumers.gate.base_run import excuse_kind, read_base
from execmatrix.consumers.gate.expectations import Expectations, subjects_of
from execmatrix.consumers.gate.jobs import Delivery, as_one_job, name_jobs
from execmatrix.consumers.gate.policy import Policy
from execmatrix.consumers.gate.retries import Retries
from execmatrix.consumers.gate.run_log import Note, Run, RunLog, label_of, scope_of, source_line
from execmatrix.consumers.gate.tolerations import TolerationIndex
from execmatrix.consumers.gate.verdict import (
    DETAIL_WIDTH,
    MAX_PLACES,
    Cause,
    Grouping,
    Place,
    Places,
    Verdict,
)
from execmatrix.consumers.inputs import as_source, mismatch
from execmatrix.contract.classification import EXIT_ZERO_MEANS_PASS
from execmatrix.contract.records import Record
from execmatrix.contract.vocabulary import OUTCOMES, Outcome
from execmatrix.support.config import current_day
from execmatrix.support.secrets import mask_urls
from execmatrix.support.text import shorten

# Gets each batch of records, with the number of the file that it came from.
BatchListener: TypeAlias = Callable[[list[Record], int], None]

_MESSAGE_WIDTH = 1000
_NO_BASE = "it cannot serve as the base. Take the last whole run of the base branch"


def gate(
    records: Iterable[Record],
    *,
    expect: Sequence[str] = (),
    expect_from: Iterable[Record] | None = None,
    revision: str | None = None,
    policy: Policy | None = None,
    today: date | None = None,
    against: Iterable[Record] | None = None,
    job: str | None = None,
    partial: bool = False,
    on_batch: BatchListener | None = None,
) -> Verdict:
    """Judge a run. `expect` holds subject patterns; `expect_from` and `against` are earlier runs.

    Records that are one `job`'s, or otherwise `partial`, are not held to the other jobs' tests.
    """
    policy, today = policy or Policy(), today or current_day()
    earlier = {} if expect_from is None else subjects_of(expect_from)
    expectations = Expectations(policy, expect, earlier)
    known = policy.roster.cases if policy.roster else ()
    base = None if against is None else read_base(against, policy, _NO_BASE, known=known)
    is_compared = bool(base or policy.roster)
    log = RunLog() if is_compared or any(entry.job for entry in policy.tolerate) else None
    sorter = _RecordSorter(policy, expectations, revision, today, log if is_compared else None)
    source = as_source(records)
    deliveries = set[Delivery]()
    for batch in filter(None, source.batches()):
        file = source.file_number(batch)
        if on_batch:
            on_batch(batch, file)
        evidence = batch if revision is None else [r for r in batch if not mismatch(r, revision)]
        if log:
            log.add(evidence, file)
        labelled = [record for record in batch if "job" in record.configuration]
        deliveries.update((file, label) for label in set(map(label_of, labelled)))
        if len(labelled) < len(batch):
            deliveries.add((file, ""))
        sorter.add(batch, expectations.required(batch), file)
        expectations.add(evidence)
    if base:
        base.refuse_among(source.files)
    names = name_jobs(deliveries, [file.path for file in source.files])
    jobs = (as_one_job(names, job, ()) if job else names).of
    held = BaseChecks(policy, base, today)
    if log:
        run = Run(log, source.files, held.known_jobs, job)
        jobs |= run.names.of
        sorter.sort_by_job(jobs, run.copies)
        if is_compared:
            held.compare(run, job, partial=partial or job is not None)
    flaky = sorter.resolve_retries()
    for place, delivery in sorter.places:
        place.job = jobs.get(delivery) or None
    held.rule(sorter.blockers, sorter.tolerated, sorter.optional, flaky.largest_first())
    missing, places = expectations.missing(), Places()
    for name in missing:
        places.add(Place(name, expected=1))
    held.find_missing(places)
    return Verdict(
        counts={outcome: sorter.counts[outcome] for outcome in OUTCOMES},
        revision=revision,
        required_passes=sorter.required_passes,
        exit_code_only=sorter.exit_code_only,
        blockers=sorter.blockers.largest_first(),
        missing=list(dict.fromkeys([*missing, *sorted(held.missing)])),
        shortfalls=expectations.shortfalls(),
        problems=[mask_urls(str(problem)) for problem in source.problems],
        tolerated=sorter.tolerated.largest_first(),
        flaky=flaky.largest_first(),
        optional=sorter.optional.largest_first(),
        unneeded=[*sorter.tolerance.unneeded(), *held.unneeded_excuses()],
        jobs=sorted(set(filter(None, jobs.values()))),
        lost_jobs=held.lost_jobs(),
        missing_places=places,
        accepted_removals=held.accepted,
        unneeded_removals=held.unneeded_removals(),
        moved=held.moves(),
        changes=held.changes,
        notes=held.notes(),
        is_one_jobs_worth=held.is_one_jobs_worth(),
        may_be_in_other_shard=held.may_be_in_other_shard(),
        unaffected=held.unaffected(),
        ran_elsewhere=held.ran_elsewhere(),
        input_jobs={file: name for (file, label), name in jobs.items() if name and not label},
    )


class _RecordSorter:
    """The gate's counts, and its records grouped as blocking, tolerated or optional.

    With a log, the records that a base may excuse are only noted there.
    """

    def __init__(
        self,
        policy: Policy,
        expectations: Expectations,
        revision: str | None,
        today: date,
        log: RunLog | None,
    ) -> None:
        self.revision = revision
        self.tolerance = TolerationIndex(policy.tolerate, today, expectations.stored)
        self.retries = Retries() if policy.flaky else None
        self.counts = Counter[Outcome]()
        self.required_passes = self.exit_code_only = 0
        self.blockers, self.tolerated, self.optional = Grouping(MAX_PLACES), Grouping(), Grouping()
        # A job's name is known only when all files are.
        self.places: list[tuple[Place, Delivery]] = []
        self._waiting_for_job: list[tuple[Record, bool, Delivery]] = []
        self._expectations, self._log = expectations, log

    def add(self, records: list[Record], needed: list[bool], file: int) -> None:
        outcomes = [record.outcome for record in records]
        self.counts.update(outcomes)
        self._sort(zip(records, outcomes, needed, strict=True), file)

    def sort_by_job(self, jobs: dict[Delivery, str], copies: dict[Delivery, Delivery]) -> None:
        """Sort the records that waited. One that several jobs wrote must be covered in each."""
        writers = defaultdict(list)
        for copy, original in copies.items():
            writers[original].append(copy)
        for record, required, own in self._waiting_for_job:
            _, worst = min(
                (self.tolerance.entry_for(record, jobs[each])[1], each)
                for each in (own, *writers[own])
            )
            self._sort([(record, record.outcome, required)], worst[0], jobs[worst])

    def _sort(
        self, rows: Iterable[tuple[Record, Outcome, bool]], file: int, job: str | None = None
    ) -> None:
        """`job` is None while it is not known."""
        revision, retries, tolerable = self.revision, self.retries, self.tolerance.outcomes
        log = self._log
        cause: Cause
        for record, outcome, required in rows:
            grouping = self.blockers if required else self.optional
            if revision is not None and (objection := mismatch(record, revision)):
                cause = objection, outcome, record.reason.code, record.subject.revision
            elif outcome != "pass":
                code, message = record.reason.code, record.reason.message
                cause = "not-a-pass", outcome, code, message and mask_urls(message)[:DETAIL_WIDTH]
                is_held = log is not None and not self._expectations.is_optional(record)
                is_settled = not is_held
                if (required or is_held) and outcome in tolerable:
                    if job is None and self.tolerance.depends_on_job(record):
                        self._waiting_for_job.append((record, required, (file, label_of(record))))
                        continue
                    entry, in_force = self.tolerance.entry_for(record, job or "")
                    is_settled |= entry is not None
                    if in_force:
                        grouping = self.tolerated if required else grouping
                    elif entry:
                        cause = "toleration-expired", outcome, code, str(entry.expires)
                        grouping = self.blockers
                if log:
                    kind = excuse_kind(record, required=required)
                    is_open = kind is not None and not is_settled
                    case, scope = log.case(record), scope_of(record)
                    note = Note(case, kind or "trouble", cause, "case", False, is_open, scope)
                    log.note(record, file, note)
                    if is_open:
                        if retries:
                            retries.add_other(record, blocks=False)
                        continue
                if retries and grouping is self.blockers and retries.may_defer(record):
                    retries.defer(record, cause, self._place(record, file))
                    continue
            elif record.artifact_status != "real":
                cause = "not-real", outcome, record.reason.code, record.artifact_status
                if log and not required and not self._expectations.is_optional(record):
                    log.note(
                        record,
                        file,
                        Note(log.case(record), "optional", cause, "case", is_open=True),
                    )
                    continue
            else:
                self.required_passes += required
                if record.assumptions and record.exit_code == 0 and record.origin is None:
                    self.exit_code_only += EXIT_ZERO_MEANS_PASS in record.assumptions
                if retries:
                    retries.add_pass(record, required=required)
                continue
            if retries:
                retries.add_other(record, blocks=grouping is self.blockers)
            if grouping.takes_place(group := grouping.add(cause, record.subject.id)):
                group.places.append(self._place(record, file))

    def _place(self, record: Record, file: int) -> Place:
        reason = record.reason
        message = reason.message and shorten(mask_urls(reason.message), _MESSAGE_WIDTH)
        place = Place(
            record.subject.id, None, *source_line(record), record.outcome, reason.code, message
        )
        self.places.append((place, (file, label_of(record))))
        return place

    def resolve_retries(self) -> Grouping:
        """Add the failed attempts to the blockers, and return the flaky ones."""
        flaky = Grouping(MAX_PLACES)
        for place, cause, passed_later in self.retries.resolve() if self.retries else ():
            (flaky if passed_later else self.blockers).add_place(cause, place)
        return flaky
