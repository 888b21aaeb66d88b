"""The rows that stand for a commit's checks, and which of them a later run has replaced."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from execmatrix.consumers.pr.reports import (
    Check,
    CheckRun,
    Reports,
    StatusContext,
    Suite,
    SuiteOrigin,
)

_FINAL_STATES = ("SUCCESS", "FAILURE", "ERROR")
NO_TROUBLE = {"SUCCESS", "SKIPPED", "NEUTRAL"}
_NO_VERDICT = ("CANCELLED", "SKIPPED", "STALE")
# Installed apps leave suites that never get a run; those stay queued or go stale.
_APP_TROUBLE = ("FAILURE", "STARTUP_FAILURE", "ACTION_REQUIRED", "TIMED_OUT", "CANCELLED")


@dataclass
class Row:
    """A check, or a suite that says something which its checks do not."""

    node: Check | Suite
    commit: str
    name: str
    # GitHub's word, and the field that held it.
    field: str
    word: str | None
    url: str | None = None
    suite: SuiteOrigin | None = None
    marked_required: bool = False
    superseded: bool = False
    # The Actions job that runs this program.
    is_own_job: bool = False

    @property
    def finished(self) -> bool:
        return self.word in _FINAL_STATES if self.field == "state" else self.field == "conclusion"

    @property
    def app(self) -> int | None:
        return self.suite.app.database_id if self.suite and self.suite.app else None

    @property
    def lane(self) -> Hashable:
        """Equal for rows from one app, workflow and event; None for a commit status."""
        run = self.suite.workflow_run if self.suite else None
        if run is not None:
            return self.commit, self.app, run.workflow, run.event
        # A private app has no id to show, but one suite is never of two apps.
        return self.suite and (self.commit, self.app or self.suite.id)

    @property
    def run_id(self) -> int | None:
        """The id of its workflow run. A later run has a higher one."""
        run = self.suite.workflow_run if self.suite else None
        return run.database_id if run else None

    @property
    def run(self) -> Hashable:
        """Equal for rows of one workflow run."""
        if self.suite and self.suite.workflow_run:
            return self.suite.workflow_run.database_id or self.suite.id
        return self.node.id

    @property
    def order(self) -> int | None:
        return self.node.database_id if isinstance(self.node, CheckRun) else self.run_id


def rows_of(reports: Reports, own_run: str | None) -> list[Row]:
    """`own_run` is the id of the workflow run that this program is part of."""
    checks = [_row(check, reports.commit) for check in reports.checks]
    suites = [_row(suite, reports.commit) for suite in reports.suites]
    _mark_superseded(checks)
    _mark_left_behind(checks)
    _mark_superseded(suites)
    _mark_own_job([row for row in checks if row.run_id and str(row.run_id) == own_run])
    by_suite = defaultdict(list)
    for row in checks:
        by_suite[row.suite and row.suite.id].append(row)
    return checks + [row for row in suites if _adds_news(row, by_suite[row.node.id])]


def _row(node: Check | Suite, commit: str) -> Row:
    if isinstance(node, StatusContext):
        return Row(node, commit, node.context, "state", node.state, node.target_url,
                   marked_required=node.is_required)  # fmt: skip
    field, word = (
        ("conclusion", node.conclusion) if node.status == "COMPLETED" else ("status", node.status)
    )
    if isinstance(node, CheckRun):
        return Row(node, commit, node.name, field, word, node.details_url, node.check_suite,
                   node.is_required)  # fmt: skip
    run, app = node.workflow_run, node.app and node.app.database_id
    of_app = f"check suite of app {app}" if app else "check suite of a private app"
    name = f"workflow {run.workflow.name} ({run.event})" if run else of_app
    return Row(node, commit, name, field, word, suite=node)


def _mark_superseded(rows: Iterable[Row]) -> None:
    rivals = defaultdict(list)
    for row in rows:
        if row.lane is not None:
            rivals[row.lane, row.name].append(row)
    for group in rivals.values():
        if all(row.order is not None for row in group):
            latest = max(group, key=lambda row: row.order or 0)
            for row in group:
                row.superseded = row.run != latest.run


def _mark_left_behind(checks: list[Row]) -> None:
    """Supersede an earlier run's jobs that gave no verdict, and have no namesake in a later run.

    A job that ends before its matrix is expanded is named `test` or `test (${{ matrix.os }})`.
    """
    latest: dict[Hashable, int] = defaultdict(int)
    for row in checks:
        latest[row.lane] = max(latest[row.lane], row.run_id or 0)
    runs_of = defaultdict(set)
    for row in checks:
        runs_of[row.lane, row.name].add(row.run_id)
    for row in checks:
        no_verdict = row.word in _NO_VERDICT or (row.finished and "${{" in row.name)
        if no_verdict and row.run_id and not row.marked_required:
            row.superseded |= latest[row.lane] not in runs_of[row.lane, row.name]


def _mark_own_job(jobs: list[Row]) -> None:
    """Actions does not tell a job its check's name, but the only job at work must be this one."""
    at_work = [row for row in jobs if row.word == "IN_PROGRESS"]
    if len(at_work) == 1:
        at_work[0].is_own_job = True


def _adds_news(suite: Row, runs: list[Row]) -> bool:
    """Whether the suite is short of a success in a way that none of its runs shows."""
    if suite.suite is None or suite.suite.workflow_run is None:
        return not runs and suite.word in _APP_TROUBLE
    if not suite.finished:
        return all(run.finished for run in runs)
    # A job that cannot even be set up has no run, and those that need it are only skipped.
    words = {run.word for run in runs}
    return suite.word not in {"SUCCESS", *words} and words <= NO_TROUBLE
