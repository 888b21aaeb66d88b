"""Where a test or finding is, as the keys `file` and `line` of a record's configuration."""

from typing import Any

_MAX_LINE = 2**31 - 1


def location(file: object, line: object) -> dict[str, Any]:
    """The keys that these stated values allow. A line counts from 1, and needs a file."""
    if type(file) is not str or not file:
        return {}
    if type(line) is int and 0 < line <= _MAX_LINE:
        return {"file": file, "line": line}
    return {"file": file}
