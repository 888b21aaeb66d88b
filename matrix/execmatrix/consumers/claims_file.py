"""The TOML file in which a project states its claims."""

from collections import Counter
from datetime import date
from typing import Literal

import msgspec

from execmatrix.consumers.claims import Claim
from execmatrix.contract.records import Name
from execmatrix.support.files import StrPath
from execmatrix.support.settings import Phrase, Table, load_toml


class _Waiver(Table, frozen=True):
    owner: Phrase
    reason: Phrase
    expires: date


class _Claim(Table, frozen=True, rename=None):
    id: Phrase
    evidence: list[Name]
    assumptions: tuple[str, ...] = ()
    waiver: _Waiver | None = None
    must_reach: Literal["tested", "model-checked", "proved", "runtime-mitigated"] | None = None
    statement: Name | None = None


class _ClaimsFile(Table, frozen=True):
    claim: tuple[_Claim, ...] = ()

    def __post_init__(self) -> None:
        if not self.claim:
            raise ValueError("it holds no [[claim]]")
        for claim_id, count in Counter(claim.id for claim in self.claim).items():
            if count > 1:
                raise ValueError(f"{count} claims have the id {claim_id!r}")


def load_claims(path: StrPath) -> list[Claim]:
    """The `[[claim]]` tables of a TOML file."""
    return msgspec.convert(load_toml(path, _ClaimsFile).claim, list[Claim], from_attributes=True)
