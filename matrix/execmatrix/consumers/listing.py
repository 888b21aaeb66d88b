"""Lists that stay short in a terminal, and say how much they leave out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from execmatrix.contract.vocabulary import Outcome
from execmatrix.support.text import printable_inline, shorten

TROUBLE_FIRST: tuple[Outcome, ...] = (
    "fail", "timeout", "tool-error", "invocation-error", "unresolved", "unsupported", "skip", "pass"
)  # fmt: skip
LINE_WIDTH = 200


def one_line(text: str, width: int = LINE_WIDTH) -> str:
    """For text that stands after words of ours, never at the start of a line."""
    return shorten(printable_inline(text[: width + 1]), width)


def bullets(
    items: Iterable[str], total: int, limit: int, indent: int = 2, width: int = LINE_WIDTH
) -> Iterator[str]:
    # The dash keeps a name from starting a line, where a CI service looks for commands.
    shown = [f"{' ' * indent}- {one_line(item, width)}" for item in islice(items, limit)]
    yield from shown
    if total > len(shown):
        yield f"{' ' * indent}... and {total - len(shown):,} more"


def titled(title: str, items: Sequence[str], limit: int = 10) -> Iterator[str]:
    if items:
        yield f"{title}: {len(items):,}"
        yield from bullets(items, len(items), limit)


def tally(counts: Mapping[Outcome, int]) -> str:
    """Such as `2 fail, 40 pass`."""
    return ", ".join(f"{counts[name]:,} {name}" for name in TROUBLE_FIRST if counts.get(name))


def collapse_whitespace(message: str) -> str:
    """A message's lines and indentation, run together."""
    return " ".join(message.split())
