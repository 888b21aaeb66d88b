"""A summary as JSON."""

from execmatrix.consumers.summary.model import MAX_ROWS, Summary, share_rows
from execmatrix.support.markup import json_text


def render(summary: Summary) -> str:
    rows = share_rows(summary.trouble, MAX_ROWS)
    document = {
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
        "troubleOmitted": sum(section.count for section in summary.trouble) - len(rows),
        "claims": summary.claims,
    }
    return json_text(document) + "\n"
