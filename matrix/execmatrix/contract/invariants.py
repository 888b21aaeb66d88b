"""The rules that types alone cannot hold.

Each takes many records, so that a value which they share is checked once.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, filterfalse, product
from operator import attrgetter, ge

from execmatrix.contract.records import Record, Unresolved
from execmatrix.contract.rules import records as rules
from execmatrix.contract.spelling import (
    DIGEST,
    PLACEHOLDER,
    SIGNAL,
    TIME,
    all_digests,
    is_before,
    plain_times,
)
from execmatrix.contract.violation import FieldFault, shown
from execmatrix.contract.vocabulary import BEFORE_LAUNCH, OUTCOME_TABLE

PROCESS_FACTS = {
    "startedAt": "started_at",
    "completedAt": "completed_at",
    "durationMs": "duration_ms",
    "exitCode": "exit_code",
    "signal": "signal",
    "outputDigest": "output_digest",
}
_ALLOWED = {
    combination
    for row in OUTCOME_TABLE
    for combination in product([row.outcome], row.reasons, row.ran, row.stages)
}


def broken_invariants(records: Sequence[Record]) -> Iterator[FieldFault]:
    for invariant in (_outcome_row, _process_facts, _times, _digests, _placeholders, _candidates):
        yield from invariant(records)


def _outcome_row(records: Sequence[Record]) -> Iterator[FieldFault]:
    for combination in {(r.outcome, r.reason.code, r.ran, r.stage) for r in records}:
        if combination not in _ALLOWED:
            yield from _mismatches(*combination)


def _mismatches(
    outcome: str, code: str, ran: bool | None, stage: str | None
) -> Iterator[FieldFault]:
    rows = [row for row in OUTCOME_TABLE if row.outcome == outcome]
    if with_reason := [row for row in rows if code in row.reasons]:
        rows, holder = with_reason, f"{outcome} / {code}"
    else:
        holder = outcome
        found = f"is {shown(code)}, which is no reason for {outcome}"
        yield FieldFault("reason.code", found, rules.REASON_FITS_OUTCOME)
    stages = [allowed for row in rows for allowed in row.stages]
    if stage not in stages:
        found = f"is {shown(stage)}, but {holder} has {_either(stages)}"
        yield FieldFault("stage", found, rules.STAGE_FITS_OUTCOME)
    rows = [row for row in rows if stage in row.stages] or rows
    if ran not in (rans := [allowed for row in rows for allowed in row.ran]):
        found = f"is {shown(ran)}, but {holder} has {_either(rans)} here"
        yield FieldFault("ran", found, rules.RAN_FITS_OUTCOME)


def _either(values: Iterable[object]) -> str:
    return " or ".join(dict.fromkeys(map(shown, values)))


def _process_facts(records: Sequence[Record]) -> Iterator[FieldFault]:
    for record in [r for r in records if r.stage in BEFORE_LAUNCH]:
        for field, attribute in PROCESS_FACTS.items():
            if (value := getattr(record, attribute)) is not None:
                found = f"is {shown(value)}, but no process was started"
                yield FieldFault(field, found, rules.NO_PROCESS_NO_FACTS)
    for signal, exit_code in {(r.signal, r.exit_code) for r in records if r.signal is not None}:
        if exit_code is not None:
            found = f"is {exit_code}, but the process ended by the signal {shown(signal)}"
            yield FieldFault("exitCode", found, rules.EXIT_OR_SIGNAL)
        if not SIGNAL.fullmatch(signal):
            yield FieldFault(
                "signal", f"is {shown(signal)}, not a name like SIGKILL", rules.FIELD_TYPE
            )


def _times(records: Sequence[Record]) -> Iterator[FieldFault]:
    records = [r for r in records if r.started_at is not None or r.completed_at is not None]
    # One that has a single time gets it twice, which is in order.
    starts = [r.completed_at or "" if r.started_at is None else r.started_at for r in records]
    ends = [r.started_at or "" if r.completed_at is None else r.completed_at for r in records]
    if (first := plain_times(starts)) and (last := plain_times(ends)):
        records = list(compress(records, map(ge, first, last)))
    elif misspelled := list(_misspelled_times(records)):
        yield from misspelled
        return
    for record in records:
        start, end = record.started_at, record.completed_at
        if start and end and start != end and is_before(end, start):
            found = f"is {shown(end)}, which is before startedAt {shown(start)}"
            yield FieldFault("completedAt", found, rules.TIME_ORDER)


def _misspelled_times(records: Sequence[Record]) -> Iterator[FieldFault]:
    for field in ("startedAt", "completedAt"):
        for time in map(attrgetter(PROCESS_FACTS[field]), records):
            if time is not None and not TIME.fullmatch(time):
                found = f"is {shown(time)}, not an RFC 3339 time"
                yield FieldFault(field, found, rules.RFC3339_TIME)


def _digests(records: Sequence[Record]) -> Iterator[FieldFault]:
    columns = {
        "inputDigests": {digest for r in records for digest in r.input_digests.values()},
        "outputDigest": {r.output_digest for r in records if r.output_digest is not None},
        "origin.digest": {r.origin.digest for r in records if r.origin is not None},
    }
    for field, digests in columns.items():
        for digest in () if all_digests(digests) else filterfalse(DIGEST.fullmatch, digests):
            yield FieldFault(
                field, f"holds {shown(digest)}, which is no digest", rules.SHA256_DIGEST
            )


def _placeholders(records: Sequence[Record]) -> Iterator[FieldFault]:
    columns = {
        "producer.version": {r.producer.version for r in records},
        "subject.revision": {r.subject.revision for r in records},
        "tool.id": {r.tool.id for r in records},
        "tool.version": {r.tool.version for r in records},
        "tool.source": {r.tool.source for r in records},
    }
    for field, values in columns.items():
        for value in values:
            if value is not None and PLACEHOLDER.fullmatch(value):
                yield FieldFault(field, f"is the placeholder {shown(value)}", rules.NO_PLACEHOLDER)


def _candidates(records: Sequence[Record]) -> Iterator[FieldFault]:
    for candidates in {r.candidates for r in records if type(r) is Unresolved}:
        if len(candidates) < 2 or list(candidates) != sorted(set(candidates)):
            found = f"is {shown(candidates)}, not two or more different outcomes in sorted order"
            yield FieldFault("candidates", found, rules.CANDIDATES_OPEN)
