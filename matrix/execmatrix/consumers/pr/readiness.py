"""Whether a pull request is ready: the gate is satisfied, and no thread or rule is in its way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from execmatrix.consumers.gating import gate
from execmatrix.consumers.policy import Policy
from execmatrix.consumers.pr.address import connect
from execmatrix.consumers.pr.client import PATIENCE_SECONDS
from execmatrix.consumers.pr.snapshot import Snapshot, read_snapshot
from execmatrix.consumers.verdict import Verdict
from execmatrix.contract.records import Record


@dataclass(frozen=True)
class Readiness:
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
    timeout: float = PATIENCE_SECONDS,
) -> Readiness:
    """Judge `OWNER/REPO#N`, a URL, a number in this checkout, or else the current branch's.

    `timeout` bounds, in seconds, how long to wait for rate limits and retries.
    """
    with connect(pull_request, timeout) as (client, pull):
        return judge(read_snapshot(client, pull, with_merging=True), policy)


def judge(snapshot: Snapshot, policy: Policy | None = None) -> Readiness:
    return Readiness(snapshot, gate(snapshot.records, expect=snapshot.expected, policy=policy))


def decide(records: list[Record], expect: Sequence[str]) -> tuple[bool, list[Record]]:
    """For the conformance matrix: the readiness of a pull request with just these checks."""
    readiness = judge(
        Snapshot("conformance/case#1", "", None, records, list(expect), [], [], [], [])
    )
    return readiness.ready, readiness.snapshot.records
