"""Which pull request is meant."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from execmatrix.consumers.pr.github.client import (
    PAGE_INFO,
    Client,
    Endpoint,
    GitHubError,
    GraphNode,
    Page,
    endpoint_from,
    optional_field,
    paginate,
    required_field,
)
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.process import output_of
from execmatrix.support.secrets import mask_urls

_REPOSITORY = r"(?P<owner>[\w.-]+)/(?P<name>[\w.-]+?)"
_NUMBER = r"(?P<number>[1-9][0-9]{0,8})"
_SHORT = re.compile(rf"{_REPOSITORY}#{_NUMBER}")
_BARE = re.compile(rf"#?{_NUMBER}")
_LINK = re.compile(
    rf"(?i:https?://)?(?P<host>[\w.-]+)(?::[0-9]+)?/{_REPOSITORY}/pull/{_NUMBER}(?:[/?#].*)?"
)
_REMOTE = re.compile(
    rf"(?:[a-z+]+://)?(?:[^@/]*@)?(?P<host>[\w.-]+)(?::[0-9]+)?[:/]{_REPOSITORY}(?:\.git)?/?"
)
_BASE_REMOTES = ("upstream", "origin")
_HOW_TO_NAME = "name the pull request as OWNER/REPO#N or by its URL"

_OF_BRANCH = f"""
query OfBranch($owner: String!, $name: String!, $branch: String!, $after: String) {{
  repository(owner: $owner, name: $name) {{
    pullRequests(headRefName: $branch, states: [OPEN], first: 100, after: $after) {{
      {PAGE_INFO} nodes {{ number headRepositoryOwner {{ login }} }}
    }}
  }}
}}"""


class PullRequest(NamedTuple):
    """The address of a pull request."""

    owner: str
    name: str
    number: int

    def __str__(self) -> str:
        return f"{self.owner}/{self.name}#{self.number}"


class Actor(GraphNode, frozen=True):
    """A GitHub account."""

    login: str


class _OpenPullRequest(GraphNode, frozen=True):
    """An open pull request that may be the current branch's."""

    number: int
    head_repository_owner: Actor | None


@contextmanager
def connect(reference: str | None, timeout: float) -> Iterator[tuple[Client, PullRequest]]:
    """A client for the environment's endpoint, and the named or current branch's pull request."""
    endpoint = endpoint_from(os.environ)
    named = None if reference is None else parse_reference(reference, endpoint)
    with closing(Client(endpoint, timeout)) as client:
        yield client, named or _of_checkout(client)


def parse_reference(text: str, endpoint: Endpoint) -> PullRequest:
    if bare := _BARE.fullmatch(text.strip()):
        return PullRequest(*_home_repository(endpoint), int(bare["number"]))
    match = _SHORT.fullmatch(text.strip()) or _LINK.fullmatch(text.strip())
    if match is None:
        shown = mask_urls(endpoint.redact(text))
        raise ExecmatrixError(f"{shown!r} is no pull request; {_HOW_TO_NAME}")
    host = match.groupdict().get("host")
    if host and not endpoint.serves(host):
        raise ExecmatrixError(
            f"the link is to {host}, but the endpoint is {endpoint.host}; "
            "set GITHUB_GRAPHQL_URL to that server's API if your token is for it"
        )
    return PullRequest(match["owner"], match["name"], int(match["number"]))


def parse_remote(url: str, endpoint: Endpoint) -> tuple[str, str] | None:
    """The owner and name of a git remote that the endpoint serves."""
    match = _REMOTE.fullmatch(url)
    if match is None or ":" not in url:
        return None
    # An SSH alias is commonly a bare word, or the real host with a suffix: github.com-work.
    host = match["host"]
    served = "." not in host or endpoint.serves(host) or endpoint.serves(host.rpartition("-")[0])
    return (match["owner"], match["name"]) if served else None


def _home_repository(endpoint: Endpoint) -> tuple[str, str]:
    """The repository in which a bare number counts. A fork's pull requests are its upstream's."""
    remotes = {name: _repository_of(name, endpoint) for name in _git("remote").splitlines()}
    # `gh repo set-default` leaves this mark.
    chosen = [name for name in remotes if _git("config", f"remote.{name}.gh-resolved") == "base"]
    for name in (*chosen, *_BASE_REMOTES):
        if repository := remotes.get(name):
            return repository
    found = set(filter(None, remotes.values()))
    if len(found) == 1:
        return found.pop()
    if not found and (job := re.fullmatch(_REPOSITORY, os.getenv("GITHUB_REPOSITORY", ""))):
        return job["owner"], job["name"]
    problem = "several remotes here are" if found else "no git remote here is"
    raise ExecmatrixError(f"{problem} on GitHub; {_HOW_TO_NAME}")


def _of_checkout(client: Client) -> PullRequest:
    branch = _git("branch", "--show-current")
    # Actions checks out a pull request with no branch, and `gh pr checkout` may track its ref.
    tracked = _git("config", f"branch.{branch}.merge") if branch else os.getenv("GITHUB_REF", "")
    numbered = re.fullmatch(rf"refs/pull/{_NUMBER}/(?:head|merge)", tracked)
    if not branch:
        if numbered and (repository := os.getenv("GITHUB_REPOSITORY")):
            return parse_reference(f"{repository}#{numbered['number']}", client.endpoint)
        raise ExecmatrixError(f"no git branch is checked out here; {_HOW_TO_NAME}")
    remote = _git("config", f"branch.{branch}.remote") or "origin"
    if numbered and (base := _repository_of(remote, client.endpoint)):
        return PullRequest(*base, int(numbered["number"]))
    remote = _git("for-each-ref", "--format=%(push:remotename)", f"refs/heads/{branch}") or remote
    if tracked and _git("config", "push.default") == "upstream":
        branch = tracked.removeprefix("refs/heads/")
    head = _repository_of(remote, client.endpoint)
    if head is None:
        raise ExecmatrixError(f"the branch {branch} has no remote on GitHub; {_HOW_TO_NAME}")
    bases = [_repository_of(name, client.endpoint) for name in _BASE_REMOTES]
    for base in dict.fromkeys(filter(None, [*bases, head])):
        found = _open_from(client, base, head[0], branch)
        if len(found) > 1:
            several = ", ".join(map(str, found))
            raise ExecmatrixError(f"the branch {branch} has several pull requests: {several}")
        if found:
            return found[0]
    raise ExecmatrixError(f"the branch {branch} has no open pull request; {_HOW_TO_NAME}")


def _open_from(client: Client, base: tuple[str, str], fork: str, branch: str) -> list[PullRequest]:
    def read_page(after: str | None) -> Page[_OpenPullRequest]:
        variables = {"owner": base[0], "name": base[1], "branch": branch, "after": after}
        data = client.query(_OF_BRANCH, variables)
        return required_field(data, "repository.pullRequests", Page[_OpenPullRequest])

    # Strangers' forks have branches of the same name.
    return [
        PullRequest(*base, candidate.number)
        for candidate in paginate(read_page)
        if (candidate.head_repository_owner or Actor(fork)).login.lower() == fork.lower()
    ]


def _repository_of(remote: str, endpoint: Endpoint) -> tuple[str, str] | None:
    return parse_remote(_git("remote", "get-url", "--", remote) or remote, endpoint)


def _git(*arguments: str) -> str:
    """What git prints, which is nothing if it has no answer."""
    try:
        output = output_of(["git", *arguments])
    except OSError:
        raise ExecmatrixError(f"git is needed to read this checkout; {_HOW_TO_NAME}") from None
    return output.decode(errors="replace").strip()


def pull_request_query(operation: str, selection: str, *, paged: bool = False) -> str:
    """A query for these fields of the pull request that its variables name."""
    after = ", $after: String" if paged else ""
    return f"""
query {operation}($owner: String!, $name: String!, $number: Int!{after}) {{
  repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{ {selection} }} }}
}}"""


def query_pull_request(
    client: Client, pull: PullRequest, document: str, **variables: object
) -> object:
    """The pull request's part of the answer to a query from `pull_request_query`."""
    data = client.query(document, pull._asdict() | variables)
    if (answer := optional_field(data, "repository.pullRequest", dict)) is None:
        raise GitHubError(f"{pull} does not exist, or this token may not see it")
    return answer
