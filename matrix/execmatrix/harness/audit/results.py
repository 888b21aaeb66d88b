"""What an audit found, and whether a changed outcome is the format's fault or the tool's."""

from collections.abc import Mapping
from typing import Literal, get_args

from msgspec import Struct

from execfixtures.records import outcome_of
from execfixtures.reports.report import CALM, DAMAGE, is_required
from execmatrix.contract.rules.adapters import FIXED_MARKERS_REFINE
from execmatrix.contract.vocabulary import OUTCOMES
from execmatrix.formats.registry import RECORDS, load_format
from execmatrix.protocol.messages import Json

EXIT_CODE = "exit-code"
Fate = Literal["preserved", "lost", "converted"]

# A format's own words. Nobody is asked to know or imitate a tool's marker for, say, a timeout.
_OWN_WORDS: Mapping[str, frozenset[str]] = {
    RECORDS: frozenset(OUTCOMES),
    "junit": frozenset({"pass", "fail", "skip", "tool-error"}),
    "tap": frozenset({"pass", "fail", "skip"}),
    "go-test": frozenset({"pass", "fail", "skip"}),
    "ctrf": frozenset({"pass", "skip"}),
    "sarif": frozenset({"pass", "fail", "skip", "tool-error"}),
}
# These demand a duration of every check, so a 0 is forced on a writer that has none.
NEEDS_DURATION = frozenset({"ctrf", "go-test"})

FaultKind = Literal["green", "converted", "invented"]
# The worst first.
FAULT_KINDS: tuple[FaultKind, ...] = get_args(FaultKind)


def is_trouble(expectation: Json) -> bool:
    """Whether the readers of an ordinary report would show it in red."""
    return is_required(expectation) and expectation["outcome"] not in CALM


def shows_trouble(record: Json) -> bool:
    return record["required"] and outcome_of(record) not in CALM


def fate_of(expectation: Json, record: Json, source: str, target: str) -> Fate:
    """Every format can say that a check did not pass, and that there was trouble."""
    true, got = expectation["outcome"], outcome_of(record)
    if got == "pass" != true or (is_trouble(expectation) and not shows_trouble(record)):
        return "converted"
    if got == true:
        return "preserved"
    # Damage need only show; and a clean scan has no entry, so a report without one is fair.
    if expectation["about"] == DAMAGE or (expectation["name"], true, got) == (None, "pass", "skip"):
        return "lost"
    by_marker = expectation["rule"] == FIXED_MARKERS_REFINE.id and is_trouble(expectation)
    could_say = source == target or (true in _sayable(target) and not by_marker)
    return "converted" if could_say else "lost"


def _sayable(target: str) -> frozenset[str]:
    if target in _OWN_WORDS:
        return _OWN_WORDS[target]
    return frozenset(word.meaning.outcome for word in load_format(target).words) - {"unresolved"}


class Cell(Struct, frozen=True, rename="camel"):
    """How often one outcome went in and another came out."""

    outcome_in: str
    outcome_out: str
    fate: Fate
    count: int


class AuditFinding(Struct, frozen=True, rename="camel"):
    """One fault of the audited command.

    `input` is the smallest report that shows it, and `output` what the command made of that.
    """

    kind: FaultKind
    probe: str
    problem: str
    input: str
    output: str
    exit_code: int | None


class Audit(Struct, frozen=True, rename={"source": "from", "target": "to"}):
    """The result of an audit.

    `refused` names the probes that got a non-zero exit and no report, which is honest.

    `unanswered` names those on which the command hung or was ended by a signal.
    """

    command: list[str]
    source: str
    target: str
    probes: int
    grid: list[Cell]
    faults: list[AuditFinding]
    refused: list[str]
    unanswered: list[str]

    @property
    def faithful(self) -> bool:
        return not self.faults and not self.unanswered
