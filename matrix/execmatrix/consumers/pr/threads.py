"""Review threads: reading them, replying, and resolving once the reply is visible."""

import time
from typing import NamedTuple, TypeVar

from msgspec import Struct

from execmatrix.consumers.pr.github.address import (
    Actor,
    PullRequest,
    connect,
    pull_request_query,
    query_pull_request,
)
from execmatrix.consumers.pr.github.client import (
    DEFAULT_TIMEOUT_SECONDS,
    PAGE_INFO,
    Client,
    GitHubError,
    GraphNode,
    Page,
    optional_field,
    paginate,
    required_field,
)
from execmatrix.support.errors import ExecmatrixError

_COMMENT = "id body author { login }"
_THREADS = pull_request_query(
    "Threads",
    f"""reviewThreads(first: 100, after: $after) {{ {PAGE_INFO} nodes {{
      id isResolved isOutdated path line
      comments(first: 20) {{ {PAGE_INFO} nodes {{ {_COMMENT} }} }}
    }} }}""",
    paged=True,
)


_MAX_REPLY_CHARACTERS = 65_536
_SECONDS_BETWEEN_MUTATIONS = 1

_DRAFTS = pull_request_query("Drafts", "id reviews(states: [PENDING], first: 1) { nodes { id } }")
_THREAD = """
query Thread($id: ID!) { node(id: $id) { ... on PullRequestReviewThread {
  isResolved viewerCanReply viewerCanResolve pullRequest { id }
} } }"""
# Two requests, because one would go on to resolve after its reply had failed.
_REPLY = """
mutation Reply($id: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $id, body: $body}) {
    comment { id state }
  }
}"""
_RESOLVE = """
mutation Resolve($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { isResolved } } }
"""
_DRAFT_ADVICE = "submit or delete your draft review, then run this again; nothing was resolved"


class Comment(Struct, frozen=True):
    """A comment in a review thread.

    The author is None for a deleted account. The body is a stranger's text.
    """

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


class CommentNode(GraphNode, frozen=True):
    """A comment as GitHub sends it."""

    id: str
    body: str
    author: Actor | None


def pr_threads(
    pull_request: str | None = None, *, timeout: float = DEFAULT_TIMEOUT_SECONDS
) -> list[Thread]:
    """Every unresolved review thread of `OWNER/REPO#N`, a URL, or else the current branch."""
    with connect(pull_request, timeout) as (client, pull):
        return read_threads(client, pull)[0]


class _ThreadNode(GraphNode, frozen=True):
    """A review thread as GitHub sends it."""

    id: str
    is_resolved: bool
    is_outdated: bool
    path: str
    line: int | None
    comments: Page[CommentNode]


_Node = TypeVar("_Node", bound=CommentNode)


def read_threads(client: Client, pull: PullRequest) -> tuple[list[Thread], list[str]]:
    """The unresolved threads, and the ids of the resolved ones."""

    def read_page(after: str | None) -> Page[_ThreadNode]:
        return required_field(
            query_pull_request(client, pull, _THREADS, after=after),
            "reviewThreads",
            Page[_ThreadNode],
        )

    nodes = {node.id: node for node in paginate(read_page)}.values()
    unresolved = [_complete_thread(client, node) for node in nodes if not node.is_resolved]
    return unresolved, [node.id for node in nodes if node.is_resolved]


def _complete_thread(client: Client, node: _ThreadNode) -> Thread:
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
        return required_field(
            client.query(document, {"id": thread_id, "after": after}), "node.comments", shape
        )

    comments = paginate(read_page, first, allow_gaps=True)
    return list({comment.id: comment for comment in comments}.values())


class _ThreadState(GraphNode, frozen=True):
    """Whether a thread is resolved, and what the token may do with it."""

    is_resolved: bool
    viewer_can_reply: bool
    viewer_can_resolve: bool


class _ViewerComment(CommentNode, frozen=True):
    """A comment, with its state and whether the token's owner wrote it."""

    state: str
    viewer_did_author: bool


class _PostedReply(GraphNode, frozen=True):
    """The comment that a reply created."""

    id: str
    state: str


class Resolution(NamedTuple):
    """A thread that now is resolved and holds the reply. `posted` is False if it already did."""

    thread_id: str
    comment_id: str
    posted: bool


def pr_resolve(
    pull_request: str | None,
    thread_id: str,
    reply: str,
    *,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
) -> Resolution:
    """Post the reply, confirm it, then resolve. Calling it again posts no second reply."""
    _check_reply(reply)
    with connect(pull_request, timeout) as (client, pull):
        if client.endpoint.redact(reply) != reply:
            raise ExecmatrixError("the reply is not sent, because it holds the token")
        thread, has_draft = _read_thread(client, pull, thread_id)
        if not thread.is_resolved and not thread.viewer_can_resolve:
            raise GitHubError("this token may not resolve the thread; it needs `contents: write`")
        comment = _find_reply(client, thread_id, reply)
        posted = comment is None
        if comment is None:
            if not thread.viewer_can_reply:
                raise GitHubError("this token may not reply; it needs `pull-requests: write`")
            if has_draft:
                raise GitHubError(f"the reply would be hidden in a draft: {_DRAFT_ADVICE}")
            comment = _post_reply(client, thread_id, reply)
        if comment.state != "SUBMITTED":
            problem = f"the reply is {comment.state}, so nobody else sees it"
            raise GitHubError(f"{problem}: {_DRAFT_ADVICE}")
        if not thread.is_resolved:
            time.sleep(_SECONDS_BETWEEN_MUTATIONS if posted else 0)
            _resolve(client, thread_id)
        return Resolution(thread_id, comment.id, posted)


def _check_reply(reply: str) -> None:
    if not reply.strip():
        raise ExecmatrixError("the reply is empty; say what was done, or why nothing was")
    if len(reply) > _MAX_REPLY_CHARACTERS:
        raise ExecmatrixError(f"the reply is longer than {_MAX_REPLY_CHARACTERS:,} characters")
    try:
        reply.encode()
    except UnicodeEncodeError:
        raise ExecmatrixError("the reply is not UTF-8 text") from None


def _read_thread(client: Client, pull: PullRequest, thread_id: str) -> tuple[_ThreadState, bool]:
    """The thread, and whether the viewer has a draft review on its pull request."""
    of_pull = query_pull_request(client, pull, _DRAFTS)
    data = client.query(_THREAD, {"id": thread_id})
    # Any other kind of node answers with no field at all.
    is_thread = optional_field(data, "node", dict)
    if not is_thread or required_field(data, "node.pullRequest.id", str) != required_field(
        of_pull, "id", str
    ):
        raise GitHubError(f"{thread_id} is no review thread of {pull}; `pr threads` lists the ids")
    return required_field(data, "node", _ThreadState), any(
        optional_field(of_pull, "reviews.nodes", list) or ()
    )


def _find_reply(client: Client, thread_id: str, reply: str) -> _PostedReply | None:
    """The viewer's reply with this text: a submitted one, or else one in a draft."""
    text = _as_stored(reply)
    comments = read_comments(client, thread_id, Page[_ViewerComment], "state viewerDidAuthor")
    # The first comment opens the thread; it answers nothing.
    ours = (
        _PostedReply(comment.id, comment.state)
        for comment in comments[1:]
        if comment.viewer_did_author and _as_stored(comment.body) == text
    )
    return max(ours, key=lambda found: found.state == "SUBMITTED", default=None)


def _as_stored(text: str) -> str:
    return text.replace("\r\n", "\n").strip()


def _post_reply(client: Client, thread_id: str, reply: str) -> _PostedReply:
    try:
        data = client.mutate(_REPLY, {"id": thread_id, "body": reply})
        return required_field(data, "addPullRequestReviewThreadReply.comment", _PostedReply)
    except GitHubError as error:
        if found := _find_reply(client, thread_id, reply):
            return found
        problem = (
            "the reply is not confirmed, so nothing was resolved; it is safe to run this again"
        )
        raise GitHubError(f"{problem}: {error}") from None


def _resolve(client: Client, thread_id: str) -> None:
    try:
        data = client.mutate(_RESOLVE, {"id": thread_id})
        if not required_field(data, "resolveReviewThread.thread.isResolved", bool):
            raise GitHubError("GitHub left it open")
    except GitHubError as error:
        if not required_field(client.query(_THREAD, {"id": thread_id}), "node.isResolved", bool):
            problem = "the reply is posted, but the thread is not resolved; run this again"
            raise GitHubError(f"{problem}: {error}") from None
