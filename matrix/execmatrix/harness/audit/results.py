"""What an audit found. `--json` prints exactly this."""

from typing import Literal, get_args

from msgspec import Struct

from execmatrix.harness.audit.targets import Fate

FaultKind = Literal["green", "converted", "invented"]
# The worst first.
FAULT_KINDS: tuple[FaultKind, ...] = get_args(FaultKind)


class Cell(Struct, frozen=True, rename="camel"):
    """How often one outcome went in and another came out."""

    outcome_in: str
    outcome_out: str
    fate: Fate
    count: int


class Fault(Struct, frozen=True, rename="camel"):
    """`input` is the smallest report that shows it, and `output` what the command made of that."""

    kind: FaultKind
    probe: str
    problem: str
    input: str
    output: str
    exit_code: int | None


class Audit(Struct, frozen=True, rename={"source": "from", "target": "to"}):
    """`refused` names the probes that got a non-zero exit and no report, which is honest.

    `unanswered` names those on which the command hung or was ended by a signal.
    """

    command: list[str]
    source: str
    target: str
    probes: int
    grid: list[Cell]
    faults: list[Fault]
    refused: list[str]
    unanswered: list[str]

    @property
    def faithful(self) -> bool:
        return not self.faults and not self.unanswered
