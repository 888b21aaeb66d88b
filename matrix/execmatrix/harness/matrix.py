"""The whole matrix: every participant against its cases, then the chains."""

import shlex
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from threading import Lock

from msgspec.structs import replace

from execfixtures.suite import cases_of
from execmatrix.harness.chains import Station, chain
from execmatrix.harness.examination import offered_by, unjudged
from execmatrix.harness.masking import mask_result, mask_run
from execmatrix.harness.participant import DEFAULT_PATIENCE, Participant, masker_for
from execmatrix.harness.progress import progress
from execmatrix.harness.reports.folder import clear_reports, withdraw_reports, write_reports
from execmatrix.harness.results import Hop, Report, Run
from execmatrix.harness.roster import Entry, load_roster
from execmatrix.harness.runner import Runner, current_suite, new_seed
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.files import StrPath
from execmatrix.support.patterns import matches

_ROWS_AT_ONCE = 3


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
    roster = load_roster(participants)
    entries = _chosen(roster, names)
    folder = Path(participants).parent if participants else None
    members = {entry.name: entry.participant(folder, patience) for entry in entries}
    if out is not None:
        clear_reports(Path(out))
    with progress(sum(len(entry.cases) for entry in entries)) as advance:
        runner = Runner(new_seed() if seed is None else seed, advance)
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
        runs=[_as_examined(run, e, entries) for run, e in zip(runs, entries, strict=True)],
        chains=hops,
        absent=[entry.name for entry in entries if entry.is_absent],
        left_out=[entry.name for entry in roster if entry not in entries],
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


def _chosen(entries: list[Entry], names: Sequence[str]) -> list[Entry]:
    for pattern in names:
        if not any(matches(pattern, entry.name) for entry in entries):
            known = ", ".join(entry.name for entry in entries)
            raise ExecmatrixError(f"no participant is named {pattern}; there are {known}")
    return [entry for entry in entries if any(matches(name, entry.name) for name in names or "*")]


def _row(runner: Runner, entry: Entry, participant: Participant) -> Run:
    if not entry.is_absent:
        return runner.run(participant, entry.cases)
    lacking = f"{entry.command[0]} is not installed"
    results = [unjudged(case, "capability-unavailable", lacking) for case in entry.cases]
    suite = current_suite(entry.role)
    return Run(
        name=entry.name, role=entry.role, seed=runner.seed, suite=suite, whole=True, results=results
    )


def _as_examined(run: Run, entry: Entry, entries: list[Entry]) -> Run:
    """A row offers only what it examined. It is whole if the program's other rows do the rest."""
    if not entry.only or not (hello := run.hello):
        return replace(run, whole=True)
    rows = [row for row in entries if (row.role, row.command) == (entry.role, entry.command)]
    covered, offered = {case.id for row in rows for case in row.cases}, offered_by(hello)
    due = {case.id for case in cases_of(entry.role).values() if case.needs <= offered}
    examined = {need for case in entry.cases for need in case.needs}
    hello = replace(
        hello,
        formats=[name for name in hello.formats if name in examined],
        capabilities=[name for name in hello.capabilities if name in examined],
    )
    return replace(run, hello=hello, whole=due <= covered)


def _chains(runner: Runner, runs: list[Run], members: dict[str, Participant]) -> list[Hop]:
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
                consumers.append(Station(run.name, session, Lock()))
        sources = [run for run in runs if run.role in ("producer", "adapter")]
        chains = runner.side_by_side(
            lambda run: list(chain(run, consumers)), sources, _ROWS_AT_ONCE
        )
        return [hop for hops in chains for hop in hops]
