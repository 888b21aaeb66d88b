"""The signature of a format: what identifies its reports, in a file or inside another's log."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class Signature(NamedTuple):
    """What identifies a format's reports. Most formats need one field: `root`, `keys` or `line`.

    It serves both to recognise a file and to notice a second report in another report's text.
    Patterns are ASCII regular expressions without named groups or global flags.

    A key set is paths with spaces between them, such as `config suites[].specs`. A dot leads into
    an object, or into a list's first item. A log shows keys without their nesting, so there more
    may be demanded: `[]` or `{}` after a key is the bracket that must open its value, and a path
    that ends in `?` is needed only there.
    """

    # XML: a pattern for the text from the root's name on, without its namespace prefix.
    root: str = ""
    # JSON: key sets, one of which the document or its first line has.
    keys: tuple[str, ...] = ()
    # The document may be an array, whose first item has the keys.
    is_array: bool = False
    # Text and JSON Lines: a pattern for the start of a line, anywhere in a log.
    line: str = ""
    # Endings of names that only its reports have. A folder never passes over such a file.
    suffixes: tuple[str, ...] = ()

    # For recognition only.
    # A pattern for the file's first bytes, which is tried before anything is parsed.
    start: str = ""
    # A test of a JSON object. Of a large one it sees the start, and the members named in `keys`.
    accepts: Callable[[Mapping[str, Any]], bool] | None = None
    # Where the keys of several formats fit, the lowest rank wins, and then the first format.
    rank: int = 0
    # Its documents grow large and their start is proof enough, so the rest is not searched.
    is_large: bool = False

    # For both: the values of `schemaVersion`, up to the slash.
    schemas: tuple[str, ...] = ()

    # For noticing a second report only.
    # In place of `root`: a pattern for any element that gives it away.
    element: str = ""
    # In place of `line`: a pattern for a stripped line that states a result.
    verdict: str = ""
    # Further key sets, which a part of a report shows.
    partial_keys: tuple[str, ...] = ()
    # A pattern for JSON text anywhere in a line.
    excerpt: str = ""
    # Any program may print an object with its `keys`, so in a log they prove nothing.
    has_common_keys: bool = False
    # Whose text it is, in a message, if not the format's name.
    label: str = ""

    def fits_start(self, head: bytes) -> bool:
        return bool(self.start and re.match(self.start.encode(), head))

    def fits_root(self, from_root: bytes) -> bool:
        return bool(self.root and re.match(self.root.encode(), from_root))

    def fits_keys(self, document: Any) -> bool:
        return any(
            all(_has(document, path) for path in keys.split() if not path.endswith("?"))
            for keys in self.keys
        )

    def key_names(self) -> set[str]:
        return {key.rstrip("[]{}?") for keys in self.keys for key in re.split("[ .]", keys)}

    def flat_keys(self) -> list[frozenset[str]]:
        """Each key set without its nesting; a key is followed by its opening bracket, if any."""
        key_sets = (*(() if self.has_common_keys else self.keys), *self.partial_keys)
        return [frozenset(key.rstrip("]}?") for key in re.split("[ .]", keys)) for keys in key_sets]


def _has(value: Any, path: str) -> bool:
    for step in path.split("."):
        if isinstance(value, list) and value:
            value = value[0]
        if not isinstance(value, Mapping) or (key := step.rstrip("[]{}")) not in value:
            return False
        value = value[key]
    return True
