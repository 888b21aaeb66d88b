"""Telling which format a JSON document is in, whatever the order of its keys."""

import io
import json
import re
from collections.abc import Mapping
from typing import Any, BinaryIO

from execmatrix.formats.json_outline import PIECE_BYTES, Outline, Repeated
from execmatrix.formats.recognition import Unrelated
from execmatrix.support.errors import InputError

_BY_VERSION = {
    "formal-summary": "formal-summary",
    "loop-run-summary": "loop-summary",
    "benchmark-report": "benchmark-summary",
    "bench-compare": "benchmark-summary",
    "security-finding": "security-summary",
    "security-review": "security-summary",
}
# The first format whose keys are all there. A dot leads into an object, or a list's first item.
_BY_KEYS = (
    ("ctrf", "reportFormat"),
    ("ctrf", "results.tests"),
    ("sarif", "runs.tool"),
    ("sarif", "runs.results"),
    ("pytest-benchmark", "benchmarks", "machine_info"),
    ("pytest-benchmark", "benchmarks.stats"),
    ("verify-lite", "steps", "flags"),
    ("conformance-summary", "events", "schemaErrors", "invariantViolations"),
    ("conformance-summary", "violatedInvariants", "tool"),
    ("conformance-summary", "overall", "results", "violations"),
    ("conformance-summary", "runsAnalyzed", "statusBreakdown", "inputs"),
    ("formal-tool-summary", "ran", "status", "timestamp"),
    ("formal-tool-summary", "present.smt"),
    ("formal-tool-summary", "present", "timestamp"),
    ("security-summary", "audits", "summary"),
    ("security-summary", "audits", "timestamp"),
    ("hyperfine", "results.command"),
)
# A byte order mark, and the lines with which a package manager announces a script.
_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*+(?:[>$] |yarn run )[^\n]*+\n)*+\s*+")


def content_of(stream: BinaryIO) -> tuple[BinaryIO, int]:
    """The stream as UTF-8, and where its JSON starts. PowerShell's `>` writes UTF-16."""
    stream.seek(0)
    head = stream.read(PIECE_BYTES)
    encoding = json.detect_encoding(head)
    if encoding.startswith("utf-16"):
        head = (head + stream.read()).decode(encoding, errors="replace").encode()
        stream = io.BytesIO(head)
    return stream, _PREAMBLE.match(head).end()  # type: ignore[union-attr]


def recognise_json(stream: BinaryIO, name: str) -> str | None:
    """The format's name, or None for records, JSON Lines and all else."""
    stream, start = content_of(stream)
    stream.seek(start)
    head = stream.read(PIECE_BYTES // 2)
    if not head.startswith(b"{"):
        return None
    outline = Outline(io.BytesIO(head), name, 0, lambda _: False)
    format = _format_of(outline.root, name)
    # What starts like one of the two formats that grow large is read once less.
    if format not in ("ctrf", "sarif") and outline.damage and stream.read(1):
        whole = Outline(stream, name, start, lambda _: True, "runs").root
        if isinstance(whole, dict):
            listed = {k: v for k, v in (outline.root or {}).items() if isinstance(v, list)}
            format = _format_of(whole | listed, name)
    return format


def _format_of(root: Any, name: str) -> str | None:
    if not isinstance(root, dict):
        return None
    family = str(root.get("schemaVersion")).partition("/")[0]
    if family == "claim-evidence-manifest":
        problem = "is a claim-evidence manifest: it holds judgements, from which no outcome follows"
        raise Unrelated(name, f"{problem}; give the reports that it refers to")
    if family in _BY_VERSION:
        return _BY_VERSION[family]
    if "resultId" in root:
        return None
    # Such a key could disguise a report as some other file, which a folder would pass over.
    for key in ("schemaVersion", "version", "results"):
        if isinstance(root.get(key), Repeated):
            raise InputError(name, f"{key} is written twice")
    if "runs" in root and str(root.get("version")).startswith("2.1"):
        return "sarif"
    if root == {"results": []}:
        return "hyperfine"
    return next((row[0] for row in _BY_KEYS if all(_has(root, path) for path in row[1:])), None)


def _has(value: Any, path: str) -> bool:
    for key in path.split("."):
        if isinstance(value, list) and value:
            value = value[0]
        if not isinstance(value, Mapping) or key not in value:
            return False
        value = value[key]
    return True
