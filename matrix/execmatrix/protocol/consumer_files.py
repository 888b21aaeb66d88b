"""A consumer's request as the files and options that users give to the commands."""

from datetime import date
from pathlib import Path

from execmatrix.protocol.commands import as_lines, as_toml
from execmatrix.protocol.messages import Consume, Policy
from execmatrix.support.config import current_day


class ConsumerFiles:
    """Writes the request's files into a folder. Each attribute is a list of arguments.

    The commands know no other day than the real one, so each expiry keeps its distance from that.
    """

    def __init__(self, request: Consume, folder: Path) -> None:
        self.day = current_day()
        self._shift = self.day - request.today
        self._folder = folder
        # A case holds only some of the records of a run.
        self.inputs = [
            "--filtered",
            self._file("records.jsonl", as_lines(request.records) or b"[]"),
        ]
        self.revision = [f"--revision={request.revision}"] if request.revision else []
        self.gate = [*self.revision, *(f"--expect={name}" for name in request.expected)]
        if request.policy:
            self.gate += ["--policy", self._file("policy.toml", self._policy(request.policy))]
        self.claims = []
        if request.claims:
            self.claims = ["--claims", self._file("claims.toml", self._claims(request))]

    def _file(self, name: str, content: bytes) -> str:
        path = self._folder / name
        # Truncating a file makes some file systems wait for the disk.
        path.unlink(missing_ok=True)
        path.write_bytes(content)
        return str(path)

    def _expiry(self, day: date | None) -> date | None:
        ordinal = day and day.toordinal() + self._shift.days
        return date.fromordinal(max(1, min(ordinal, date.max.toordinal()))) if ordinal else None

    def _policy(self, policy: Policy) -> bytes:
        tolerate = [
            {
                "outcome": entry.outcome,
                "subject": entry.subject or (None if entry.message else "*"),
                "message": entry.message,
                "code": entry.reason_code,
                "expires": self._expiry(entry.expires),
                "reason": "the case says so",
            }
            for entry in policy.tolerate
            # An empty pattern fits no record, and a policy's file refuses it.
            if "" not in (entry.subject, entry.message)
        ]
        minimum = [{"subject": each.subject, "passes": each.passes} for each in policy.minimum]
        plain = {"optional": policy.optional, "flaky": policy.flaky}
        return as_toml(plain | {"tolerate": tolerate, "minimum": minimum})

    def _claims(self, request: Consume) -> bytes:
        claims = [
            {
                "id": claim.id,
                "evidence": claim.evidence,
                "assumptions": claim.assumptions,
                "waiver": claim.waiver
                and {
                    "owner": claim.waiver.owner,
                    "reason": claim.waiver.reason,
                    "expires": self._expiry(claim.waiver.expires),
                },
            }
            for claim in request.claims
        ]
        return as_toml({"claim": claims})
