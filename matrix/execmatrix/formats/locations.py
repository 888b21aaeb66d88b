"""Where a test or finding is, as the keys `file` and `line` of a record's configuration."""

from msgspec.structs import force_setattr

from execmatrix.contract.records import Record

MAX_LINE = 10**9


def locate(record: Record, file: object, line: object) -> None:
    """Adds what the report states to a record that was just made. A line needs a file.

    It changes the record in place, since a copy of each would slow a large report by a third.
    """
    if type(file) is str and file:
        has_line = type(line) is int and 0 < line <= MAX_LINE
        place = {"file": file, "line": line} if has_line else {"file": file}
        if record.configuration:
            place |= record.configuration
        force_setattr(record, "configuration", place)
