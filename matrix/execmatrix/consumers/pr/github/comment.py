"""The one comment that a gate keeps up to date on a pull request."""

import hashlib

from execmatrix.consumers.pr.github.client import (
    PAGE_INFO,
    Client,
    GraphNode,
    Page,
    paginate,
    required_field,
)

_COMMENTS = f"""query GateComments($pull: ID!, $after: String) {{
  node(id: $pull) {{ ... on PullRequest {{
    headRefOid
    comments(first: 100, after: $after) {{ {PAGE_INFO} nodes {{ id body viewerDidAuthor }} }}
  }} }}
}}"""
_ADD = """mutation AddGateComment($id: ID!, $body: String!) {
  addComment(input: {subjectId: $id, body: $body}) { clientMutationId }
}"""
_UPDATE = """mutation UpdateGateComment($id: ID!, $body: String!) {
  updateIssueComment(input: {id: $id, body: $body}) { clientMutationId }
}"""


class _IssueComment(GraphNode, frozen=True):
    """A comment in a pull request's conversation."""

    id: str
    body: str
    viewer_did_author: bool


def keep_comment(client: Client, pull_id: str, head: str, key: str, text: str) -> bool:
    """Write or replace the token's own comment with this key. False if `head` is outdated."""
    marker = f"<!-- execmatrix {hashlib.sha256(key.encode()).hexdigest()[:16]} -->"
    heads = set[str]()

    def read_page(after: str | None) -> Page[_IssueComment]:
        data = client.query(_COMMENTS, {"pull": pull_id, "after": after})
        heads.add(required_field(data, "node.headRefOid", str))
        return required_field(data, "node.comments", Page[_IssueComment])

    comments = paginate(read_page, allow_gaps=True)
    own = next((c for c in comments if c.viewer_did_author and c.body.startswith(marker)), None)
    if heads != {head}:
        return False
    body = f"{marker}\n{text}"
    client.mutate(_UPDATE if own else _ADD, {"id": own.id if own else pull_id, "body": body})
    return True
