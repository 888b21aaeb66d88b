"""Whether a record speaks of the revision that is demanded."""

from typing import Literal

from execmatrix.contract.records import Record
from execmatrix.contract.rules.consumers import DIRTY_TREE


def mismatch(record: Record, revision: str) -> Literal["other-revision", "edited-tree"] | None:
    """Why the record is no evidence for the revision, if it is none."""
    if record.subject.revision != revision:
        return "other-revision"
    return "edited-tree" if DIRTY_TREE in record.limitations else None
