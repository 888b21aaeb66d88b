"""Real records through one consumer after another, judged at every hop."""

from collections.abc import Iterator, Sequence
from threading import Lock
from typing import NamedTuple

from execfixtures.case import Case
from execfixtures.consumer import scenario_for
from execmatrix.harness.answers import invalid_records, read_answer
from execmatrix.harness.examination import examine, offered_by
from execmatrix.harness.results import CaseResult, Hop, Run
from execmatrix.harness.session import Session
from execmatrix.protocol.messages import Json, RecordsAnswer

_SUBJECTS_NAMED = 10


class Station(NamedTuple):
    """A consumer that all chains pass through, one at a time."""

    name: str
    session: Session
    turn: Lock


def chain(source: Run, consumers: Sequence[Station]) -> Iterator[Hop]:
    """Each hop is held against what it was given, so only the guilty one is named."""
    sample = list(
        {_sort_of(r): r for result in source.results for r in _passed_on(result)}.values()
    )
    passes = [r for r in sample if r.get("status") == "pass" and r["artifactStatus"] == "real"]
    for batch, records in (("all", sample), ("passes", passes)):
        for name, session, turn in consumers if records else ():
            assert session.hello
            case = _case(f"chain/{source.name}/{batch}", records, offered_by(session.hello))
            with turn:
                result = examine(case, 0, session)
            yield Hop(source=source.name, consumer=name, result=result)
            records = _passed_on(result) or records


def _sort_of(record: Json) -> tuple[object, ...]:
    """A chain takes one record of each sort that its source wrote."""
    observed = (value is None for value in record.values())
    return record["reason"]["code"], record["required"], record["artifactStatus"], *observed


def _passed_on(result: CaseResult) -> list[Json]:
    if result.outcome not in ("pass", "fail") or result.transcript is None:
        return []
    exchange = result.transcript.exchanges[-1]
    return [] if any(invalid_records(exchange)) else read_answer(exchange, RecordsAnswer).records


def _case(case_id: str, records: list[Json], offered: frozenset[str]) -> Case:
    subjects = list(dict.fromkeys(record["subject"]["id"] for record in records))
    named = subjects[:: len(subjects) // _SUBJECTS_NAMED + 1]
    assumptions = sorted({assumption for record in records for assumption in record["assumptions"]})
    claims = [
        {"id": f"claim-{number}", "evidence": [subject], "assumptions": assumptions, "waiver": None}
        for number, subject in enumerate(named)
        if "claims" in offered
    ]
    description = "The records of a real producer or adapter, as the hop before passed them on."
    scenario = scenario_for(records, expected=named, claims=claims)
    return Case(case_id, "consumer", "no-conversion", description, lambda _: scenario)
