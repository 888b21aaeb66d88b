"""The checks that a commit has, and those that its base branch requires."""

from typing import NamedTuple, TypeAlias, TypeVar

from execmatrix.consumers.pr.github.address import PullRequest, about_pull_request, ask
from execmatrix.consumers.pr.github.client import (
    PAGE_INFO,
    Client,
    GitHubError,
    GraphNode,
    Page,
    follow,
    need,
    pick,
)

_ORIGIN = "id app { databaseId } workflowRun { databaseId event workflow { databaseId name } }"
_SUITES = f"""
query Suites($owner: String!, $name: String!, $oid: GitObjectID!, $after: String) {{
  repository(owner: $owner, name: $name) {{ object(oid: $oid) {{ ... on Commit {{
    checkSuites(first: 100, after: $after) {{ {PAGE_INFO} nodes {{ status conclusion {_ORIGIN} }} }}
  }} }} }}
}}"""
_CHECKS = f"""
query Checks($owner: String!, $name: String!, $number: Int!, $oid: GitObjectID!, $after: String) {{
  repository(owner: $owner, name: $name) {{ object(oid: $oid) {{ ... on Commit {{
    statusCheckRollup {{ contexts(first: 100, after: $after) {{ {PAGE_INFO} nodes {{
      __typename
      ... on CheckRun {{
        id databaseId name status conclusion startedAt completedAt detailsUrl
        isRequired(pullRequestNumber: $number) checkSuite {{ {_ORIGIN} }}
      }}
      ... on StatusContext {{ id context state targetUrl isRequired(pullRequestNumber: $number) }}
    }} }} }}
  }} }} }}
}}"""


class App(GraphNode, frozen=True):
    database_id: int | None


class Workflow(GraphNode, frozen=True):
    database_id: int | None
    name: str


class WorkflowRun(GraphNode, frozen=True):
    database_id: int | None
    event: str
    workflow: Workflow


class SuiteOrigin(GraphNode, frozen=True):
    id: str
    app: App | None
    workflow_run: WorkflowRun | None


class CheckSuite(SuiteOrigin, frozen=True):
    status: str
    conclusion: str | None


class CheckRun(GraphNode, frozen=True, tag_field="__typename", tag=True):
    id: str
    database_id: int | None
    name: str
    status: str
    conclusion: str | None
    started_at: str | None
    completed_at: str | None
    details_url: str | None
    is_required: bool
    check_suite: SuiteOrigin


class StatusContext(GraphNode, frozen=True, tag_field="__typename", tag=True):
    id: str
    context: str
    state: str
    target_url: str | None
    is_required: bool


Check: TypeAlias = CheckRun | StatusContext
_Node = TypeVar("_Node", CheckSuite, Check)


class CommitChecks(NamedTuple):
    commit: str
    suites: list[CheckSuite]
    checks: list[Check]


def read_reports(client: Client, pull: PullRequest, commit: str) -> CommitChecks:
    def read_all(document: str, path: str, shape: type[Page[_Node]], **more: int) -> list[_Node]:
        def read_page(after: str | None) -> Page[_Node] | None:
            variables = {"owner": pull.owner, "name": pull.name, "oid": commit, "after": after}
            data = client.query(document, variables | more)
            return pick(need(data, "repository.object", dict), path, shape)

        # An entry can move from one page to the next; its later reading is the fresher.
        return list({node.id: node for node in follow(read_page)}.values())

    # Suites come first: one that is seen finished has all of its runs listed by then.
    suites = read_all(_SUITES, "checkSuites", Page[CheckSuite])
    checks = read_all(_CHECKS, "statusCheckRollup.contexts", Page[Check], number=pull.number)
    return CommitChecks(commit, suites, checks)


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


class _Pinned(GraphNode, frozen=True):
    context: str
    integration_id: int | None = None
    app: App | None = None


class _Checks(GraphNode, frozen=True):
    """Rulesets and both views of branch protection each fill a part of this."""

    required_status_check_contexts: list[str | None] | None = None
    required_status_checks: list[_Pinned] | None = None


class _Rule(GraphNode, frozen=True):
    type: str
    parameters: _Checks | None


class _Base(GraphNode, frozen=True):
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
