"""The checks that the base branch requires, whether or not they have reported."""

from typing import NamedTuple

from execmatrix.consumers.pr.address import PullRequest, about_pull_request, ask
from execmatrix.consumers.pr.client import Client, GitHubError, pick
from execmatrix.consumers.pr.paging import PAGE_INFO, Answer, Page, follow

_RULES = about_pull_request(
    "Rules",
    f"""baseRef {{
      refUpdateRule {{ requiredStatusCheckContexts }}
      rules(first: 100, after: $after) {{ {PAGE_INFO} nodes {{ type parameters {{
        ... on RequiredStatusChecksParameters {{ requiredStatusChecks {{ context integrationId }} }}
      }} }} }}
    }}""",
    paged=True,
)
_PROTECTION = about_pull_request(
    "Protection",
    """baseRef { branchProtectionRule {
      requiredStatusCheckContexts requiredStatusChecks { context app { databaseId } }
    } }""",
)


class App(Answer, frozen=True):
    database_id: int | None


class _Pinned(Answer, frozen=True):
    context: str
    integration_id: int | None = None
    app: App | None = None


class _Checks(Answer, frozen=True):
    """Rulesets and both views of branch protection each fill a part of this."""

    required_status_check_contexts: list[str | None] | None = None
    required_status_checks: list[_Pinned] | None = None


class _Rule(Answer, frozen=True):
    type: str
    parameters: _Checks | None


class _Base(Answer, frozen=True):
    ref_update_rule: _Checks | None
    rules: Page[_Rule] | None


class Requirements(NamedTuple):
    """For each required name, the apps that must report it; None stands for any.

    `complete` is False if branch protection is withheld, which may name more.
    """

    apps: dict[str, set[int | None]]
    complete: bool

    @property
    def limitations(self) -> list[str]:
        hidden = "This token may not read branch protection, so every check counts as required."
        return [] if self.complete else [hidden]


def read_requirements(client: Client, pull: PullRequest) -> Requirements:
    def read_base(after: str | None) -> _Base:
        base = pick(ask(client, pull, _RULES, after=after), "baseRef", _Base)
        if base is None:
            raise GitHubError(
                "the base branch is gone or hidden, so its required checks are unknown"
            )
        return base

    base = read_base(None)
    rules = list(follow(lambda after: read_base(after).rules, base.rules)) if base.rules else []
    protection, complete = None, True
    try:
        # The view above holds only what binds the viewer, so an administrator sees less in it.
        protection = pick(ask(client, pull, _PROTECTION), "baseRef.branchProtectionRule", _Checks)
    except GitHubError as error:
        if not error.only_withholds("branchProtectionRule"):
            raise
        complete = False
    of_rulesets = [rule.parameters for rule in rules if rule.type == "REQUIRED_STATUS_CHECKS"]
    if None in of_rulesets:
        raise GitHubError("a ruleset requires checks, but GitHub did not name them")
    found = Requirements({}, complete)
    sources = list(filter(None, [*of_rulesets, protection, base.ref_update_rule]))
    for source in sources:
        for check in source.required_status_checks or ():
            app = check.app.database_id if check.app else check.integration_id
            found.apps.setdefault(check.context, set()).add(app)
    for source in sources:
        for name in filter(None, source.required_status_check_contexts or ()):
            found.apps.setdefault(name, {None})
    return found
