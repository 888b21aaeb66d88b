"""How times, digests and placeholders are spelled, in patterns that JSON Schema can use too."""

import re
from collections.abc import Collection
from datetime import datetime

_YEAR = "(?:[1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
_FOURTH = "(?:0[48]|[2468][048]|[13579][26])"
_DAY = (
    "(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31"
)
_DATE = f"(?:{_YEAR}-(?:{_DAY})|(?:[0-9]{{2}}{_FOURTH}|{_FOURTH}00)-02-29)"
_CLOCK = "(?:[01][0-9]|2[0-3]):[0-5][0-9]"

TIME = re.compile(rf"{_DATE}[Tt]{_CLOCK}:(?:[0-5][0-9]|60)(?:\.[0-9]+)?(?:[Zz]|[+-]{_CLOCK})")
DIGEST = re.compile("sha256:[0-9a-f]{64}")
SIGNAL = re.compile("SIG[A-Z][A-Z0-9]*(?:[+-][0-9]+)?")

_PLACEHOLDER_WORDS = ("unknown", "n/a", "none", "null", "undefined", "unspecified", "tbd")
# JSON Schema has no flag for letter case.
_ANY_CASE = "|".join(
    re.sub("[a-z]", lambda letter: f"[{letter[0].upper()}{letter[0]}]", word)
    for word in _PLACEHOLDER_WORDS
)
PLACEHOLDER = re.compile(rf"[ \t\r\n]*(?:(?:{_ANY_CASE}|[-?]|(?:sha256:)?0{{7,}})[ \t\r\n]*)?")


_DIGITS_TO_ONES = bytes.maketrans(b"023456789", b"111111111")
_SIXTY_OR_MORE = re.compile(b":[6-9]")


_HEX_TO_ZEROS = bytes.maketrans(b"123456789abcdef", b"0" * 15)
_DIGEST_START = b"\nsha256:"
_DIGEST_SHAPE = (_DIGEST_START + b"0" * 64).translate(_HEX_TO_ZEROS)


def none_if_placeholder(text: str | None) -> str | None:
    """The text, or None where it only stands in for something that was not observed."""
    return None if text is None or PLACEHOLDER.fullmatch(text) else text


def plain_times(texts: list[str]) -> list[datetime] | None:
    """Their instants, if a quick proof shows that all match TIME. Others need a closer look.

    Many times share few shapes, so the pattern checks the shapes and Python the calendar.
    """
    joined = "\n".join(texts).encode()
    shapes = joined.translate(_DIGITS_TO_ONES).split(b"\n")
    # Some versions of Python take 24:00, or an offset of 99 minutes.
    if (
        len(shapes) != len(texts)
        or b"T24" in joined
        or b"t" in joined
        or _SIXTY_OR_MORE.search(joined)
        or not all(TIME.fullmatch(shape.decode()) for shape in set(shapes))
    ):
        return None
    try:
        return list(map(datetime.fromisoformat, texts))
    except ValueError:
        return None


def all_digests(texts: Collection[str]) -> bool:
    """Whether all match DIGEST, several times as fast as asking the pattern about each."""
    joined = "\n".join(["", *texts]).encode()
    shaped = joined.translate(_HEX_TO_ZEROS) == _DIGEST_SHAPE * len(texts)
    return shaped and joined.count(_DIGEST_START) == len(texts)


def parse_time(text: str) -> datetime:
    """The instant that a text matching TIME names, to the microsecond."""
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        # RFC 3339 allows two things that Python does not: a lower-case z and a leap second.
        if text[17:19] == "60":
            return parse_time(f"{text[:17]}59{text[19:]}").replace(microsecond=999_999)
        return datetime.fromisoformat(text.upper())


def is_before(time: str, other: str) -> bool:
    """Compares two texts that match TIME, to their last digit."""
    instant, other_instant = parse_time(time), parse_time(other)
    if instant != other_instant:
        return instant < other_instant
    return _seconds(time) < _seconds(other)


def _seconds(time: str) -> str:
    """In a spelling that sorts as the number does."""
    return time[17 : -1 if time[-1] in "Zz" else -6].replace(".", "").rstrip("0")
