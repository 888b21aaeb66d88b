"""The checks that a commit has, and those that its base branch requires."""

from typing import NamedTuple, TypeAlias, TypeVar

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


_RULES = pull_request_query(
    "Rules",
    f"""baseRef {{
      refUpdateRule {{ requiredStatusCheckContexts }}
      rules(first: 100, after: $after) {{ {PAGE_INFO} nodes {{ type parameters {{
        ... on RequiredStatusChecksParameters {{ requiredStatusChecks {{ context integrationId }} }}
      }} }} }}
    }}""",
    paged=True,
)
_PROTECTION = pull_request_query(
    "Protection",
    """baseRef { branchProtectionRule {
      requiredStatusCheckContexts requiredStatusChecks { context app { databaseId } }
    } }""",
)


class App(GraphNode, frozen=True):
    """A GitHub App that reports checks."""

    database_id: int | None


class Workflow(GraphNode, frozen=True):
    """A GitHub Actions workflow."""

    database_id: int | None
    name: str


class WorkflowRun(GraphNode, frozen=True):
    """One run of a workflow."""

    database_id: int | None
    event: str
    workflow: Workflow


class SuiteOrigin(GraphNode, frozen=True):
    """The app and workflow run that a check suite belongs to."""

    id: str
    app: App | None
    workflow_run: WorkflowRun | None


class CheckSuite(SuiteOrigin, frozen=True):
    """A group of check runs from one app."""

    status: str
    conclusion: str | None


class CheckRun(GraphNode, frozen=True, tag_field="__typename", tag=True):
    """A check reported through the Checks API."""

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
    """A check reported as a commit status."""

    id: str
    context: str
    state: str
    target_url: str | None
    is_required: bool


Check: TypeAlias = CheckRun | StatusContext
_Node = TypeVar("_Node", CheckSuite, Check)


class CommitChecks(NamedTuple):
    """All suites and checks of one commit."""

    commit: str
    suites: list[CheckSuite]
    checks: list[Check]


def read_commit_checks(client: Client, pull: PullRequest, commit: str) -> CommitChecks:
    def read_all(document: str, path: str, shape: type[Page[_Node]], **more: int) -> list[_Node]:
        def read_page(after: str | None) -> Page[_Node] | None:
            variables = {"owner": pull.owner, "name": pull.name, "oid": commit, "after": after}
            data = client.query(document, variables | more)
            return optional_field(required_field(data, "repository.object", dict), path, shape)

        # An entry can move from one page to the next; its later reading is the fresher.
        return list({node.id: node for node in paginate(read_page)}.values())

    # Suites come first: one that is seen finished has all of its runs listed by then.
    suites = read_all(_SUITES, "checkSuites", Page[CheckSuite])
    checks = read_all(_CHECKS, "statusCheckRollup.contexts", Page[Check], number=pull.number)
    return CommitChecks(commit, suites, checks)


class _RequiredCheck(GraphNode, frozen=True):
    """A required check's name, and the app that must report it."""

    context: str
    integration_id: int | None = None
    app: App | None = None


class _RequiredChecks(GraphNode, frozen=True):
    """The checks that one rule requires.

    Rulesets and both views of branch protection each fill a part of this.
    """

    required_status_check_contexts: list[str | None] | None = None
    required_status_checks: list[_RequiredCheck] | None = None


class _StatusCheckRule(GraphNode, frozen=True):
    """A ruleset's rule, read for the checks that it requires."""

    type: str
    parameters: _RequiredChecks | None


class _BaseBranch(GraphNode, frozen=True):
    """The base branch's protection and rules."""

    ref_update_rule: _RequiredChecks | None
    rules: Page[_StatusCheckRule] | None


class Requirements(NamedTuple):
    """The checks that the base branch requires.

    For each required name, the apps that must report it; None stands for any.

    `complete` is False if branch protection is withheld, which may name more.
    """

    apps: dict[str, set[int | None]]
    complete: bool

    @property
    def limitations(self) -> list[str]:
        hidden = "This token may not read branch protection, so every check counts as required."
        return [] if self.complete else [hidden]


def read_requirements(client: Client, pull: PullRequest) -> Requirements:
    def read_base(after: str | None) -> _BaseBranch:
        base = optional_field(
            query_pull_request(client, pull, _RULES, after=after), "baseRef", _BaseBranch
        )
        if base is None:
            raise GitHubError(
                "the base branch is gone or hidden, so its required checks are unknown"
            )
        return base

    base = read_base(None)
    rules = list(paginate(lambda after: read_base(after).rules, base.rules)) if base.rules else []
    protection, complete = None, True
    try:
        # The view above holds only what binds the viewer, so an administrator sees less in it.
        protection = optional_field(
            query_pull_request(client, pull, _PROTECTION),
            "baseRef.branchProtectionRule",
            _RequiredChecks,
        )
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
