"""Showing other people's text safely."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE

# Control characters, line separators, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# One character of each command that a CI service obeys anywhere in a line of its log: `##[` of
# GitHub and Azure, `##vso[`, `##teamcity[`, and the marks for sections of GitLab and Travis.
LOG_COMMAND = re.compile(
    r"#(?<=##)(?=\w*+\[)|:(?:(?<=section_start:)|(?<=section_end:))(?=\d)"
    r"|:(?:(?<=travis_fold:)|(?<=travis_time:))(?=start|end)"
)
# What they obey at the start: GitHub's `::name::`, even if indented, and Buildkite's headings.
_LEADING_COMMAND = re.compile(r"\s*+(?=::)|(?=(?:---|\+\+\+|~~~|\^\^\^)\s)")


def saved_text(data: bytes, errors: str = "strict") -> str:
    """A file in UTF-8, or in the UTF-16 that PowerShell's `>` writes."""
    is_wide = data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    return data.decode("utf-16" if is_wide else "utf-8-sig", errors)


def with_slashes(path: str) -> str:
    """A path in a report, as a job on every system but Windows names it."""
    return path.replace("\\", "/")


def without_controls(text: str) -> str:
    """One line that cannot move the cursor, recolour a terminal or start a line of its own."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def has_log_command(text: str) -> bool:
    # Most texts hold none of these, which is far quicker to see.
    may_have = "##" in text or "section_" in text or "travis_" in text
    return may_have and LOG_COMMAND.search(text) is not None


def printable_inline(text: str) -> str:
    """As `printable`, for text that stands after words of ours."""
    return LOG_COMMAND.sub(lambda match: _spelled(match[0]), without_controls(text))


def printable(text: str) -> str:
    """One line that neither a terminal nor a CI service takes for a command."""
    line = printable_inline(text)
    if lead := _LEADING_COMMAND.match(line):
        return lead[0] + _spelled(line[lead.end()]) + line[lead.end() + 1 :]
    return line


def _spelled(character: str) -> str:
    return f"\\x{ord(character):02x}"


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
