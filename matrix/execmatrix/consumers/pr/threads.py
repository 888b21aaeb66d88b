"""Review threads, with all of their comments."""

from typing import TypeVar

from msgspec import Struct

from execmatrix.consumers.pr.address import Actor, PullRequest, about_pull_request, ask, connect
from execmatrix.consumers.pr.client import PATIENCE_SECONDS, Client, need
from execmatrix.consumers.pr.paging import PAGE_INFO, Answer, Page, follow

_COMMENT = "id body author { login }"
_THREADS = about_pull_request(
    "Threads",
    f"""reviewThreads(first: 100, after: $after) {{ {PAGE_INFO} nodes {{
      id isResolved isOutdated path line
      comments(first: 20) {{ {PAGE_INFO} nodes {{ {_COMMENT} }} }}
    }} }}""",
    paged=True,
)


class Comment(Struct, frozen=True):
    """The author is None for a deleted account. The body is a stranger's text."""

    id: str
    author: str | None
    body: str


class Thread(Struct, frozen=True):
    """An unresolved thread. An outdated one may have no line."""

    id: str
    path: str
    line: int | None
    outdated: bool
    comments: list[Comment]


class CommentNode(Answer, frozen=True):
    id: str
    body: str
    author: Actor | None


class _ThreadNode(Answer, frozen=True):
    id: str
    is_resolved: bool
    is_outdated: bool
    path: str
    line: int | None
    comments: Page[CommentNode]


_Node = TypeVar("_Node", bound=CommentNode)


def pr_threads(
    pull_request: str | None = None, *, timeout: float = PATIENCE_SECONDS
) -> list[Thread]:
    """Every unresolved review thread of `OWNER/REPO#N`, a URL, or else the current branch."""
    with connect(pull_request, timeout) as (client, pull):
        return read_threads(client, pull)[0]


def read_threads(client: Client, pull: PullRequest) -> tuple[list[Thread], list[str]]:
    """The unresolved threads, and the ids of the resolved ones."""

    def read_page(after: str | None) -> Page[_ThreadNode]:
        return need(ask(client, pull, _THREADS, after=after), "reviewThreads", Page[_ThreadNode])

    nodes = {node.id: node for node in follow(read_page)}.values()
    unresolved = [_whole(client, node) for node in nodes if not node.is_resolved]
    return unresolved, [node.id for node in nodes if node.is_resolved]


def _whole(client: Client, node: _ThreadNode) -> Thread:
    comments = [
        Comment(comment.id, comment.author.login if comment.author else None, comment.body)
        for comment in read_comments(client, node.id, Page[CommentNode], first=node.comments)
    ]
    return Thread(node.id, node.path, node.line, node.is_outdated, comments)


def read_comments(
    client: Client,
    thread_id: str,
    shape: type[Page[_Node]],
    more_fields: str = "",
    first: Page[_Node] | None = None,
) -> list[_Node]:
    document = f"""
query Comments($id: ID!, $after: String) {{ node(id: $id) {{ ... on PullRequestReviewThread {{
  comments(first: 100, after: $after) {{ {PAGE_INFO} nodes {{ {_COMMENT} {more_fields} }} }}
}} }} }}"""

    def read_page(after: str | None) -> Page[_Node]:
        return need(
            client.query(document, {"id": thread_id, "after": after}), "node.comments", shape
        )

    comments = follow(read_page, first, allow_gaps=True)
    return list({comment.id: comment for comment in comments}.values())
