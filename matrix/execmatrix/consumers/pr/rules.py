"""The base branch's rules that can stop a merge, and that only GitHub's merge state judges."""

from collections.abc import Iterator, Mapping
from typing import Any

from execmatrix.consumers.pr.address import PullRequest, about_pull_request, ask
from execmatrix.consumers.pr.client import Client, GitHubError, need, pick
from execmatrix.consumers.pr.paging import PAGE_INFO, Answer, Page, follow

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

_RULES = about_pull_request(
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
_PROTECTION = about_pull_request(
    "ProtectionSettings",
    f"""baseRef {{
      refUpdateRule {{ __typename }}
      branchProtectionRule {{ requiresStatusChecks {" ".join(_PROTECTION_SETTINGS)} }}
    }}""",
)


class _Rule(Answer, frozen=True):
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
    def read_page(after: str | None) -> Page[_Rule] | None:
        base = need(ask(client, pull, _RULES, after=after), "baseRef", dict)
        return pick(base, "rules", Page[_Rule])

    for rule in follow(read_page):
        if rule.type in _RULE_SETTINGS and rule.parameters:
            yield from _demands(_RULE_SETTINGS[rule.type], rule.parameters)
        elif rule.type not in _NO_OBSTACLE:
            yield rule.type.lower().replace("_", " ")


def _of_protection(client: Client, pull: PullRequest) -> Iterator[str]:
    base = need(ask(client, pull, _PROTECTION), "baseRef", dict)
    if settings := pick(base, "branchProtectionRule", dict):
        # This setting keeps its value while the one that it belongs to is off.
        if not settings.get("requiresStatusChecks"):
            settings["requiresStrictStatusChecks"] = False
        yield from _demands(_PROTECTION_SETTINGS, settings)
    elif pick(base, "refUpdateRule", dict):
        yield _HIDDEN_PROTECTION


def _demands(meanings: Mapping[str, str], settings: Mapping[str, object]) -> Iterator[str]:
    return (demand for setting, demand in meanings.items() if settings.get(setting))
