"""The lines of a text report, whatever their ends, without colour codes."""

import re
from collections.abc import Iterator

from execmatrix.formats.signs import COLOUR
from execmatrix.formats.source import Source
from execmatrix.support.limits import MAX_ENTRY_BYTES, MIB

_BLOCK_BYTES = 64 * 1024


def line_blocks(source: Source) -> Iterator[tuple[list[str], bool]]:
    """Some lines at a time, and whether they ended. A last line with no end comes alone."""
    lines_before = 0
    while block := source.stream.read(_BLOCK_BYTES):
        rest = source.stream.readline(MAX_ENTRY_BYTES)
        is_too_long = len(rest) == MAX_ENTRY_BYTES
        *lines, last = clean_lines(
            (block if is_too_long else block + rest).decode("utf-8-sig", "replace")
        )
        yield lines, True
        lines_before += len(lines)
        if is_too_long:
            problem = f"has a line longer than the limit of {MAX_ENTRY_BYTES // MIB} MiB"
            raise source.damaged(problem, lines_before + 1)
        if last.strip():
            yield [last], False


def clean_lines(text: str) -> list[str]:
    if "\x1b" in text:
        text = re.sub(COLOUR, "", text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")
