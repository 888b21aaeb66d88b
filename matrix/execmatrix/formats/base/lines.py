"""The lines of a text report, whatever their ends, without colour codes."""

import codecs
import re
from collections.abc import Iterator

from execmatrix.formats.base.content import COMPRESSED_MARKS, utf16_encoding
from execmatrix.formats.base.markers import COLOUR
from execmatrix.formats.base.source import Source
from execmatrix.formats.base.stray_text import StrayLines
from execmatrix.support.limits import MAX_ENTRY_BYTES, MIB

_BLOCK_BYTES = 64 * 1024
# node:test copies what a test prints into comments, so a lone zero there is no damage.
_PRINTED_ZEROS = r"\s*+# [^\0]*+(?:\0(?!\0)[^\0]*+)++"
_ZEROS = "holds zero bytes, which a crash leaves, and so does UTF-16 text joined to other text"


def line_blocks(source: Source) -> Iterator[tuple[list[str], bool]]:
    """Some lines at a time, and whether they ended. A last line with no end comes alone.

    Raises InputError at the first line that is not text.
    """
    wide = utf16_encoding(source.stream.read(4))
    source.stream.seek(0)
    lines_before = 0
    for text in _whole_lines(source, wide or "utf-8"):
        *lines, last = clean_lines(text)
        if problem := _first_problem(text, [*lines, last], source, wide):
            yield lines[: problem[0]], True
            raise source.damaged(problem[1], lines_before + problem[0] + 1)
        yield lines, True
        lines_before += len(lines)
        if last:
            yield [last], False


def report_lines(source: Source) -> Iterator[tuple[int, str]]:
    """The number and text of each line that fits the `line` of the format's signature.

    Other lines are a log. Raises InputError if they hold a second report, or the last is cut off.
    """
    is_own = re.compile(source.format.signature.line).match
    stray, number = StrayLines(source, own=(source.format.name,)), 0
    for lines, ended in line_blocks(source):
        if not ended and source.options.exit_code != 0:
            raise source.cut_off("is cut off inside its last line", number + 1)
        for line in lines:
            number += 1
            if is_own(text := line.strip()):
                yield number, text
            else:
                stray.add(line, number)
    stray.check()


def _whole_lines(source: Source, encoding: str) -> Iterator[str]:
    """Pieces of text that end at a line end, but for the last and for one that is too long."""
    decode = codecs.getincrementaldecoder(encoding)("replace").decode
    held: list[str] = []
    while block := source.stream.read(_BLOCK_BYTES):
        text = decode(block)
        # A carriage return at the very end may be half of a line end.
        end = text.rfind("\n") + 1 or text.rfind("\r", 0, -1) + 1
        if end:
            yield "".join((*held, text[:end]))
            held = []
        held.append(text[end:])
        if len(held) * _BLOCK_BYTES > MAX_ENTRY_BYTES and sum(map(len, held)) > MAX_ENTRY_BYTES:
            break
    yield "".join(held) + decode(b"", True)


def _first_problem(
    text: str, lines: list[str], source: Source, wide: str | None
) -> tuple[int, str] | None:
    """The index of the first line that cannot be read, and why."""
    has_packed = any(mark in text for mark in COMPRESSED_MARKS)
    if not (has_packed or "\0" in text or len(text) > MAX_ENTRY_BYTES) and (
        not wide or text.isascii()
    ):
        return None
    for index, line in enumerate(lines):
        if has_packed and any(mark in line for mark in COMPRESSED_MARKS):
            return index, "holds compressed data after its text; give each report a file of its own"
        if "\0" in line and not re.fullmatch(_PRINTED_ZEROS, line):
            return index, _ZEROS
        if len(line) > MAX_ENTRY_BYTES:
            return index, f"has a line longer than the limit of {MAX_ENTRY_BYTES // MIB} MiB"
        if wide and not line.isascii() and _hides_report(line, source, wide):
            return index, "is UTF-16, but holds a second report in another encoding"
    return None


def _hides_report(line: str, source: Source, wide: str) -> bool:
    """Read as UTF-16, a report in another encoding looks like one long line of Chinese."""
    # The byte order mark and the line end of the other byte order are no characters.
    if "\ufffe" in line or "\u0a00" in line:
        return True
    narrow, stray = line.encode(wide).decode(errors="replace"), StrayLines(source)
    return any(mark in narrow for mark in COMPRESSED_MARKS) or any(
        map(stray.report_in, clean_lines(narrow))
    )


def clean_lines(text: str) -> list[str]:
    if "\x1b" in text:
        text = re.sub(COLOUR, "", text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\ufeff" in text:  # Each of several joined files may start with a byte order mark.
        text = text.removeprefix("\ufeff").replace("\n\ufeff", "\n")
    return text.split("\n")
