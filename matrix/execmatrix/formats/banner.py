"""The text before an XML or JSON document, which is passed over only if it hides nothing."""

import re
from codecs import BOM_UTF8

from execmatrix.formats.signs import COLOUR
from execmatrix.formats.source import Source

# What is left of an XML report that lost its start.
_REMAINS = r"(?i)</(?:\w++:)?(?:testcase|testsuites?)>|<(?:failure|error|skipped)(?:/>|\s++\w++=)"


def check_banner(banner: bytes, source: Source, first_line: int = 1) -> None:
    """Raises InputError if the banner holds another report, a part of one, or zero bytes."""
    if not banner.replace(BOM_UTF8, b"").strip():
        return
    # Few reports have a banner, and the signs of all other formats take time to load.
    from execmatrix.formats.stray import StrayLines

    stray = StrayLines(source)
    for number, raw in enumerate(banner.splitlines(), first_line):
        line = re.sub(COLOUR, "", raw.decode("utf-8-sig", "replace"))
        if "\0" in line:
            raise source.damaged("has zero bytes, as a crash leaves in place of lost data", number)
        if re.search(_REMAINS, line):
            raise source.damaged("holds the end of another report before its own start", number)
        stray.add(line, number)
    stray.check()
