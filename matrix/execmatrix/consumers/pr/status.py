"""Whether a pull request is ready: the gate is satisfied, and no thread or rule is in its way."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from execmatrix.consumers.gate.evaluate import gate
from execmatrix.consumers.gate.policy import Policy
from execmatrix.consumers.gate.verdict import Verdict
from execmatrix.consumers.pr.github.address import (
    PullRequest,
    connect,
    pull_request_query,
    query_pull_request,
)
from execmatrix.consumers.pr.github.checks import read_commit_checks, read_requirements
from execmatrix.consumers.pr.github.client import (
    DEFAULT_TIMEOUT_SECONDS,
    Client,
    GitHubError,
    optional_field,
    required_field,
)
from execmatrix.consumers.pr.github.merge_state import MergeState, read_merge_state
from execmatrix.consumers.pr.records import (
    held_by_checks,
    records_of,
    reported,
    rows_of,
    unreported,
)
from execmatrix.consumers.pr.threads import Thread, read_threads
from execmatrix.contract.records import Record

_ATTEMPTS = 3
_COMMITS = pull_request_query(
    "Commits", "headRefOid potentialMergeCommit { oid statusCheckRollup { __typename } }"
)


@dataclass(frozen=True)
class Snapshot:
    """A pull request's checks and threads at one head commit.

    `merge_commit` is GitHub's test merge, named only if it has checks, which then count too.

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
    answer = query_pull_request(client, pull, _COMMITS)
    has_checks = optional_field(answer, "potentialMergeCommit.statusCheckRollup", dict) is not None
    merge = required_field(answer, "potentialMergeCommit.oid", str) if has_checks else None
    return required_field(answer, "headRefOid", str), merge


def _read_at(
    client: Client, pull: PullRequest, head: str, merge: str | None, with_merging: bool
) -> Snapshot:
    requirements = read_requirements(client, pull)
    commits = dict.fromkeys(filter(None, (head, merge)))
    own_run = os.getenv("GITHUB_RUN_ID")
    rows = [
        row for oid in commits for row in rows_of(read_commit_checks(client, pull, oid), own_run)
    ]
    merging = MergeState(None, [], [])
    if with_merging:
        merging = read_merge_state(client, pull, held_by_checks=held_by_checks(rows, requirements))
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


@dataclass(frozen=True)
class Readiness:
    """A snapshot of a pull request, with the gate's verdict on it."""

    snapshot: Snapshot
    verdict: Verdict

    @property
    def ready(self) -> bool:
        return self.verdict.satisfied and not self.snapshot.threads and not self.snapshot.obstacles

    def __bool__(self) -> bool:
        # Without this, `if pr_status(...)` would be true of every pull request.
        return self.ready

    def as_json(self) -> dict[str, Any]:
        return {"ready": self.ready, "gate": self.verdict.as_json(), **vars(self.snapshot)}


def pr_status(
    pull_request: str | None = None,
    *,
    policy: Policy | None = None,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
) -> Readiness:
    """Judge `OWNER/REPO#N`, a URL, a number in this checkout, or else the current branch's.

    `timeout` bounds, in seconds, how long to wait for rate limits and retries.
    """
    with connect(pull_request, timeout) as (client, pull):
        return readiness_of(read_snapshot(client, pull, with_merging=True), policy)


def readiness_of(snapshot: Snapshot, policy: Policy | None = None) -> Readiness:
    return Readiness(snapshot, gate(snapshot.records, expect=snapshot.expected, policy=policy))


def decide(records: list[Record], expect: Sequence[str]) -> tuple[bool, list[Record]]:
    """For the conformance matrix: the readiness of a pull request with just these checks."""
    readiness = readiness_of(
        Snapshot("conformance/case#1", "", None, records, list(expect), [], [], [], [])
    )
    return readiness.ready, readiness.snapshot.records
