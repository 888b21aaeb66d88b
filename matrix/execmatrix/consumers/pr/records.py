"""A commit's checks as records, without those that a later run has replaced."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from execmatrix.consumers.pr.github.checks import (
    Check,
    CheckRun,
    CheckSuite,
    CommitChecks,
    Requirements,
    StatusContext,
    SuiteOrigin,
)
from execmatrix.contract.classification import (
    INCOMPLETE,
    UNKNOWN_WORD,
    Classification,
    exactly,
    one_of,
)
from execmatrix.contract.io.sequence import NAME_LENGTH, as_sequence
from execmatrix.contract.records import Origin, Record, Subject
from execmatrix.contract.spelling import TIME, none_if_placeholder, parse_time
from execmatrix.contract.vocabulary import BEFORE_LAUNCH
from execmatrix.formats.base.source import StatusRow
from execmatrix.support.digests import digest_of
from execmatrix.support.secrets import mask_urls

FORMAT_NAME = "github-checks"

_SUCCEEDED = exactly("check-passed", assumptions=("green-job-means-pass",))
# A failed test, a broken install and a lost runner all look like this.
_FAILED = one_of("fail", "tool-error", "timeout", "invocation-error")
_NO_VERDICT = one_of(reason="inconclusive")

# A check run or suite has a status until it is COMPLETED, and a conclusion from then on.
_STATUSES = [
    StatusRow(text, INCOMPLETE, "skip")
    for text in ("REQUESTED", "QUEUED", "PENDING", "WAITING", "IN_PROGRESS")
]
_CONCLUSIONS = [
    StatusRow("SUCCESS", _SUCCEEDED, "pass"),
    StatusRow("FAILURE", _FAILED, "fail"),
    StatusRow("SKIPPED", exactly("disabled"), "pass"),
    StatusRow("NEUTRAL", _NO_VERDICT, "pass"),
    # An Actions job that runs past its timeout-minutes ends as CANCELLED too.
    StatusRow("CANCELLED", one_of("invocation-error", "timeout"), "fail"),
    StatusRow("TIMED_OUT", exactly("deadline-exceeded"), "fail"),
    StatusRow("STARTUP_FAILURE", exactly("spawn-failed"), "fail"),
    StatusRow("ACTION_REQUIRED", _NO_VERDICT, "fail"),
    StatusRow("STALE", INCOMPLETE, "skip"),
]
# A commit status has only a state.
_STATES = [
    StatusRow("PENDING", INCOMPLETE, "skip"),
    StatusRow("EXPECTED", INCOMPLETE, "skip"),
    StatusRow("SUCCESS", _SUCCEEDED, "pass"),
    StatusRow("FAILURE", _FAILED, "fail"),
    StatusRow("ERROR", _FAILED, "fail"),
]
_BY_FIELD = {"status": _STATUSES, "conclusion": _CONCLUSIONS, "state": _STATES}
_CLASSIFICATIONS = {
    (field, word.text): word.meaning for field, words in _BY_FIELD.items() for word in words
}

WORDS: Sequence[StatusRow] = list(
    {w.text: w for words in _BY_FIELD.values() for w in words}.values()
)


_FINAL_STATES = ("SUCCESS", "FAILURE", "ERROR")
NO_TROUBLE = {"SUCCESS", "SKIPPED", "NEUTRAL"}
_CONCLUSIONS_WITHOUT_VERDICT = ("CANCELLED", "SKIPPED", "STALE")
# Installed apps leave suites that never get a run; those stay queued or go stale.
_APP_TROUBLE = ("FAILURE", "STARTUP_FAILURE", "ACTION_REQUIRED", "TIMED_OUT", "CANCELLED")


OWN_JOB = " (this job)"

_WORD_LIMITATIONS = {
    "SUCCESS": ("A green job can hide steps that were skipped or allowed to fail.",),
    "SKIPPED": ("A job is also skipped when a job that it needs has failed.",),
}


def classify(field: str, text: str | None) -> Classification:
    return _CLASSIFICATIONS.get((field, text or ""), UNKNOWN_WORD)


def words_table() -> str:
    """The table as Markdown, for the manual."""
    lines = ["| Word | Field | Outcome | Reason | Could be |", "|---|---|---|---|---|"]
    for text, classification, _ in WORDS:
        fields = ", ".join(field for field in _BY_FIELD if (field, text) in _CLASSIFICATIONS)
        outcome, reason = classification.outcome, classification.reason
        could_be = classification.candidates
        among = "any" if could_be == UNKNOWN_WORD.candidates else ", ".join(could_be)
        lines.append(f"| `{text}` | {fields} | {outcome} | {reason} | {among} |")
    return "\n".join(lines)


@dataclass
class CheckRow:
    """A check, or a suite that says something which its checks do not."""

    node: Check | CheckSuite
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


def records_of(rows: Sequence[CheckRow], requirements: Requirements) -> list[Record]:
    subjects = [_subject_id(row, requirements) for row in rows]
    counted = [subject == row.name for row, subject in zip(rows, subjects, strict=True)]
    named = [row.marked_required or row.name in requirements.apps for row in rows]
    # A job that stands for the others as the one required check must not leave none to judge.
    own_names = {row.name for row in rows if row.is_own_job}
    required_names = {row.name for row in rows if row.marked_required} | requirements.apps.keys()
    require_all = not requirements.complete or required_names <= own_names
    # A later run of a workflow, though it has no checks yet, puts the required ones in doubt.
    required_in = defaultdict(set)
    for row, counts, is_named in zip(rows, counted, named, strict=True):
        if counts and is_named and row.lane is not None:
            required_in[row.lane].add(row.run)

    def is_rerun(row: CheckRow) -> bool:
        return isinstance(row.node, CheckSuite) and bool(required_in[row.lane] - {row.run})

    records = [
        _record(row, subject, counts and (require_all or is_named or is_rerun(row)), requirements)
        for row, subject, counts, is_named in zip(rows, subjects, counted, named, strict=True)
    ]
    # Named by its content, so that two equal readings count once and unequal ones never clash.
    name = digest_of(msgspec.json.encode(records)).removeprefix("sha256:")[:NAME_LENGTH]
    return list(as_sequence(records, name))


def rows_of(reports: CommitChecks, own_run: str | None) -> list[CheckRow]:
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
    return checks + [row for row in suites if _adds_information(row, by_suite[row.node.id])]


def _row(node: Check | CheckSuite, commit: str) -> CheckRow:
    if isinstance(node, StatusContext):
        return CheckRow(node, commit, node.context, "state", node.state, node.target_url,
                   marked_required=node.is_required)  # fmt: skip
    field, word = (
        ("conclusion", node.conclusion) if node.status == "COMPLETED" else ("status", node.status)
    )
    if isinstance(node, CheckRun):
        return CheckRow(node, commit, node.name, field, word, node.details_url, node.check_suite,
                   node.is_required)  # fmt: skip
    run, app = node.workflow_run, node.app and node.app.database_id
    of_app = f"check suite of app {app}" if app else "check suite of a private app"
    name = f"workflow {run.workflow.name} ({run.event})" if run else of_app
    return CheckRow(node, commit, name, field, word, suite=node)


def _mark_superseded(rows: Iterable[CheckRow]) -> None:
    rivals = defaultdict(list)
    for row in rows:
        if row.lane is not None:
            rivals[row.lane, row.name].append(row)
    for group in rivals.values():
        if all(row.order is not None for row in group):
            latest = max(group, key=lambda row: row.order or 0)
            for row in group:
                row.superseded = row.run != latest.run


def _mark_left_behind(checks: list[CheckRow]) -> None:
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
        no_verdict = row.word in _CONCLUSIONS_WITHOUT_VERDICT or (
            row.finished and "${{" in row.name
        )
        if no_verdict and row.run_id and not row.marked_required:
            row.superseded |= latest[row.lane] not in runs_of[row.lane, row.name]


def _mark_own_job(jobs: list[CheckRow]) -> None:
    """Actions does not tell a job its check's name, but the only job at work must be this one."""
    at_work = [row for row in jobs if row.word == "IN_PROGRESS"]
    if len(at_work) == 1:
        at_work[0].is_own_job = True


def _adds_information(suite: CheckRow, runs: list[CheckRow]) -> bool:
    """Whether the suite is short of a success in a way that none of its runs shows."""
    if suite.suite is None or suite.suite.workflow_run is None:
        return not runs and suite.word in _APP_TROUBLE
    if not suite.finished:
        return all(run.finished for run in runs)
    # A job that cannot even be set up has no run, and those that need it are only skipped.
    words = {run.word for run in runs}
    return suite.word not in {"SUCCESS", *words} and words <= NO_TROUBLE


def unreported(rows: Sequence[CheckRow], requirements: Requirements) -> list[str]:
    """A subject for each requirement that no row meets."""
    by_name = defaultdict(list)
    for row in rows:
        if not row.superseded:
            by_name[row.name].append(row)
    return [
        f"{name} (not reported{'' if app is None else f' by app {app}'})"
        for name, apps in requirements.apps.items()
        for app in sorted(apps, key=str)
        if not any(_is_from(row, app) for row in by_name[name])
    ]


def reported(records: Sequence[Record], requirements: Requirements) -> list[str]:
    """The required names that have a record, less those that the gate would take for patterns."""
    subjects = {record.subject.id for record in records}
    return [name for name in requirements.apps if name in subjects and "*" not in name]


def held_by_checks(rows: Sequence[CheckRow], requirements: Requirements) -> bool:
    """Whether a required check is missing, or in a state for which GitHub blocks the merge."""
    return bool(unreported(rows, requirements)) or any(
        (row.marked_required or row.name in requirements.apps)
        and row.word not in NO_TROUBLE
        and (row.is_own_job or _subject_id(row, requirements) == row.name)
        for row in rows
    )


def _is_from(row: CheckRow, app: int | None) -> bool:
    if isinstance(row.node, CheckSuite):
        return False
    # A commit status does not name its app, so there GitHub's own mark has to do.
    return app is None or (row.marked_required if row.app is None else row.app == app)


def _subject_id(row: CheckRow, requirements: Requirements) -> str:
    """The row's name, unless it must not count: the gate requires all of an expected subject."""
    if row.superseded:
        return f"{row.name} (superseded)"
    if row.is_own_job:
        return row.name + OWN_JOB
    apps = requirements.apps.get(row.name)
    if apps and not any(_is_from(row, app) for app in apps):
        return f"{row.name} (not from the required app)"
    return row.name


def _record(row: CheckRow, subject: str, required: bool, requirements: Requirements) -> Record:
    classification = classify(row.field, row.word)
    word = "COMPLETED" if row.word is None else row.word
    digest = digest_of(msgspec.json.encode(row.node))
    return classification.record(
        row.node.id,
        Subject(subject or "(unnamed check)", "other", none_if_placeholder(row.commit)),
        f"GitHub says {word}",
        required=required,
        configuration={"url": mask_urls(row.url)} if row.url else {},
        limitations=(*_WORD_LIMITATIONS.get(word, ()), *requirements.limitations),
        origin=Origin(FORMAT_NAME, digest, row.node.id, word),
        **({} if classification.stage in BEFORE_LAUNCH else _times(row)),
    )


def _times(row: CheckRow) -> dict[str, Any]:
    # A run that is still queued may carry a start time all the same.
    if not isinstance(row.node, CheckRun) or not (row.finished or row.word == "IN_PROGRESS"):
        return {}
    start, end = (
        time if time and TIME.fullmatch(time) and parse_time(time).year > 1970 else None
        for time in (row.node.started_at, row.node.completed_at)
    )
    if start and end and parse_time(end) < parse_time(start):
        return {}
    return {"started_at": start, "completed_at": end}
