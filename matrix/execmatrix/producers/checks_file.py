"""The file in which a project names its checks."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from execmatrix.producers.planning import StatedCheck
from execmatrix.producers.profile import Phrase, Settings
from execmatrix.producers.programs import locate


class ChecksFile(Settings, frozen=True):
    """docs/run.md explains each key."""

    check: tuple[StatedCheck, ...] = ()
    capabilities: tuple[Phrase, ...] = ()
    network: Literal["allowed", "prohibited"] = "allowed"

    def __post_init__(self) -> None:
        if not self.check:
            raise ValueError("it holds no [[check]]")
        for position, check in enumerate(self.check, 1):
            if check.id is None:
                raise ValueError(f"[[check]] number {position} has no id")
        name, count = Counter(check.id for check in self.check).most_common(1)[0]
        if count > 1:
            raise ValueError(f"{count} checks have the id {name!r}")


class Capabilities:
    """Those that are declared, and the name of every program on PATH."""

    def __init__(self, declared: Sequence[str]) -> None:
        self._declared = declared

    def __contains__(self, need: object) -> bool:
        return need in self._declared or locate(str(need), ".") is not None
