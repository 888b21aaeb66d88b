"""Certifying one participant in one role."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from execfixtures.case import Case
from execmatrix.harness.cases.exploration import explore as explore_further
from execmatrix.harness.cases.exploration import explored_case, is_explored
from execmatrix.harness.cases.selection import excuse, load_known_failures, select
from execmatrix.harness.judges.case import offered_by
from execmatrix.harness.masking import mask_run
from execmatrix.harness.participants.config import (
    Participant,
    masker_for,
    participant_for,
)
from execmatrix.harness.participants.error import ParticipantError
from execmatrix.harness.reports.folder import clear_reports, withdraw_reports, write_reports
from execmatrix.harness.results import ParticipantRun, Report
from execmatrix.harness.runner import CaseRunner, new_seed, progress
from execmatrix.protocol.messages import Role
from execmatrix.support.config import current_day
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.files import StrPath


def certify(
    role: Role,
    command: Sequence[str],
    *,
    kit: StrPath | None = None,
    out: StrPath | None = None,
    seed: int | None = None,
    cases: Sequence[str] = (),
    rules: Sequence[str] = (),
    shard: tuple[int, int] | None = None,
    known_failures: StrPath | None = None,
    explore: int = 0,
    jobs: int | None = None,
    patience: float | None = None,
    fail_fast: bool = False,
) -> ParticipantRun:
    """Put the role's cases to a command. The reports and any certificate go to `out`.

    A runner needs a `kit`: the name of a shipped one, or a TOML file.
    """
    if out is not None:
        withdraw_reports(out)
    if not command:
        raise ExecmatrixError("name the program to certify")
    if fail_fast and known_failures:
        raise ExecmatrixError("--fail-fast would stop at a known failure; leave one of the two out")
    participant = participant_for(role, command, kit, patience)
    replays_explored = len(cases) == 1 and is_explored(cases[0])
    selected = [] if replays_explored else select(role, cases, rules, shard)
    known = load_known_failures(known_failures, role) if known_failures else []
    if out is not None:
        clear_reports(Path(out), known_failures)
    with progress(len(selected) + explore) as advance:
        runner = CaseRunner(new_seed() if seed is None else seed, advance, fail_fast=fail_fast)
        run = runner.run(participant, selected or [_explored(runner, participant, cases[0])], jobs)
        answers = {result.outcome in ("pass", "fail") for result in run.results if result.applies}
        if explore and answers == {True}:
            explore_further(runner, participant, run, explore)
    excuse(run, known, current_day())
    mask_run(run, masker_for(command))
    run.name = run.hello.implementation.id if run.hello else shlex.join(participant.shown_command)
    if out is not None:
        write_reports(Report(runs=[run]), Path(out), certified=run)
    return run


def _explored(runner: CaseRunner, participant: Participant, case_id: str) -> Case:
    # What the choices in the id mean depends on what the participant offers.
    with runner.session(participant) as session:
        try:
            offered = offered_by(session.start())
        except ParticipantError:
            offered = frozenset()
    case = explored_case(case_id, participant.role, runner.seed, offered)
    assert case
    return case
