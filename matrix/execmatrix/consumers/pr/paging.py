"""Following a GraphQL list to its end."""

from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from msgspec import Struct

from execmatrix.consumers.pr.client import GitHubError

PAGE_INFO = "pageInfo { hasNextPage endCursor }"
_MAX_PAGES = 1000

Node = TypeVar("Node")


class Answer(Struct, frozen=True, rename="camel"):
    """An object in GitHub's answer, with the fields that our query asks for."""


class PageInfo(Answer, frozen=True):
    has_next_page: bool
    end_cursor: str | None


class Page(Answer, Generic[Node], frozen=True):
    page_info: PageInfo
    nodes: list[Node | None] | None


def follow(
    read_page: Callable[[str | None], Page[Node] | None],
    first: Page[Node] | None = None,
    *,
    allow_gaps: bool = False,
) -> Iterator[Node]:
    """Every node of a list, given a way to read the page after a cursor.

    A null entry may stand for a failed check or an open thread, even if no error comes with it.
    So only a list that decides nothing may have gaps.
    """
    page = first or read_page(None)
    cursors: set[str] = set()
    while page is not None:
        if page.nodes is None or (None in page.nodes and not allow_gaps):
            raise GitHubError("GitHub sent a partial page, with null for an entry; try again")
        yield from (node for node in page.nodes if node is not None)
        if not page.page_info.has_next_page:
            return
        cursor = page.page_info.end_cursor
        if not cursor or cursor in cursors:
            raise GitHubError("GitHub promised another page, but its cursor does not advance")
        if len(cursors) == _MAX_PAGES:
            raise GitHubError(f"GitHub's list is longer than the limit of {_MAX_PAGES} pages")
        cursors.add(cursor)
        page = read_page(cursor)
        if page is None:
            raise GitHubError("GitHub promised another page, but did not send it")
