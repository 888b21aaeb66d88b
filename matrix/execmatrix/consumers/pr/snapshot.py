"""One consistent reading of a pull request's checks, threads and merge state."""

import os
from dataclasses import dataclass, field

from execmatrix.consumers.pr.address import PullRequest, about_pull_request, ask
from execmatrix.consumers.pr.client import Client, GitHubError, need, pick
from execmatrix.consumers.pr.merging import Merging, read_merging
from execmatrix.consumers.pr.recording import held_by_checks, records_of, reported, unreported
from execmatrix.consumers.pr.reports import read_reports
from execmatrix.consumers.pr.requirements import read_requirements
from execmatrix.consumers.pr.rows import rows_of
from execmatrix.consumers.pr.threads import Thread, read_threads
from execmatrix.contract.records import Record

_ATTEMPTS = 3
_COMMITS = about_pull_request(
    "Commits", "headRefOid potentialMergeCommit { oid statusCheckRollup { __typename } }"
)


@dataclass(frozen=True)
class Snapshot:
    """`merge_commit` is GitHub's test merge, named only if it has checks, which then count too.

    `waiting_for` names the checks that have not finished, and the required ones not yet reported.
    `obstacles` says what else stops the merge, or might, and `merge_state` is GitHub's own word.
    """

    pull_request: str
    head: str
    merge_commit: str | None
    records: list[Record]
    expected: list[str]
    waiting_for: list[str]
    threads: list[Thread]
    resolved_threads: list[str]
    limitations: list[str]
    merge_state: str | None = None
    obstacles: list[str] = field(default_factory=list)


def read_snapshot(client: Client, pull: PullRequest, *, with_merging: bool = False) -> Snapshot:
    """Pages are read at different moments, so they count only if the head stood still."""
    commits = _read_commits(client, pull)
    for _ in range(_ATTEMPTS):
        snapshot = _read_at(client, pull, *commits, with_merging)
        before, commits = commits, _read_commits(client, pull)
        if commits == before:
            return snapshot
    raise GitHubError(f"the head of {pull} kept moving while it was read; try again")


def _read_commits(client: Client, pull: PullRequest) -> tuple[str, str | None]:
    answer = ask(client, pull, _COMMITS)
    has_checks = pick(answer, "potentialMergeCommit.statusCheckRollup", dict) is not None
    merge = need(answer, "potentialMergeCommit.oid", str) if has_checks else None
    return need(answer, "headRefOid", str), merge


def _read_at(
    client: Client, pull: PullRequest, head: str, merge: str | None, with_merging: bool
) -> Snapshot:
    requirements = read_requirements(client, pull)
    commits = dict.fromkeys(filter(None, (head, merge)))
    own_run = os.getenv("GITHUB_RUN_ID")
    rows = [row for oid in commits for row in rows_of(read_reports(client, pull, oid), own_run)]
    merging = Merging(None, [], [])
    if with_merging:
        merging = read_merging(client, pull, held_by_checks=held_by_checks(rows, requirements))
    # Threads come last: a reviewing app comments first, and then finishes its check.
    threads, resolved = read_threads(client, pull)
    records, absent = records_of(rows, requirements), unreported(rows, requirements)
    unfinished = [
        row.name for row in rows if not (row.finished or row.superseded or row.is_own_job)
    ]
    return Snapshot(
        pull_request=str(pull),
        head=head,
        merge_commit=merge,
        records=records,
        expected=reported(records, requirements) + absent,
        waiting_for=unfinished + absent,
        threads=threads,
        resolved_threads=resolved,
        limitations=requirements.limitations + merging.limitations,
        merge_state=merging.state,
        obstacles=merging.obstacles,
    )
