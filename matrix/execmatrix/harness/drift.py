"""How a file differs from what the generators write, in a form that can be read."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import islice, takewhile, zip_longest
from operator import eq
from pathlib import Path
from typing import Literal, NamedTuple

from execmatrix.support.limits import MIB
from execmatrix.support.text import printable, shorten

_LINES_SHOWN = 12
_WIDTH = 110
_LEAD_IN = 40


class Drift(NamedTuple):
    """In `diff`, - marks what the generators write, and + what the file holds."""

    path: str
    kind: Literal["changed", "missing", "extra"]
    diff: tuple[str, ...] = ()

    def __str__(self) -> str:
        return "\n  ".join(map(printable, (f"{self.kind}: {self.path}", *self.diff)))


def changed_lines(blocks: Iterable[bytes], path: Path) -> tuple[str, ...]:
    """The start of a diff from the first block that differs; empty if the file holds the blocks."""
    line, block = 1, b""
    with path.open("rb") as stream:
        for following in blocks:
            if block:
                if (found := stream.read(len(block))) != block:
                    return _shown(block, found + stream.readline(MIB), line)
                line += block.count(b"\n")
            block = following
        found = stream.read(len(block) + MIB)
    return () if found == block else _shown(block, found, line)


def _shown(generated: bytes, found: bytes, first_line: int) -> tuple[str, ...]:
    if generated.replace(b"\r\n", b"\n") == found.replace(b"\r\n", b"\n"):
        return ("only the line endings differ; mark the folder -text in .gitattributes",)
    lines = tuple(islice(_diff(_lines(generated), _lines(found), first_line), _LINES_SHOWN + 1))
    return lines if len(lines) <= _LINES_SHOWN else (*lines[:-1], "...")


def _lines(data: bytes) -> list[str]:
    lines = [line.decode(errors="backslashreplace") for line in data.split(b"\n")]
    return [*lines[:-1], f"{lines[-1]} (no line break)"] if lines[-1] else lines[:-1]


def _diff(generated: list[str], found: list[str], first_line: int) -> Iterator[str]:
    for tag, *ranges in SequenceMatcher(None, generated, found).get_opcodes():
        if tag == "equal":
            continue
        old, new = generated[slice(*ranges[:2])], found[slice(*ranges[2:])]
        for number, pair in enumerate(zip_longest(old, new), start=first_line + ranges[2]):
            # A case is one long line, so the view starts shortly before the first difference.
            same = sum(takewhile(bool, map(eq, pair[0] or "", pair[1] or "")))
            skipped = same - _LEAD_IN if same > _WIDTH - _LEAD_IN else 0
            for sign, text in zip("-+", pair, strict=True):
                if text is not None:
                    view = "..." * bool(skipped) + text[skipped:]
                    yield f"{number:>5} {sign} {shorten(view, _WIDTH)}"
