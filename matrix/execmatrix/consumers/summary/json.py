"""A summary as JSON."""

from msgspec.structs import replace

from execmatrix.consumers.summary.model import Summary
from execmatrix.consumers.summary.rows import MAX_ROWS, Effect
from execmatrix.support.markup import json_text
from execmatrix.support.text import shorten

_TROUBLE: tuple[Effect, ...] = ("blocking", "flaky", "optional")
_MESSAGE_WIDTH = 300


def render(summary: Summary) -> str:
    rows = [
        replace(row, message=row.message and shorten(row.message, _MESSAGE_WIDTH))
        for row in summary.listed(MAX_ROWS, *_TROUBLE)
    ]
    gate = summary.verdict.as_json()
    document = {
        "verdict": gate.pop("verdict"),
        "changes": gate.pop("changes"),
        "counts": summary.counts,
        "breakdown": [
            {
                "outcome": section.outcome,
                "artifactStatus": section.artifact_status,
                "required": section.required,
                "count": section.count,
            }
            for section in summary.sections
        ],
        "problems": summary.problems,
        "trouble": rows,
        "troubleOmitted": summary.count(*_TROUBLE) - len(rows),
        "claims": summary.claims,
        "gate": gate,
    }
    return json_text(document) + "\n"
