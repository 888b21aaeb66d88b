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
    read_page: Callable[[str | None], Page[Node] | None], first: Page[Node] | None = None
) -> Iterator[Node]:
    """Every node of a list, given a way to read the page after a cursor.

    The client has already refused any null that comes with an error. One without is an entry
    that no longer exists, or a list with nothing in it.
    """
    page = first or read_page(None)
    cursors: set[str] = set()
    while page is not None:
        yield from (node for node in page.nodes or () if node is not None)
        if not page.page_info.has_next_page:
            return
        cursor = page.page_info.end_cursor
        if not cursor or cursor in cursors:
            raise GitHubError("GitHub promised another page, but its cursor does not advance")
        if len(cursors) == _MAX_PAGES:
            raise GitHubError(f"GitHub's list is longer than the limit of {_MAX_PAGES} pages")
        cursors.add(cursor)
        page = read_page(cursor)
        if page is None or page.nodes is None:
            raise GitHubError("GitHub promised another page, but did not send it")
