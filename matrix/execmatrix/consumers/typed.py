"""Words and dates as people type them in policies and claims."""

from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import TypeVar

from msgspec import Struct

Word = TypeVar("Word", bound=str)

# Every reading is tried, so that a date which has two is refused.
_DATE_SPELLINGS = (
    "%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"
)  # fmt: skip
_SEPARATORS = str.maketrans("-/.,", "    ")


class Table(Struct, forbid_unknown_fields=True):
    """A TOML table with no other keys than these."""


def word(typed: str, known: Collection[Word], key: str) -> Word:
    spelling = "-".join(typed.lower().replace("_", " ").split())
    for candidate in known:
        if candidate == spelling:
            return candidate
    raise ValueError(f"{key} is {typed!r}; write one of {', '.join(known)}")


def filled(text: str, key: str) -> str:
    if not text.strip():
        raise ValueError(f"{key} is empty")
    return text


def expiry(typed: object) -> date:
    if isinstance(typed, date):
        return typed.date() if isinstance(typed, datetime) else typed
    readings = set()
    for spelling in _DATE_SPELLINGS:
        with suppress(ValueError):
            readings.add(datetime.strptime(str(typed).translate(_SEPARATORS), spelling).date())
    if len(readings) == 1:
        return readings.pop()
    doubt = f"could be {' or '.join(map(str, sorted(readings)))}" if readings else "is no date"
    raise ValueError(f"expires is {typed!r}, which {doubt}; write YYYY-MM-DD, without quotes")


def current_day() -> date:
    """In UTC, so that an entry expires at the same moment on every machine."""
    return datetime.now(UTC).date()
