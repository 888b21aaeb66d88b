"""The whole matrix: every participant against its cases, then the chains."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from msgspec.structs import replace

from execfixtures.case import Case
from execfixtures.consumer import scenario_for
from execfixtures.suite import cases_of
from execmatrix.harness.judges.case import offered_by, run_case, unjudged
from execmatrix.harness.masking import mask_result, mask_run
from execmatrix.harness.participants.config import (
    DEFAULT_PATIENCE,
    Participant,
    ParticipantConfig,
    load_participants,
    masker_for,
)
from execmatrix.harness.participants.error import invalid_records, read_answer
from execmatrix.harness.participants.session import Session
from execmatrix.harness.planting import plant_conversions
from execmatrix.harness.reports.folder import clear_reports, withdraw_reports, write_reports
from execmatrix.harness.results import CaseResult, Hop, ParticipantRun, Report
from execmatrix.harness.runner import CaseRunner, current_suite, new_seed, progress
from execmatrix.protocol.messages import Json, RecordsAnswer
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.files import StrPath
from execmatrix.support.patterns import matches

_SUBJECTS_NAMED = 10

_ROWS_AT_ONCE = 3


class ChainStage(NamedTuple):
    """A consumer that all chains pass through, one at a time."""

    name: str
    session: Session
    turn: Lock


def chain(source: ParticipantRun, consumers: Sequence[ChainStage]) -> Iterator[Hop]:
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
                result = run_case(case, 0, session)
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


def conformance(
    participants: StrPath | None = None,
    *,
    names: Sequence[str] = (),
    out: StrPath | None = None,
    seed: int | None = None,
    patience: float = DEFAULT_PATIENCE,
) -> Report:
    """Run the participants of a file, or else our own. `names` are patterns that choose rows."""
    if out is not None:
        withdraw_reports(out)
    configured = load_participants(participants)
    entries = _chosen(configured, names)
    folder = Path(participants).parent if participants else None
    members = {entry.name: entry.participant(folder, patience) for entry in entries}
    if out is not None:
        clear_reports(Path(out))
    with progress(sum(len(entry.cases) for entry in entries)) as advance:
        runner = CaseRunner(new_seed() if seed is None else seed, advance)
        with runner.sharing_processes():
            runs = runner.side_by_side(
                lambda e: _row(runner, e, members[e.name]), entries, _ROWS_AT_ONCE
            )
            hops = _chains(runner, runs, members)
    for hop in hops:
        file = ["--participants", str(participants)] if participants else []
        command = ["execmatrix", "conformance", *file, "--seed", str(runner.seed)]
        hop.result.replay = shlex.join([*command, "--only", hop.source, "--only", hop.consumer])
    report = Report(
        runs=[_as_tested(run, e, entries) for run, e in zip(runs, entries, strict=True)],
        chains=hops,
        absent=[entry.name for entry in entries if entry.is_absent],
        left_out=[entry.name for entry in configured if entry not in entries],
        planted=plant_conversions(runs, runner.seed),
    )
    for _, result in report.named_results:
        if not result.is_trouble:
            result.transcript = None
    masker = masker_for(*(entry.command for entry in entries))
    for run in report.runs:
        mask_run(run, masker)
    for hop in hops:
        mask_result(hop.result, masker)
    if out is not None:
        write_reports(report, Path(out))
    return report


def _chosen(entries: list[ParticipantConfig], names: Sequence[str]) -> list[ParticipantConfig]:
    for pattern in names:
        if not any(matches(pattern, entry.name) for entry in entries):
            known = ", ".join(entry.name for entry in entries)
            raise ExecmatrixError(f"no participant is named {pattern}; there are {known}")
    return [entry for entry in entries if any(matches(name, entry.name) for name in names or "*")]


def _row(runner: CaseRunner, entry: ParticipantConfig, participant: Participant) -> ParticipantRun:
    if not entry.is_absent:
        return runner.run(participant, entry.cases)
    lacking = f"{entry.command[0]} is not installed"
    results = [unjudged(case, "capability-unavailable", lacking) for case in entry.cases]
    suite = current_suite(entry.role)
    return ParticipantRun(
        name=entry.name, role=entry.role, seed=runner.seed, suite=suite, whole=True, results=results
    )


def _as_tested(
    run: ParticipantRun, entry: ParticipantConfig, entries: list[ParticipantConfig]
) -> ParticipantRun:
    """A row offers only what it tested. It is whole if the program's other rows do the rest."""
    if not entry.only or not (hello := run.hello):
        return replace(run, whole=True)
    rows = [row for row in entries if (row.role, row.command) == (entry.role, entry.command)]
    covered, offered = {case.id for row in rows for case in row.cases}, offered_by(hello)
    due = {case.id for case in cases_of(entry.role).values() if case.needs <= offered}
    tested = {need for case in entry.cases for need in case.needs}
    hello = replace(
        hello,
        formats=[name for name in hello.formats if name in tested],
        capabilities=[name for name in hello.capabilities if name in tested],
    )
    return replace(run, hello=hello, whole=due <= covered)


def _chains(
    runner: CaseRunner, runs: list[ParticipantRun], members: dict[str, Participant]
) -> list[Hop]:
    with ExitStack() as stack:
        consumers = []
        for run in runs:
            # One that broke down has a red row already, and would only be waited for again.
            if (
                run.role == "consumer"
                and run.hello
                and set(run.counts) <= {"pass", "fail", "unsupported"}
            ):
                session = stack.enter_context(runner.session(members[run.name]))
                session.hello = run.hello
                consumers.append(ChainStage(run.name, session, Lock()))
        sources = [run for run in runs if run.role in ("producer", "adapter")]
        chains = runner.side_by_side(
            lambda run: list(chain(run, consumers)), sources, _ROWS_AT_ONCE
        )
        return [hop for hops in chains for hop in hops]
