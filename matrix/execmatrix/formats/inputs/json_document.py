"""Telling which format a JSON document is in, whatever the order of its keys."""

import io
import re
from typing import Any, BinaryIO

from execmatrix.formats.base.json_stream import PIECE_BYTES, RepeatedKey, Skim, StreamedDocument
from execmatrix.formats.inputs import unread
from execmatrix.formats.inputs.recognition import UnrelatedFile, as_utf8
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
_TABLE_PATHS = [
    *(path for row in _BY_KEYS for path in row[1:]),
    *(row.sign for row in unread.JSON),
]
_TELLING_KEYS = {"schemaVersion", "version", "resultId"}.union(
    *(path.replace(".", " ").split() for path in _TABLE_PATHS)
)


def content_of(stream: BinaryIO, name: str = "the report") -> tuple[BinaryIO, int]:
    """The stream as UTF-8, and where its JSON starts."""
    stream = as_utf8(stream, name)
    return stream, _PREAMBLE.match(stream.read(PIECE_BYTES)).end()  # type: ignore[union-attr]


class Document:
    """As much of a file's first JSON value as tells what it is, in little memory.

    Of a large one, `root` holds the start and the keys that some format is known by.
    """

    def __init__(self, stream: BinaryIO, name: str) -> None:
        stream, start = content_of(stream, name)
        stream.seek(start)
        head = stream.read(PIECE_BYTES // 2)
        self._name = name
        outline = StreamedDocument(io.BytesIO(head), name, 0, lambda _: False)
        self.root: Any = outline.root
        # What starts like one of the two formats that grow large is read once less.
        if stream.read(1) and self.format() not in ("ctrf", "sarif"):
            outline = Skim(stream, name, start, _TELLING_KEYS)
            if isinstance(self.root, dict) and isinstance(outline.root, dict):
                listed = {key: value for key, value in self.root.items() if isinstance(value, list)}
                self.root = self.root | outline.root | listed
        self.damage, self.is_followed_by_lines = outline.damage, outline.is_followed_by_lines

    def format(self) -> str | None:
        """The format's name, or None for records, JSON Lines and all else."""
        return _format_of(self.root, self._name)


def _format_of(root: Any, name: str) -> str | None:
    if not isinstance(root, dict):
        return None
    family = str(root.get("schemaVersion")).partition("/")[0]
    if family == "claim-evidence-manifest":
        problem = "is a claim-evidence manifest: it holds judgements, from which no outcome follows"
        raise UnrelatedFile(name, f"{problem}; give the reports that it refers to")
    if family in _BY_VERSION:
        return _BY_VERSION[family]
    if "resultId" in root:
        return None
    # Such a key could disguise a report as some other file, which a folder would pass over.
    for key in ("schemaVersion", "version", "results"):
        if isinstance(root.get(key), RepeatedKey):
            raise InputError(name, f"{key} is written twice")
    if "runs" in root and str(root.get("version")).startswith("2.1"):
        return "sarif"
    if root == {"results": []}:
        return "hyperfine"
    return next(
        (row[0] for row in _BY_KEYS if all(unread.has(root, path) for path in row[1:])), None
    )
