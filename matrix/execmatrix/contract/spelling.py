"""How times, digests and placeholders are spelled, in patterns that JSON Schema can use too."""

import re
from datetime import datetime, timedelta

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


def observed(text: str | None) -> str | None:
    """The text, or None where it only stands in for something that was not observed."""
    return None if text is None or PLACEHOLDER.fullmatch(text) else text


def parse_time(text: str) -> datetime:
    """The instant that a text matching TIME names, to the microsecond."""
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        # RFC 3339 allows two things that Python does not: a lower-case z and a leap second.
        if text[17:19] == "60":
            return parse_time(f"{text[:17]}59{text[19:]}") + timedelta(seconds=1)
        return datetime.fromisoformat(text.upper())
