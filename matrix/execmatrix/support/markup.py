"""Putting other people's text into Markdown and HTML, where it must stay text."""

import re
from functools import cache
from typing import TYPE_CHECKING

from execmatrix.support.text import printable

if TYPE_CHECKING:
    from jinja2 import Environment

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# An underscore inside a word means nothing, and test names are full of them.
_SPECIAL = re.compile(
    r"[&<>\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+#=]|(?<=\d)[.)](?= |$)"
)
# GitHub finds mentions and issue numbers after it has undone the escapes.
_REFERENCE = re.compile(r"@(?=\S)|#(?=\d)")
_WORD_JOINER = "&#8288;"


def markdown_text(text: str) -> str:
    """One line that reads as this text in a table cell, a list item or a paragraph."""
    line = printable(text).strip(" ")
    escaped = _SPECIAL.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), line)
    return _REFERENCE.sub(rf"\g<0>{_WORD_JOINER}", escaped)


def render_html(package: str, template: str, /, **values: object) -> str:
    """Fill a template from the package's `templates` folder. Every value is escaped.

    The filter `printable` spells out control characters.
    """
    return _environment(package).get_template(template).render(values)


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
    environment.filters["printable"] = printable
    return environment
