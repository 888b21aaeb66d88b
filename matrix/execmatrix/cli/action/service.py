"""What the step `gate` asks of GitHub: the base's results, and a comment."""

import json
import os
import tempfile
from contextlib import closing
from pathlib import Path

from execmatrix.cli.action.runner import input_lines, input_text, runner_variable
from execmatrix.consumers.pr.github.base_results import BaseFinder, BaseResults
from execmatrix.consumers.pr.github.client import DEFAULT_URL, Client, Endpoint, optional_field
from execmatrix.consumers.pr.github.comment import keep_comment
from execmatrix.consumers.pr.github.rest import DEFAULT_API_URL, RestClient
from execmatrix.support.errors import ExecmatrixError

_BASE_SECONDS, _COMMENT_SECONDS = 600, 120


def base_branch() -> str:
    branch = (
        input_text("base-branch")
        or _of_event("pull_request.base.ref")
        or _of_event("merge_group.base_ref")
        or _of_event("repository.default_branch")
    )
    if not branch:
        raise ExecmatrixError("this event names no base branch; set the input 'base-branch'")
    return branch.removeprefix("refs/heads/")


def fetch_base(branch: str, revision: str | None) -> BaseResults:
    repository, run_id = runner_variable("GITHUB_REPOSITORY"), runner_variable("GITHUB_RUN_ID")
    folder = Path(tempfile.mkdtemp(prefix="base-", dir=runner_variable("RUNNER_TEMP")))
    with closing(RestClient(_endpoint("GITHUB_API_URL", DEFAULT_API_URL), _BASE_SECONDS)) as client:
        finder = BaseFinder(client, repository, run_id, input_lines("base-artifacts"))
        return finder.fetch(branch, revision or runner_variable("GITHUB_SHA"), folder)


def write_comment(markdown: str) -> str:
    """Returns a line for the log."""
    pull, head = _of_event("pull_request.node_id"), _of_event("pull_request.head.sha")
    if not pull or not head:
        return "No comment: this run is not for a pull request."
    place = [runner_variable("GITHUB_WORKFLOW"), runner_variable("GITHUB_JOB")]
    key = json.dumps([*place, input_text("job"), input_text("comment-key")])
    with closing(Client(_endpoint("GITHUB_GRAPHQL_URL", DEFAULT_URL), _COMMENT_SECONDS)) as client:
        if keep_comment(client, pull, head, key, f"{markdown}\nFor commit {head}.\n"):
            return "The pull request's comment is up to date."
    return "No comment: the pull request has a newer commit."


def _endpoint(variable: str, default: str) -> Endpoint:
    if not (token := input_text("token")):
        raise ExecmatrixError("the input 'token' is empty")
    return Endpoint(os.environ.get(variable) or default, token, variable)


def _of_event(path: str) -> str | None:
    event = json.loads(Path(runner_variable("GITHUB_EVENT_PATH")).read_bytes())
    return optional_field(event, path, str) if path.partition(".")[0] in event else None
