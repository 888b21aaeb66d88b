"""One `ok` or `not ok` line with its diagnostics, and what it means."""

import re
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from execmatrix.contract.meaning import CONTRADICTORY, INCOMPLETE, PASSED, Meaning
from execmatrix.formats import signs
from execmatrix.formats.signs import FAILED, milliseconds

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
KERNEL_DIRECTIVES: Mapping[str, tuple[Meaning, Meaning]] = {
    "SKIP": (signs.SKIPPED, signs.SKIPPED),
    "XFAIL": (signs.EXPECTED_FAILURE, signs.EXPECTED_FAILURE),
    "XPASS": (signs.TO_DO, FAILED),
    "TIMEOUT": (CONTRADICTORY, signs.TIMED_OUT),
    "ERROR": (CONTRADICTORY, signs.BROKE),
}
_ESCAPED = r"\\([\\#])"


class Point(Struct, gc=False):
    """`fields` is the top of its YAML block, and `notes` the comments or text that follow it."""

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
Reading: TypeAlias = tuple[str, Meaning, str, float | None, str | None]


class Marker(NamedTuple):
    """Refines `not ok`. Each pattern must match at the start of its field.

    The fields are YAML keys, and the point's `name`, `trailer` and `notes`.
    """

    shown: str
    meaning: Meaning
    patterns: Mapping[str, str]


_NODE_FILE = {"failureType": "testCodeFailure$", "error": "test failed$"}

# The first that fits counts.
MARKERS = tuple(Marker(*row) for row in (
    ("node: `failureType: 'testTimeoutFailure'`", signs.TIMED_OUT,
     {"failureType": "testTimeoutFailure$"}),
    ("node: `failureType: 'hookFailed'`", signs.SETUP_BROKE, {"failureType": "hookFailed$"}),
    ("node: `failureType: 'cancelledByParent'`, duration 0", signs.CANCELLED_EARLY,
     {"failureType": "cancelledByParent$", "duration_ms": "0$"}),
    ("node: `failureType: 'cancelledByParent'` or `'testAborted'`", signs.CANCELLED,
     {"failureType": "(?:cancelledByParent|testAborted)$"}),
    ("node: a file's `signal:` is a crash signal", signs.CRASHED,
     _NODE_FILE | {"signal": signs.CRASH_SIGNAL}),
    ("node: a file's `signal:` is another signal", signs.TERMINATED,
     _NODE_FILE | {"signal": "SIG"}),
    ("node: a file's `exitCode: N`", signs.BROKE, _NODE_FILE | {"exitCode": r"\d"}),
    ("vitest: message `Test timed out in Nms.` or `Hook timed out in Nms.`", signs.TIMED_OUT,
     {"error.message": signs.VITEST_TIMEOUT}),
    ("vitest: an `error` of a line named for a test file", signs.SETUP_BROKE,
     {"error.name": ".", "name": r"\S*\.(?:test|spec)\.[cm]?[jt]sx?$"}),
    ("mocha: text `Timeout of Nms exceeded.`", signs.TIMED_OUT, {"notes": signs.MOCHA_TIMEOUT}),
    ('mocha: name `"before all" hook`, and the other three hooks', signs.SETUP_BROKE,
     {"name": signs.MOCHA_HOOK}),
    ("bats: `# timeout after Ns`", signs.TIMED_OUT, {"trailer": "# timeout after"}),
    ("bats: comment `# Received SIGINT, aborting ...`", signs.CANCELLED,
     {"notes": rf"(?:.*+\n)*?{signs.BATS_INTERRUPT}(?m:$)"}),
    ("bats: comment ``# (from function `setup'``, or another setup or teardown function",
     signs.SETUP_BROKE, {"notes": signs.BATS_SETUP}),
    ("bats: name `setup_file failed`, or `teardown_file`, `setup_suite`, `teardown_suite`",
     signs.SETUP_BROKE, {"name": "(?:setup|teardown)_(?:file|suite)(?: failed)?$"}),
))  # fmt: skip
_FIELDS_OF_MARKERS = [(next(iter(marker.patterns)), marker) for marker in MARKERS]


def read_point(point: Point) -> Reading:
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
            meaning = signs.TO_DO if point.ok else signs.EXPECTED_FAILURE
        else:
            meaning = signs.SKIPPED if point.ok else CONTRADICTORY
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


def _tools_directive(point: Point) -> tuple[str, Meaning, str | None] | None:
    """The name, meaning and message, if the line has a directive that TAP itself lacks."""
    meaning, fields = None, point.fields or {}
    if point.kernel and (found := re.search(_KERNEL_DIRECTIVE, point.text)):
        meaning = KERNEL_DIRECTIVES.get((found[1] or "").upper(), (PASSED, FAILED))[not point.ok]
        message = found[0].removeprefix("# ")
    elif found := re.search(_EXPECTED, point.text):
        # node:test writes `not ok` for a test that was expected to fail, but passed.
        if point.ok or fields.get("failureType") == "expectedFailure":
            meaning = signs.EXPECTED_FAILURE if point.ok else FAILED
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


def _refined(fields: Mapping[str, str]) -> Meaning:
    for first, marker in _FIELDS_OF_MARKERS:
        if fields.get(first) and all(
            re.match(pattern, fields.get(field, "")) for field, pattern in marker.patterns.items()
        ):
            return marker.meaning
    return FAILED
