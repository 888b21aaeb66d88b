"""What stops a merge beside the checks and threads, by GitHub's own merge state."""

from typing import NamedTuple

from execmatrix.consumers.pr.address import PullRequest, about_pull_request, ask
from execmatrix.consumers.pr.client import Client, GitHubError, need
from execmatrix.consumers.pr.paging import Answer
from execmatrix.consumers.pr.rules import unjudged_rules

_STANDING = about_pull_request("Standing", "state isDraft mergeable reviewDecision")
# In a request of its own: if a token may not read it, the whole pull request is null.
_MERGE_STATE = about_pull_request("MergeState", "mergeStateStatus")

# GitHub starts to work a merge out when it is first asked.
_PAUSES = (1, 2, 4)
# UNSTABLE means that only optional checks are short of a pass.
_MERGEABLE = ("CLEAN", "HAS_HOOKS", "UNSTABLE")
_DRAFT = "It is a draft."
_CONFLICT = "It conflicts with the base branch."
_OBSTACLES = {
    "DRAFT": _DRAFT,
    "DIRTY": _CONFLICT,
    "CONFLICTING": _CONFLICT,
    "BEHIND": "It is behind the base branch, which requires it to be up to date.",
    "REVIEW_REQUIRED": "It lacks a required approval.",
    "CHANGES_REQUESTED": "A reviewer has requested changes.",
}


class _Standing(Answer, frozen=True):
    state: str
    is_draft: bool
    mergeable: str
    review_decision: str | None


class Merging(NamedTuple):
    """`state` is GitHub's merge state, or None if it was not read."""

    state: str | None
    obstacles: list[str]
    limitations: list[str]


def read_merging(client: Client, pull: PullRequest, *, held_by_checks: bool) -> Merging:
    """`held_by_checks` says that a check which GitHub requires is enough to block the merge."""
    standing, state = _read_when_known(client, pull)
    if standing.state == "MERGED":
        return Merging(state, [], ["It is merged already; only checks and threads were judged."])
    if standing.state != "OPEN":
        return Merging(state, ["It is closed."], [])
    words = (standing.is_draft and "DRAFT", standing.mergeable, standing.review_decision, state)
    if obstacles := [text for word, text in _OBSTACLES.items() if word in words]:
        return Merging(state, list(dict.fromkeys(obstacles)), [])
    if state in _MERGEABLE:
        return Merging(state, [], [])

    rules = ", ".join(unjudged_rules(client, pull, approved=standing.review_decision == "APPROVED"))
    if state == "BLOCKED" and not held_by_checks:
        causes = f"; look at: {rules}" if rules else "; the pull request's page says why"
        return Merging(state, [f"GitHub blocks the merge{causes}."], [])
    if state == "BLOCKED":
        # The gate may tolerate that check, but then the state is silent on every other rule.
        why = "GitHub blocks the merge for a required check"
    else:
        why = f"GitHub's merge state is {state or 'hidden from this token'}"
    if rules:
        return Merging(state, [f"{why}, so nothing judges: {rules}."], [])
    if standing.mergeable != "MERGEABLE":
        return Merging(state, ["GitHub has not yet looked for conflicts; try again."], [])
    return Merging(state, [], [f"{why}; no other rule can stop the merge."])


def _read_when_known(client: Client, pull: PullRequest) -> tuple[_Standing, str | None]:
    pauses = iter(_PAUSES)
    while True:
        standing = need({"pullRequest": ask(client, pull, _STANDING)}, "pullRequest", _Standing)
        state = _read_state(client, pull)
        unknown = standing.state == "OPEN" and (state or standing.mergeable) == "UNKNOWN"
        pause = next(pauses, None)
        if not unknown or pause is None or not client.wait(pause):
            return standing, state


def _read_state(client: Client, pull: PullRequest) -> str | None:
    try:
        return need(ask(client, pull, _MERGE_STATE), "mergeStateStatus", str)
    except GitHubError as error:
        if not error.only_withholds("mergeStateStatus"):
            raise
        return None
