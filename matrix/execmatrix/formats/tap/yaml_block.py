"""The few keys that we need from a test line's YAML block.

A YAML parser would not do: Vitest's blocks are not valid YAML.
"""

from execmatrix.formats.carry import CARRIER

_KEYS = frozenset(
    ("duration_ms", "type", "failureType", "exitCode", "signal", "error", "message", CARRIER)
)
_ERROR_KEYS = ("name", "message")
_BLOCK_SCALARS = ("|", "|-", "|+", ">", ">-", ">+")


class YamlBlock:
    """`fields` holds each value's first line. Vitest's nested keys are `error.name` and so on."""

    def __init__(self, margin: str) -> None:
        self.fields: dict[str, str] = {}
        self.margin = margin
        self._key = ""

    def ends_with(self, line: str) -> bool:
        """Takes the next line that has the margin."""
        line = line[len(self.margin) :].rstrip()
        if line == "...":
            return True
        key, _, value = line.partition(":")
        if line[:1] not in " \t":
            self._key = key
            if key in _KEYS:
                self.fields.setdefault(key, _unquoted(value.strip()))
        elif line and self.fields.get(self._key) in _BLOCK_SCALARS:
            self.fields[self._key] = line.strip()
        elif self._key == "error" and not self.fields["error"] and key.strip() in _ERROR_KEYS:
            self.fields.setdefault(f"error.{key.strip()}", _unquoted(value.strip()))
        return False


def _unquoted(value: str) -> str:
    if value.startswith("'"):
        return value[1:].removesuffix("'").replace("''", "'")
    if value.startswith('"'):
        return value[1:].removesuffix('"').replace('\\"', '"')
    return value
