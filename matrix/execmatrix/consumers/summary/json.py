"""A summary as JSON."""

import msgspec

from execmatrix.consumers.summary import MAX_ROWS, Summary, share_rows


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
    return msgspec.json.format(msgspec.json.encode(document)).decode() + "\n"
