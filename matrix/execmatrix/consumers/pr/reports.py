"""What has been reported on one commit: check runs, commit statuses and check suites."""

from typing import NamedTuple, TypeAlias, TypeVar

from execmatrix.consumers.pr.address import PullRequest
from execmatrix.consumers.pr.client import Client, need, pick
from execmatrix.consumers.pr.paging import PAGE_INFO, Answer, Page, follow
from execmatrix.consumers.pr.requirements import App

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


class Workflow(Answer, frozen=True):
    database_id: int | None
    name: str


class WorkflowRun(Answer, frozen=True):
    database_id: int | None
    event: str
    workflow: Workflow


class SuiteOrigin(Answer, frozen=True):
    id: str
    app: App | None
    workflow_run: WorkflowRun | None


class Suite(SuiteOrigin, frozen=True):
    status: str
    conclusion: str | None


class CheckRun(Answer, frozen=True, tag_field="__typename", tag=True):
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


class StatusContext(Answer, frozen=True, tag_field="__typename", tag=True):
    id: str
    context: str
    state: str
    target_url: str | None
    is_required: bool


Check: TypeAlias = CheckRun | StatusContext
_Node = TypeVar("_Node", Suite, Check)


class Reports(NamedTuple):
    commit: str
    suites: list[Suite]
    checks: list[Check]


def read_reports(client: Client, pull: PullRequest, commit: str) -> Reports:
    def read_all(document: str, path: str, shape: type[Page[_Node]], **more: int) -> list[_Node]:
        def read_page(after: str | None) -> Page[_Node] | None:
            variables = {"owner": pull.owner, "name": pull.name, "oid": commit, "after": after}
            data = client.query(document, variables | more)
            return pick(need(data, "repository.object", dict), path, shape)

        # An entry can move from one page to the next; its later reading is the fresher.
        return list({node.id: node for node in follow(read_page)}.values())

    # Suites come first: one that is seen finished has all of its runs listed by then.
    suites = read_all(_SUITES, "checkSuites", Page[Suite])
    checks = read_all(_CHECKS, "statusCheckRollup.contexts", Page[Check], number=pull.number)
    return Reports(commit, suites, checks)
