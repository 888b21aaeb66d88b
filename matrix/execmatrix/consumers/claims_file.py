"""The TOML file in which a project states its claims."""

from collections import Counter
from typing import Annotated, Any

import msgspec

from execmatrix.consumers.claims import LADDER, Claim
from execmatrix.consumers.typed import Table, expiry, filled, word
from execmatrix.contract.records import Name
from execmatrix.support.files import StrPath
from execmatrix.support.settings import load_toml


class _Waiver(Table):
    owner: str
    reason: str
    expires: Any

    def __post_init__(self) -> None:
        filled(self.owner, "owner")
        filled(self.reason, "reason")
        self.expires = expiry(self.expires)


class _Claim(Table):
    id: str
    evidence: list[Name]
    assumptions: tuple[str, ...] = ()
    waiver: _Waiver | None = None
    must_reach: str | None = None
    statement: Name | None = None

    def __post_init__(self) -> None:
        filled(self.id, "id")
        if self.must_reach is not None:
            self.must_reach = word(self.must_reach, (*LADDER, "runtime-mitigated"), "must_reach")


class _ClaimsFile(Table):
    claim: Annotated[list[_Claim], msgspec.Meta(min_length=1)]

    def __post_init__(self) -> None:
        for claim_id, count in Counter(claim.id for claim in self.claim).items():
            if count > 1:
                raise ValueError(f"{count} claims have the id {claim_id!r}")


def load_claims(path: StrPath) -> list[Claim]:
    """The `[[claim]]` tables of a TOML file."""
    return msgspec.convert(load_toml(path, _ClaimsFile).claim, list[Claim], from_attributes=True)
