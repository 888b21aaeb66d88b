"""GitHub's merge state, and the base branch's rules that only it can judge."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from execmatrix.consumers.pr.github.address import (
    PullRequest,
    pull_request_query,
    query_pull_request,
)
from execmatrix.consumers.pr.github.client import (
    PAGE_INFO,
    Client,
    GitHubError,
    GraphNode,
    Page,
    optional_field,
    paginate,
    required_field,
)

# Every other type of rule, known today or not, can stop a merge.
_NO_OBSTACLE = {
    # Rules about other operations than a merge.
    "CREATION", "DELETION", "NON_FAST_FORWARD", "TAG", "TAG_NAME_PATTERN",
    # This only asks for a review, and linear history only narrows the ways to merge.
    "COPILOT_CODE_REVIEW", "REQUIRED_LINEAR_HISTORY",
    # An open thread is never ready.
    "REQUIRED_REVIEW_THREAD_RESOLUTION",
}  # fmt: skip

_UP_TO_DATE, _APPROVALS = "an up-to-date branch", "approvals"
# What each setting demands when it is on. The gate judges the required checks themselves.
_RULE_SETTINGS = {
    "REQUIRED_STATUS_CHECKS": {"strictRequiredStatusChecksPolicy": _UP_TO_DATE},
    "PULL_REQUEST": {
        "requiredApprovingReviewCount": _APPROVALS,
        "requireCodeOwnerReview": _APPROVALS,
        "requireLastPushApproval": _APPROVALS,
        "requiredReviewers": "named reviewers",
    },
}
_PROTECTION_SETTINGS = {
    "requiresStrictStatusChecks": _UP_TO_DATE,
    "requiredApprovingReviewCount": _APPROVALS,
    "requiresCodeOwnerReviews": _APPROVALS,
    "requireLastPushApproval": _APPROVALS,
    "requiresCommitSignatures": "required signatures",
    "requiresDeployments": "required deployments",
    "restrictsPushes": "restricted pushes",
    "lockBranch": "lock branch",
}
_HIDDEN_PROTECTION = "branch protection that could not be read"

_RULES = pull_request_query(
    "RuleSettings",
    f"""baseRef {{ rules(first: 100, after: $after) {{ {PAGE_INFO} nodes {{ type parameters {{
      ... on RequiredStatusChecksParameters {{ strictRequiredStatusChecksPolicy }}
      ... on PullRequestParameters {{
        requiredApprovingReviewCount requireCodeOwnerReview requireLastPushApproval
        requiredReviewers {{ minimumApprovals }}
      }}
    }} }} }} }}""",
    paged=True,
)
_PROTECTION = pull_request_query(
    "ProtectionSettings",
    f"""baseRef {{
      refUpdateRule {{ __typename }}
      branchProtectionRule {{ requiresStatusChecks {" ".join(_PROTECTION_SETTINGS)} }}
    }}""",
)


_MERGE_FIELDS = pull_request_query("Standing", "state isDraft mergeable reviewDecision")
# In a request of its own: if a token may not read it, the whole pull request is null.
_MERGE_STATE = pull_request_query("MergeState", "mergeStateStatus")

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


class _RulesetRule(GraphNode, frozen=True):
    """A ruleset's rule, with its raw parameters."""

    type: str
    parameters: dict[str, Any] | None


def unjudged_rules(client: Client, pull: PullRequest, *, approved: bool) -> list[str]:
    """Their names. What cannot be read is named too, as on a server that lacks a setting."""
    names: list[str] = []
    for read, unread in [
        (_of_rulesets, "rulesets that could not be read"),
        (_of_protection, _HIDDEN_PROTECTION),
    ]:
        try:
            names += read(client, pull)
        except GitHubError:
            names.append(unread)
    return [name for name in dict.fromkeys(names) if not (approved and name == _APPROVALS)]


def _of_rulesets(client: Client, pull: PullRequest) -> Iterator[str]:
    def read_page(after: str | None) -> Page[_RulesetRule] | None:
        base = required_field(
            query_pull_request(client, pull, _RULES, after=after), "baseRef", dict
        )
        return optional_field(base, "rules", Page[_RulesetRule])

    for rule in paginate(read_page):
        if rule.type in _RULE_SETTINGS and rule.parameters:
            yield from _demands(_RULE_SETTINGS[rule.type], rule.parameters)
        elif rule.type not in _NO_OBSTACLE:
            yield rule.type.lower().replace("_", " ")


def _of_protection(client: Client, pull: PullRequest) -> Iterator[str]:
    base = required_field(query_pull_request(client, pull, _PROTECTION), "baseRef", dict)
    if settings := optional_field(base, "branchProtectionRule", dict):
        # This setting keeps its value while the one that it belongs to is off.
        if not settings.get("requiresStatusChecks"):
            settings["requiresStrictStatusChecks"] = False
        yield from _demands(_PROTECTION_SETTINGS, settings)
    elif optional_field(base, "refUpdateRule", dict):
        yield _HIDDEN_PROTECTION


def _demands(descriptions: Mapping[str, str], settings: Mapping[str, object]) -> Iterator[str]:
    return (demand for setting, demand in descriptions.items() if settings.get(setting))


class _MergeFields(GraphNode, frozen=True):
    """A pull request's own fields that bear on merging."""

    state: str
    is_draft: bool
    mergeable: str
    review_decision: str | None


class MergeState(NamedTuple):
    """What GitHub says about merging a pull request.

    `state` is GitHub's merge state, or None if it was not read.
    """

    state: str | None
    obstacles: list[str]
    limitations: list[str]


def read_merge_state(client: Client, pull: PullRequest, *, held_by_checks: bool) -> MergeState:
    """`held_by_checks` says that a check which GitHub requires is enough to block the merge."""
    fields, state = _read_when_known(client, pull)
    if fields.state == "MERGED":
        return MergeState(state, [], ["It is merged already; only checks and threads were judged."])
    if fields.state != "OPEN":
        return MergeState(state, ["It is closed."], [])
    words = (fields.is_draft and "DRAFT", fields.mergeable, fields.review_decision, state)
    if obstacles := [text for word, text in _OBSTACLES.items() if word in words]:
        return MergeState(state, list(dict.fromkeys(obstacles)), [])
    if state in _MERGEABLE:
        return MergeState(state, [], [])

    rules = ", ".join(unjudged_rules(client, pull, approved=fields.review_decision == "APPROVED"))
    if state == "BLOCKED" and not held_by_checks:
        causes = f"; look at: {rules}" if rules else "; the pull request's page says why"
        return MergeState(state, [f"GitHub blocks the merge{causes}."], [])
    if state == "BLOCKED":
        # The gate may tolerate that check, but then the state is silent on every other rule.
        why = "GitHub blocks the merge for a required check"
    else:
        why = f"GitHub's merge state is {state or 'hidden from this token'}"
    if rules:
        return MergeState(state, [f"{why}, so nothing judges: {rules}."], [])
    if fields.mergeable != "MERGEABLE":
        return MergeState(state, ["GitHub has not yet looked for conflicts; try again."], [])
    return MergeState(state, [], [f"{why}; no other rule can stop the merge."])


def _read_when_known(client: Client, pull: PullRequest) -> tuple[_MergeFields, str | None]:
    pauses = iter(_PAUSES)
    while True:
        fields = required_field(
            {"pullRequest": query_pull_request(client, pull, _MERGE_FIELDS)},
            "pullRequest",
            _MergeFields,
        )
        state = _read_state(client, pull)
        unknown = fields.state == "OPEN" and (state or fields.mergeable) == "UNKNOWN"
        pause = next(pauses, None)
        if not unknown or pause is None or not client.wait(pause):
            return fields, state


def _read_state(client: Client, pull: PullRequest) -> str | None:
    try:
        return required_field(
            query_pull_request(client, pull, _MERGE_STATE), "mergeStateStatus", str
        )
    except GitHubError as error:
        if not error.only_withholds("mergeStateStatus"):
            raise
        return None
