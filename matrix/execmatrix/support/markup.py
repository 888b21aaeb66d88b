"""Putting other people's text into Markdown, HTML and JSON, where it must stay text."""

import re
from functools import cache
from typing import TYPE_CHECKING

import msgspec

from execmatrix.support.text import LOG_COMMAND, without_controls

if TYPE_CHECKING:
    from jinja2 import Environment

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# An underscore inside a word means nothing, and test names are full of them.
_SPECIAL = re.compile(
    r"[&<>\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+#=:^]|(?<=\d)[.)](?= |$)"
)
# GitHub finds mentions and issue numbers after it has undone the escapes.
_REFERENCE = re.compile(r"@(?=\S)|#(?=\d)")
_WORD_JOINER = "&#8288;"
# The control characters that JSON need not escape.
_RAW_IN_JSON = re.compile(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def markdown_text(text: str) -> str:
    """One line that reads as this text in a table cell, a list item or a paragraph."""
    line = without_controls(text).strip(" ")
    escaped = _SPECIAL.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), line)
    return _by_reference(_REFERENCE.sub(rf"\g<0>{_WORD_JOINER}", escaped))


def _by_reference(markup: str) -> str:
    """It reads the same, and a CI service finds no command in it if it is printed to a log."""
    return LOG_COMMAND.sub(lambda found: f"&#{ord(found[0])};", markup)


def json_text(value: object, indent: int = 2) -> str:
    """JSON in which neither a terminal nor a CI service finds a command. The value is the same."""
    text = msgspec.json.format(msgspec.json.encode(value), indent=indent).decode()
    for pattern in _RAW_IN_JSON, LOG_COMMAND:
        text = pattern.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return text


def render_html(package: str, template: str, /, **values: object) -> str:
    """Fill a template from the package's `templates` folder. Every value is escaped.

    The filter `printable` spells out control characters.
    """
    return _by_reference(_environment(package).get_template(template).render(values))


@cache
def _environment(package: str) -> "Environment":
    import jinja2  # Slow to import.

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["printable"] = without_controls
    return environment
