"""The whole matrix: every row against its cases, then the chains."""

import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

from msgspec.structs import replace

from execfixtures.suite import cases_of
from execmatrix.harness.chains import ChainStage, answered_records, chain
from execmatrix.harness.judges.case import offered_by, unjudged
from execmatrix.harness.masking import mask_result, mask_run
from execmatrix.harness.participants.config import (
    DEFAULT_PATIENCE,
    Participant,
    ParticipantConfig,
    load_participants,
    masker_for,
)
from execmatrix.harness.planting import plant_conversions
from execmatrix.harness.reports.folder import clear_reports, withdraw_reports, write_reports
from execmatrix.harness.results import CaseResult, Hop, ParticipantRun, Report
from execmatrix.harness.rows.catalog import command_rows
from execmatrix.harness.rows.row import Row, RowCase
from execmatrix.harness.rows.run import result_of, row_worker, run_row
from execmatrix.harness.rows.schemas import SchemaCheck
from execmatrix.harness.runner import CaseRunner, current_suite, new_seed, progress
from execmatrix.protocol.messages import Json
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.files import StrPath
from execmatrix.support.patterns import matches

_ROWS_AT_ONCE = 3
# It gets a case for each row that records have crossed.
SCHEMAS = Row("schemas", "validator", ())

Entry: TypeAlias = ParticipantConfig | Row


def matrix_entries(participants: StrPath | None) -> list[Entry]:
    file = load_participants(participants)
    if not file.own_rows:
        return list(file.participant)
    entries: list[Entry] = [*file.participant, *command_rows().values()]
    entries.sort(
        key=lambda entry: ("producer", "adapter", "consumer", entry.role).index(entry.role)
    )
    return [*entries, SCHEMAS]


def conformance(
    participants: StrPath | None = None,
    *,
    names: Sequence[str] = (),
    out: StrPath | None = None,
    seed: int | None = None,
    patience: float = DEFAULT_PATIENCE,
    fail_fast: bool = False,
    on_failure: Callable[[str], object] = lambda _: None,
) -> Report:
    """Run the participants of a file, or else our own rows.

    `names` are patterns that choose rows, and their order. `on_failure` hears of each row's first.
    """
    if out is not None:
        withdraw_reports(out)
    configured = matrix_entries(participants)
    entries = _chosen(configured, names)
    if out is not None:
        clear_reports(Path(out))
    speakers = [entry for entry in entries if isinstance(entry, ParticipantConfig)]
    masker = masker_for(*(entry.command for entry in speakers))
    failed: set[str] = set()

    def announce(row: str, result: CaseResult) -> None:
        if row not in failed:
            failed.add(row)
            on_failure(masker.mask(f"{row}: {result.outcome} in {result.id}: {result.message}"))

    with progress(sum(len(entry.cases) for entry in entries)) as advance:
        seed = new_seed() if seed is None else seed
        runner = CaseRunner(seed, advance, on_trouble=announce, fail_fast=fail_fast)
        with runner.sharing_processes():
            matrix = Matrix(runner, entries, participants, patience)
            runs = matrix.run_rows()
            ordered = [runs[entry.name] for entry in configured if entry.name in runs]
            hops = matrix.run_chains(ordered)
    report = Report(
        runs=ordered,
        chains=hops,
        absent=[entry.name for entry in entries if entry.name in runs and _is_absent(entry)],
        left_out=[entry.name for entry in configured if entry.name not in runs],
        planted=plant_conversions(ordered, seed),
    )
    for _, result in report.named_results:
        if not result.is_trouble:
            result.transcript = None
    for run in report.runs:
        mask_run(run, masker)
    for hop in hops:
        mask_result(hop.result, masker)
    if out is not None:
        write_reports(report, Path(out))
    return report


def _chosen(entries: list[Entry], names: Sequence[str]) -> list[Entry]:
    for pattern in names:
        if not any(matches(pattern, entry.name) for entry in entries):
            known = ", ".join(entry.name for entry in entries)
            raise ExecmatrixError(f"no participant is named {pattern}; there are {known}")
    # Rows with few cases go first, so that most faults show early.
    by_size = sorted(entries, key=lambda entry: len(entry.cases))
    chosen = {e.name: e for name in names or "*" for e in by_size if matches(name, e.name)}
    if list(chosen.values()) == [SCHEMAS]:
        raise ExecmatrixError("schemas checks the records of other rows; choose one of those too")
    return list(chosen.values())


def _is_absent(entry: Entry) -> bool:
    if isinstance(entry, ParticipantConfig):
        return entry.is_absent
    return bool(entry.cases) and all(case.lacking for case in entry.cases)


class Matrix:
    """One run of the chosen rows."""

    def __init__(
        self, runner: CaseRunner, entries: list[Entry], file: StrPath | None, patience: float
    ) -> None:
        self._runner, self._file, self._patience = runner, file, patience
        self._entries = {entry.name: entry for entry in entries}
        self._schemas = SchemaCheck() if SCHEMAS in entries else None
        self._schema_results: list[CaseResult] = []

    def run_rows(self) -> dict[str, ParticipantRun]:
        """By name, without those that a stop kept from starting."""
        entries = [entry for entry in self._entries.values() if entry is not SCHEMAS]
        runs = self._runner.side_by_side(self._run, entries, _ROWS_AT_ONCE)
        if self._schema_results:
            runs.append(self._run_of(SCHEMAS, sorted(self._schema_results, key=lambda r: r.id)))
        return {
            run.name: run for run in runs if run and (run.results or not self._runner.has_stopped)
        }

    def run_chains(self, runs: list[ParticipantRun]) -> list[Hop]:
        stages = []
        for run in runs:
            entry = self._entries[run.name]
            # One that broke down has a red row already, and would only be waited for again.
            if run.role != "consumer" or not set(run.counts) <= {"pass", "fail", "unsupported"}:
                continue
            if isinstance(entry, Row) and entry.hop:
                stages.append(ChainStage(run, self._participant(entry), entry))
            elif run.hello:
                stages.append(ChainStage(run, self._participant(entry)))
        sources = [run for run in runs if run.role in ("producer", "adapter")]
        chains = self._runner.side_by_side(
            lambda run: list(chain(self._runner, run, stages)), sources, _ROWS_AT_ONCE
        )
        hops = [hop for hops in chains for hop in hops]
        for hop in hops:
            hop.result.replay = self._replay(hop.source, hop.consumer)
        return hops

    def _participant(self, entry: Entry) -> Participant:
        if isinstance(entry, Row):
            return row_worker(self._patience)
        return entry.participant(Path(self._file).parent if self._file else None, self._patience)

    def _run(self, entry: Entry) -> ParticipantRun | None:
        if self._runner.has_stopped:
            return None
        if isinstance(entry, Row):
            results, records = run_row(self._runner, entry, self._participant(entry))
            for result in results:
                result.replay = self._replay(entry.name) if result.is_trouble else None
            run = self._run_of(entry, results)
        elif entry.is_absent:
            lacking = f"{entry.command[0]} is not installed"
            return self._run_of(
                entry, [unjudged(case, "capability-unavailable", lacking) for case in entry.cases]
            )
        else:
            run = self._as_tested(self._runner.run(self._participant(entry), entry.cases), entry)
            has_records = self._schemas and entry.role in ("producer", "adapter", "consumer")
            records = [r for each in run.results if has_records for r in answered_records(each)]
        self._check_schemas(entry.name, records)
        return replace(run, whole=run.whole and len(run.results) == len(entry.cases))

    def _run_of(self, entry: Entry, results: list[CaseResult]) -> ParticipantRun:
        return ParticipantRun(
            name=entry.name,
            role=entry.role,
            seed=self._runner.seed,
            suite=current_suite(entry.role),
            whole=True,
            results=results,
        )

    def _check_schemas(self, row: str, records: list[Json]) -> None:
        if self._schemas and records and not self._runner.has_stopped:
            description = f"The published schemas accept the {len(records):,} records of {row}."
            case = RowCase(f"schemas/{row}", "field-type", description, lambda _: ())
            result = result_of(case, self._schemas.findings(records))
            result.replay = self._replay(row, SCHEMAS.name) if result.is_trouble else None
            self._schema_results.append(result)
            self._runner.note(SCHEMAS.name, result, is_counted=False)

    def _replay(self, *rows: str) -> str:
        file = ["--participants", str(self._file)] if self._file else []
        chosen = [word for row in rows for word in ("--only", row)]
        seed = ["--seed", str(self._runner.seed)]
        return shlex.join(["execmatrix", "conformance", *file, *seed, *chosen])

    def _as_tested(self, run: ParticipantRun, entry: ParticipantConfig) -> ParticipantRun:
        """A row offers only what it tested. It is whole if the program's other rows do the rest."""
        if not entry.only or not (hello := run.hello):
            return replace(run, whole=True)
        rows = [
            row
            for row in self._entries.values()
            if isinstance(row, ParticipantConfig)
            and (row.role, row.command) == (entry.role, entry.command)
        ]
        covered, offered = {case.id for row in rows for case in row.cases}, offered_by(hello)
        due = {case.id for case in cases_of(entry.role).values() if case.needs <= offered}
        tested = {need for case in entry.cases for need in case.needs}
        hello = replace(
            hello,
            formats=[name for name in hello.formats if name in tested],
            capabilities=[name for name in hello.capabilities if name in tested],
        )
        return replace(run, hello=hello, whole=due <= covered)
