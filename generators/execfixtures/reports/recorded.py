"""Reports that real tools wrote, each with model-labelled outcomes for its checks."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from execfixtures.case import Json

_PACKAGE = Path(__file__).parents[1]
# A wheel has its own copy of the repository's folder.
_PLACES = (_PACKAGE / "recorded", _PACKAGE.parents[1] / "fixtures/recorded")
_FORMAT_OF_LABEL = {
    "go-test-json": "go-test",
    "verify-lite-summary": "verify-lite",
    "benchmark-report": "benchmark-summary",
}


class RecordedReport(NamedTuple):
    """One report, and what its `case.json` says."""

    name: str
    format: str
    path: Path
    label: Json


def recorded_reports() -> Iterator[RecordedReport]:
    """Those that a tool wrote into one file; constructed imitations are left out."""
    folder = next(place for place in _PLACES if place.is_dir())
    for path in sorted(folder.glob("*/case.json")):
        label = json.loads(path.read_bytes())
        format = label["tool"] if label["format"] == "tool-output" else label["format"]
        report = path.with_name(label["file"])
        if label["provenance"] == "recorded" and report.is_file():
            yield RecordedReport(
                path.parent.name, _FORMAT_OF_LABEL.get(format, format), report, label
            )
