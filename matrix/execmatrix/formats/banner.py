"""The text before an XML or JSON document, which is passed over only if it hides nothing."""

import io
import re

from execmatrix.formats.recognition import Unknown, Unrelated, recognise
from execmatrix.formats.source import EmptyInput, Source
from execmatrix.support.errors import InputError

# What is left of a report that lost its start, or that stands amid other text.
_REMAINS = (
    rb"""</[A-Za-z][\w:.-]*+>|["']\s*+/>|<[A-Za-z][\w:.-]*+\s++[\w:.-]++=["']"""
    rb'|"(?:reportFormat|ruleId|resultId|runs|tests|testResults|Action)"\s*+:\s*+["\[]'
    rb'|"status"\s*+:\s*+"(?:passed|failed)"'
    rb"|(?m:^[ \t]*+(?:--- FAIL: |FAIL\t|not ok\b|test result: ))"
)


def check_banner(banner: bytes, source: Source, first_line: int = 1) -> None:
    """Raises InputError if the banner holds another report, a part of one, or zero bytes."""
    if (zero := banner.find(b"\0")) >= 0:
        problem = "has zero bytes, which a crash leaves in place of lost data"
        raise source.damaged(problem, first_line + banner.count(b"\n", 0, zero))
    remains = re.search(_REMAINS, banner) if banner.strip() else None
    if remains or _is_report(banner):
        problem = f"has another report, or a part of one, before its {source.format.title}"
        line = first_line + banner.count(b"\n", 0, remains.start() if remains else 0)
        raise source.damaged(f"{problem}; save each in a file of its own", line)


def _is_report(text: bytes) -> bool:
    try:
        return bool(text.strip() and recognise(io.BytesIO(text), ""))
    except InputError as problem:
        return not isinstance(problem, Unknown | Unrelated | EmptyInput)
