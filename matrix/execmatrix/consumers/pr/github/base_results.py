"""The base branch's last results: which workflow run has them, and their download."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from msgspec import Struct

from execmatrix.consumers.gate.base_run import read_base
from execmatrix.consumers.gate.policy import Policy
from execmatrix.consumers.pr.github.client import GitHubError
from execmatrix.consumers.pr.github.rest import NotFoundError, RestClient
from execmatrix.formats.inputs.reader import Inputs
from execmatrix.support.errors import ExecmatrixError

_PAGE = 100


class _RunRepository(Struct):
    """The repository that a run is in, or that its commit came from."""

    id: int


class ActionsRun(Struct):
    """A run of a workflow."""

    id: int
    run_number: int
    workflow_id: int
    event: str
    conclusion: str | None
    head_branch: str | None
    head_sha: str
    repository: _RunRepository
    head_repository: _RunRepository | None

    def __str__(self) -> str:
        return f"run {self.run_number} (commit {self.head_sha[:7]})"


class _RunList(Struct):
    """A page of runs, newest first."""

    workflow_runs: list[ActionsRun]


class _RunArtifact(Struct):
    """An archive that a run uploaded."""

    id: int
    name: str
    expired: bool


class _ArtifactList(Struct):
    """A page of artifacts."""

    total_count: int
    artifacts: list[_RunArtifact]


class _CommitComparison(Struct):
    """How one commit stands to another."""

    status: str


class BaseResults(NamedTuple):
    """The run that serves and its files, if there is one, and why newer runs do not."""

    run: ActionsRun | None
    folder: Path | None
    passed_over: list[str]


class BaseFinder:
    """Looks for the base of one run, in the artifacts whose names fit `patterns`."""

    def __init__(
        self, client: RestClient, repository: str, run_id: str, patterns: Sequence[str]
    ) -> None:
        self._client, self._root, self._patterns = client, f"repos/{repository}", patterns
        self._own = client.get(f"{self._root}/actions/runs/{run_id}", ActionsRun)
        self._listed: dict[int, dict[str, _RunArtifact]] = {}

    def fetch(self, branch: str, commit: str, folder: Path) -> BaseResults:
        """Download the newest whole results of `branch` that are in the history of `commit`."""
        runs, passed_over = self._pushes(branch), list[str]()
        for number, run in enumerate(runs):
            target = folder / str(run.id)
            objection = self._objection(run, commit, runs[number + 1 :])
            if not (objection := objection or self._download(run, target)):
                return BaseResults(run, target, passed_over)
            passed_over.append(f"{run} {objection}")
        return BaseResults(None, None, passed_over)

    def _pushes(self, branch: str) -> list[ActionsRun]:
        own = self._own
        path = f"{self._root}/actions/workflows/{own.workflow_id}/runs"
        page = self._client.get(path, _RunList, branch=branch, event="push", per_page=_PAGE)
        # A fork's branch can have the same name.
        runs = (
            run
            for run in page.workflow_runs
            if (run.event, run.head_branch, run.head_repository) == ("push", branch, own.repository)
            and run.id != own.id
        )
        return sorted(runs, key=lambda run: -run.run_number)

    def _objection(self, run: ActionsRun, commit: str, older: list[ActionsRun]) -> str | None:
        if run.conclusion not in ("success", "failure"):
            return f"ended as {run.conclusion}" if run.conclusion else "has not finished"
        # A later commit's new tests would be taken for removed ones.
        if not self._is_ancestor(run.head_sha, commit):
            return "is not in this commit's history"
        artifacts = self._artifacts(run)
        if not artifacts:
            return "has no such artifact"
        if any(artifact.expired for artifact in artifacts.values()):
            return "has an expired artifact"
        if run.conclusion == "failure":
            good = (self._artifacts(each) for each in older if each.conclusion == "success")
            whole = next(good, None) or self._artifacts(self._own)
            lacking = sorted(whole.keys() - artifacts.keys())
            # Names that hold a run's number all differ, and can only be counted.
            if lacking and (len(lacking) < len(whole) or len(artifacts) < len(whole)):
                return f"failed, and lacks the artifact {lacking[0]}"
        return None

    def _is_ancestor(self, earlier: str, commit: str) -> bool:
        path = f"{self._root}/compare/{quote(earlier, safe='')}...{quote(commit, safe='')}"
        try:
            comparison = self._client.get(path, _CommitComparison, per_page=1)
        except NotFoundError:
            return False  # The branch was rewritten.
        return comparison.status in ("ahead", "identical")

    def _artifacts(self, run: ActionsRun) -> dict[str, _RunArtifact]:
        """By name. Of a job that was run again, the last upload counts."""
        if run.id not in self._listed:
            self._listed[run.id] = {
                artifact.name: artifact
                for artifact in sorted(self._uploads(run), key=lambda artifact: artifact.id)
                if any(fnmatchcase(artifact.name, pattern) for pattern in self._patterns)
            }
        return self._listed[run.id]

    def _uploads(self, run: ActionsRun) -> Iterator[_RunArtifact]:
        path, seen = f"{self._root}/actions/runs/{run.id}/artifacts", set[int]()
        for number in count(1):
            page = self._client.get(path, _ArtifactList, per_page=_PAGE, page=number)
            new = {artifact.id for artifact in page.artifacts} - seen
            seen |= new
            yield from page.artifacts
            if len(seen) >= page.total_count:
                return
            if not new:
                raise GitHubError(f"GitHub listed only some of the artifacts of {run}")

    def _download(self, run: ActionsRun, folder: Path) -> str | None:
        """Returns what is wrong with the results, if anything."""
        folder.mkdir()
        for name, artifact in self._artifacts(run).items():
            # The archive names the job, as the folder that it is unpacked into would.
            target = folder / (re.sub(r"[\\/:]", "_", name) + ".zip")
            try:
                self._client.download(f"{self._root}/actions/artifacts/{artifact.id}/zip", target)
            except NotFoundError:
                return "has an expired artifact"
        if run.conclusion == "failure":
            # As the base, a broken run would block the pull request that repairs it.
            try:
                read_base(Inputs([folder]), Policy(), "it is no base")
            except ExecmatrixError:
                return "failed, and its results are damaged, incomplete or without a pass"
        return None
