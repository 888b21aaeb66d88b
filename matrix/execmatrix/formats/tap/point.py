"""One `ok` or `not ok` line with its diagnostics, and what it means.

A YAML parser would not do: Vitest's blocks are not valid YAML.
"""

import re
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from execmatrix.contract.classification import CONTRADICTORY, INCOMPLETE, PASSED, Classification
from execmatrix.formats.base import markers
from execmatrix.formats.base.carry import CARRIER
from execmatrix.formats.base.markers import FAILED, milliseconds

_KEYS = frozenset(
    ("duration_ms", "type", "failureType", "exitCode", "signal", "error", "message", CARRIER)
)
_ERROR_KEYS = ("name", "message")
_BLOCK_SCALARS = ("|", "|-", "|+", ">", ">-", ">+")


class YamlBlock:
    """A YAML block. `fields` holds each value's first line, by keys such as `error.name`."""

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


_DIRECTIVE = re.compile(r"(?i)#\s*+(skip[^\s:]*+|todo\b):?\s*+(.*)")
# With no space on either side it is part of a name, as in `Range#skip` or a URL.
_HASH = r"(?<!\S)#|#(?!\S)|#(?=SKIP\b)"
_TRAILER = (
    r"(?<!\\)(?=#)(?:# (?:time=|in )(?P<time>[\d.,]++) ?(?P<unit>ms|s) ?)?"
    r"(?P<timeout># timeout after \d++ ?s)?\{?$"
)
_UNENDED = (
    "the last line has no line end, so a # SKIP or subtests may have been cut off it; "
    "if the file is whole, end it with a line break"
)
_EXPECTED = r"(?<!\S)# (?:EXPECTED FAILURE|XFAIL)(?!\S)\s*+(.*)"
_KERNEL_DIRECTIVE = r"(?i)(?<!\S)# (?:(skip|xfail|xpass|timeout|error)(?!\S)|exit=\d++$)\s*+(.*)"
# What the Linux kernel's directives mean on an `ok` line and on a `not ok` line.
KERNEL_DIRECTIVES: Mapping[str, tuple[Classification, Classification]] = {
    "SKIP": (markers.SKIPPED, markers.SKIPPED),
    "XFAIL": (markers.EXPECTED_FAILURE, markers.EXPECTED_FAILURE),
    "XPASS": (markers.TO_DO, FAILED),
    "TIMEOUT": (CONTRADICTORY, markers.TIMED_OUT),
    "ERROR": (CONTRADICTORY, markers.BROKE),
}
_ESCAPED = r"\\([\\#])"


class TestPoint(Struct, gc=False):
    """A test line, the top of its YAML block (`fields`), and the text after it (`notes`)."""

    indent: int
    ok: bool
    number: int
    text: str
    line: int
    fields: dict[str, str] | None = None
    notes: list[str] | None = None
    ended: bool = True
    # Written by KUnit or kselftest, whose directives differ.
    kernel: bool = False


# Name, meaning, word, duration and message.
Reading: TypeAlias = tuple[str, Classification, str, float | None, str | None]


class TapMarker(NamedTuple):
    """A marker that refines `not ok`. Each pattern must match at the start of its field.

    The fields are YAML keys, and the point's `name`, `trailer` and `notes`.
    """

    shown: str
    meaning: Classification
    patterns: Mapping[str, str]


_NODE_FILE = {"failureType": "testCodeFailure$", "error": "test failed$"}

# The first that fits counts.
MARKERS = tuple(TapMarker(*row) for row in (
    ("node: `failureType: 'testTimeoutFailure'`", markers.TIMED_OUT,
     {"failureType": "testTimeoutFailure$"}),
    ("node: `failureType: 'hookFailed'`", markers.SETUP_BROKE, {"failureType": "hookFailed$"}),
    ("node: `failureType: 'cancelledByParent'`, duration 0", markers.CANCELLED_EARLY,
     {"failureType": "cancelledByParent$", "duration_ms": "0$"}),
    ("node: `failureType: 'cancelledByParent'` or `'testAborted'`", markers.CANCELLED,
     {"failureType": "(?:cancelledByParent|testAborted)$"}),
    ("node: a file's `signal:` is a crash signal", markers.CRASHED,
     _NODE_FILE | {"signal": markers.CRASH_SIGNAL}),
    ("node: a file's `signal:` is another signal", markers.TERMINATED,
     _NODE_FILE | {"signal": "SIG"}),
    ("node: a file's `exitCode: N`", markers.BROKE, _NODE_FILE | {"exitCode": r"\d"}),
    ("vitest: message `Test timed out in Nms.` or `Hook timed out in Nms.`", markers.TIMED_OUT,
     {"error.message": markers.VITEST_TIMEOUT}),
    ("vitest: an `error` of a line named for a test file", markers.SETUP_BROKE,
     {"error.name": ".", "name": r"\S*\.(?:test|spec)\.[cm]?[jt]sx?$"}),
    ("mocha: text `Timeout of Nms exceeded.`", markers.TIMED_OUT, {"notes": markers.MOCHA_TIMEOUT}),
    ('mocha: name `"before all" hook`, and the other three hooks', markers.SETUP_BROKE,
     {"name": markers.MOCHA_HOOK}),
    ("bats: `# timeout after Ns`", markers.TIMED_OUT, {"trailer": "# timeout after"}),
    ("bats: comment `# Received SIGINT, aborting ...`", markers.CANCELLED,
     {"notes": rf"(?:.*+\n)*?{markers.BATS_INTERRUPT}(?m:$)"}),
    ("bats: comment ``# (from function `setup'``, or another setup or teardown function",
     markers.SETUP_BROKE, {"notes": markers.BATS_SETUP}),
    ("bats: name `setup_file failed`, or `teardown_file`, `setup_suite`, `teardown_suite`",
     markers.SETUP_BROKE, {"name": "(?:setup|teardown)_(?:file|suite)(?: failed)?$"}),
))  # fmt: skip
_FIELDS_OF_MARKERS = [(next(iter(marker.patterns)), marker) for marker in MARKERS]


def read_point(point: TestPoint) -> Reading:
    name, fields = point.text, point.fields or {}
    directive = trailer = duration = None
    if "#" in name or "\\" in name:
        name, directive, trailer = _split(name, point.ok)
    if trailer and (amount := trailer["time"]):
        duration = milliseconds(amount if trailer["unit"] == "s" else amount + "e-3")
    elif "duration_ms" in fields:
        duration = milliseconds(fields["duration_ms"] + "e-3")
    word = "ok" if point.ok else "not ok"
    if "# " in point.text and (own := _tools_directive(point)):
        return own[0], own[1], word, duration, own[2]
    if directive:
        if directive[1].lower() == "todo":
            meaning = markers.TO_DO if point.ok else markers.EXPECTED_FAILURE
        else:
            meaning = markers.SKIPPED if point.ok else CONTRADICTORY
        return (name, meaning, word, duration, directive[2].removeprefix("-").strip() or None)
    # The time that bats appends comes last, while a brace may follow `time=`.
    if point.ok and (point.ended or (trailer and trailer[0].startswith("# in "))):
        return name, PASSED, word, duration, None
    if point.ok:
        return name, INCOMPLETE, word, None, _UNENDED
    notes = point.notes or [""]
    message = (
        fields.get("error.message") or fields.get("message") or fields.get("error") or notes[0]
    )
    fields = fields | {
        "name": name,
        "trailer": (trailer and trailer["timeout"]) or "",
        "notes": "\n".join(notes),
    }
    return (name, _refined(fields), word, duration, message.strip() or None)


def _tools_directive(point: TestPoint) -> tuple[str, Classification, str | None] | None:
    """The name, meaning and message, if the line has a directive that TAP itself lacks."""
    meaning, fields = None, point.fields or {}
    if point.kernel and (found := re.search(_KERNEL_DIRECTIVE, point.text)):
        meaning = KERNEL_DIRECTIVES.get((found[1] or "").upper(), (PASSED, FAILED))[not point.ok]
        message = found[0].removeprefix("# ")
    elif found := re.search(_EXPECTED, point.text):
        # node:test writes `not ok` for a test that was expected to fail, but passed.
        if point.ok or fields.get("failureType") == "expectedFailure":
            meaning = markers.EXPECTED_FAILURE if point.ok else FAILED
        message = found[1] if point.ok else fields.get("error", "")
    if not (found and meaning) or meaning is PASSED:
        return None
    name, earlier, _ = _split(point.text[: found.start()], point.ok)
    return None if earlier else (name, meaning, message or None)


def _split(text: str, ok: bool) -> tuple[str, re.Match[str] | None, re.Match[str] | None]:
    """The name, the directive and the trailer that a tool appends, such as its time."""
    trailer = re.search(_TRAILER, text)
    if trailer:
        text = text[: trailer.start()]
    hashes = re.finditer(_HASH, re.sub(_ESCAPED, "__", text))
    # bats does not escape # in names. Only the first can excuse a failure, as the standard says.
    found = (_DIRECTIVE.match(text, each.start()) for each in islice(hashes, None if ok else 1))
    directive = next(filter(None, found), None)
    name = text[: directive.start()] if directive else text
    return re.sub(_ESCAPED, r"\1", name).strip(), directive, trailer


def _refined(fields: Mapping[str, str]) -> Classification:
    for first, marker in _FIELDS_OF_MARKERS:
        if fields.get(first) and all(
            re.match(pattern, fields.get(field, "")) for field, pattern in marker.patterns.items()
        ):
            return marker.meaning
    return FAILED
