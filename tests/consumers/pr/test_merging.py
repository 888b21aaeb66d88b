"""A pull request is never ready while a rule that can stop its merge is unjudged."""

import json

import pytest

from consumers.pr.fake_github import PR, forbidden, ruleset, run
from execmatrix.consumers.gate.policy import load_policy
from execmatrix.consumers.pr.settle import pr_settle
from execmatrix.consumers.pr.status import pr_status

pytestmark = pytest.mark.integration

NO_OBSTACLE = {
    "CREATION", "DELETION", "NON_FAST_FORWARD", "TAG", "TAG_NAME_PATTERN", "COPILOT_CODE_REVIEW",
    "REQUIRED_LINEAR_HISTORY", "REQUIRED_REVIEW_THREAD_RESOLUTION",
}  # fmt: skip
STOPPING_SETTINGS = {
    "lockBranch", "requireLastPushApproval", "requiredApprovingReviewCount", "restrictsPushes",
    "requiresCodeOwnerReviews", "requiresCommitSignatures", "requiresDeployments",
    "requiresStrictStatusChecks",
}  # fmt: skip


@pytest.fixture(autouse=True)
def green(github):
    github.checks.append(run("test", required=True))


def obstacles(**options):
    readiness = pr_status(PR, **options)
    assert readiness.verdict.satisfied
    assert readiness.ready != bool(readiness.snapshot.obstacles)
    return " ".join(readiness.snapshot.obstacles)


def test_every_type_of_rule(github):
    types = {*github.schema.type_map["RepositoryRuleType"].values, "NOT_YET_INVENTED"}
    types.remove("REQUIRED_STATUS_CHECKS")
    github.rules += [{"type": name} for name in types]
    for state in ("CLEAN", "UNSTABLE", "HAS_HOOKS"):
        github.overrides["mergeStateStatus"] = state
        assert not obstacles()
    for state in ("BLOCKED", "UNKNOWN", "NOT_YET_INVENTED", forbidden):
        github.overrides["mergeStateStatus"] = state
        named = obstacles().removesuffix(".").split(": ")[1].upper().split(", ")
        assert {name.replace(" ", "_") for name in named} == types - NO_OBSTACLE
    github.rules[:] = [ruleset("test"), *({"type": name} for name in NO_OBSTACLE)]
    assert not obstacles()
    github.rules.append(ruleset("test", strict=True))
    assert "up-to-date" in obstacles()


def test_every_setting_of_branch_protection(github):
    fields = github.schema.type_map["BranchProtectionRule"].fields
    off = {name: False for name, field in fields.items() if str(field.type) == "Boolean!"}
    github.overrides["mergeStateStatus"] = forbidden
    stopping = set()
    for name in [*off, "requiredApprovingReviewCount"]:
        github.base["branchProtectionRule"] = off | {"requiresStatusChecks": True, name: 1}
        if obstacles():
            stopping.add(name)
    assert stopping == STOPPING_SETTINGS
    for hidden in (forbidden, None):
        github.base |= {"branchProtectionRule": hidden, "refUpdateRule": {}}
        assert "branch protection that could not be read" in obstacles()


def test_approvals_are_judged_by_the_review_decision_too(github):
    settings = {"__typename": "PullRequestParameters", "requiredApprovingReviewCount": 0,
                "requireCodeOwnerReview": False, "requireLastPushApproval": False}  # fmt: skip
    github.rules.append({"type": "PULL_REQUEST", "parameters": settings})
    github.overrides["mergeStateStatus"] = forbidden
    assert not obstacles()
    settings["requiredApprovingReviewCount"] = 1
    assert "approvals" in obstacles()
    github.overrides["reviewDecision"] = "APPROVED"
    assert not obstacles()
    github.before["RuleSettings"] = [(200, {}, {"errors": [{"message": "No such field"}]})]
    assert "rulesets that could not be read" in obstacles()


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"state": "CLOSED"}, "closed"),
        ({"isDraft": True}, "draft"),
        ({"mergeStateStatus": "DRAFT"}, "draft"),
        ({"mergeStateStatus": "DIRTY"}, "conflicts"),
        ({"mergeStateStatus": forbidden, "mergeable": "CONFLICTING"}, "conflicts"),
        ({"mergeStateStatus": "BEHIND"}, "behind"),
        ({"mergeStateStatus": "BLOCKED"}, "GitHub blocks the merge"),
        ({"reviewDecision": "REVIEW_REQUIRED"}, "approval"),
        ({"reviewDecision": "CHANGES_REQUESTED"}, "requested changes"),
    ],
)
def test_what_else_stops_a_merge_does_not_hold_up_settle(github, fields, said):
    github.overrides |= fields
    assert said in obstacles()
    assert pr_settle(PR).ending == "settled"


def test_a_merged_pull_request_is_judged_by_its_checks(github, pauses):
    github.rules.append({"type": "CODE_SCANNING"})
    github.overrides |= {"state": "MERGED", "mergeStateStatus": "UNKNOWN", "mergeable": "UNKNOWN"}
    assert (obstacles(), pauses) == ("", [])


def test_a_merge_state_that_is_being_worked_out_is_waited_for(github, pauses):
    github.overrides |= {"mergeStateStatus": "UNKNOWN", "mergeable": "UNKNOWN"}
    assert "try again" in obstacles(timeout=0)
    assert ("try again" in obstacles(), pauses) == (True, [1, 2, 4])
    github.after["MergeState"] = [github.overrides.clear]
    assert (obstacles(), pauses[3:]) == ("", [1])


def test_a_tolerated_check_explains_a_block_only_if_no_other_rule_could(github):
    policy = load_policy(None, ["unresolved:e2e"])
    github.checks.append(run("e2e", "FAILURE"))
    github.overrides["mergeStateStatus"] = "BLOCKED"
    assert obstacles(policy=policy)
    github.rules.append(ruleset("e2e"))
    assert not obstacles(policy=policy)
    github.rules.append({"type": "REQUIRED_DEPLOYMENTS"})
    assert "nothing judges: required deployments" in obstacles(policy=policy)


def test_the_command_names_the_rule(github, cli):
    github.rules.append({"type": "CODE_SCANNING"})
    github.checks.append(run("CodeQL", "FAILURE"))
    github.overrides["mergeStateStatus"] = "BLOCKED"
    blocked = cli("pr", "status", PR)
    assert blocked.returncode == 1
    assert "GitHub blocks the merge; look at: code scanning." in blocked.stdout
    answer = json.loads(cli("pr", "status", PR, "--json").stdout)
    assert (answer["ready"], answer["merge_state"]) == (False, "BLOCKED")
