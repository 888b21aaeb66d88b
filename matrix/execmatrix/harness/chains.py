"""The chains: each producer's and adapter's records, through all consumers in turn."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from execfixtures.case import Case
from execfixtures.consumer import scenario_for
from execmatrix.harness.judges.case import offered_by, run_case
from execmatrix.harness.participants.config import Participant
from execmatrix.harness.participants.error import invalid_records, read_answer
from execmatrix.harness.results import CaseResult, Hop, ParticipantRun
from execmatrix.harness.rows.row import Row
from execmatrix.harness.rows.run import run_hop
from execmatrix.harness.runner import CaseRunner
from execmatrix.protocol.messages import Json, RecordsAnswer

_SUBJECTS_NAMED = 10


class ChainStage(NamedTuple):
    """A consumer that all chains pass through: a participant, or a row in its worker."""

    run: ParticipantRun
    participant: Participant
    row: Row | None = None


def chain(
    runner: CaseRunner, source: ParticipantRun, stages: Sequence[ChainStage]
) -> Iterator[Hop]:
    """Each hop is held against what it was given, so only the guilty one is named."""
    sample = list(
        {_sort_of(r): r for result in source.results for r in _passed_on(result)}.values()
    )
    passes = [r for r in sample if r.get("status") == "pass" and r["artifactStatus"] == "real"]
    for batch, records in (("all", sample), ("passes", passes)):
        for run, participant, row in stages if records else ():
            if runner.has_stopped:
                return
            has_claims = bool(row or (run.hello and "claims" in offered_by(run.hello)))
            case = _case(f"chain/{source.name}/{batch}", records, has_claims)
            with runner.session(participant) as session:
                result = run_hop(row, case, session) if row else run_case(case, 0, session)
            runner.note(run.name, result, is_counted=False)
            yield Hop(source=source.name, consumer=run.name, result=result)
            records = _passed_on(result) or records


def _sort_of(record: Json) -> tuple[object, ...]:
    """A chain takes one record of each sort that its source wrote."""
    observed = (value is None for value in record.values())
    return record["reason"]["code"], record["required"], record["artifactStatus"], *observed


def answered_records(result: CaseResult) -> list[Json]:
    """The records of a case's last answer, valid or not."""
    if result.outcome not in ("pass", "fail") or result.transcript is None:
        return []
    return read_answer(result.transcript.exchanges[-1], RecordsAnswer).records


def _passed_on(result: CaseResult) -> list[Json]:
    records = answered_records(result)
    if records and result.outcome == "fail" and result.transcript:
        return [] if any(invalid_records(result.transcript.exchanges[-1])) else records
    return records


def _case(case_id: str, records: list[Json], has_claims: bool) -> Case:
    subjects = list(dict.fromkeys(record["subject"]["id"] for record in records))
    named = subjects[:: len(subjects) // _SUBJECTS_NAMED + 1]
    assumptions = sorted({assumption for record in records for assumption in record["assumptions"]})
    claims = [
        {"id": f"claim-{number}", "evidence": [subject], "assumptions": assumptions, "waiver": None}
        for number, subject in enumerate(named)
        if has_claims
    ]
    description = "The records of a real producer or adapter, as the hop before passed them on."
    scenario = scenario_for(records, expected=named, claims=claims)
    return Case(case_id, "consumer", "no-conversion", description, lambda _: scenario)
