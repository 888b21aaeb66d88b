"""The output of SPIN and of pan, its verifier, which exits 0 whatever it finds."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from execmatrix.contract.classification import INCOMPLETE, PASSED, Classification, exactly, one_of
from execmatrix.formats.base.markers import EXHAUSTED, SETUP_BROKE, TERMINATED
from execmatrix.formats.base.source import StatusRow
from execmatrix.formats.solvers.output import INCONCLUSIVE, SolverResult, solver_format

_VIOLATION = exactly("counterexample-found")
_OTHER_ERROR = one_of("fail", "tool-error", ran=True)

# Each pattern is matched at the start of a line. Of several, the one listed first counts.
_MARKERS = (
    ("`pan:N:` `assertion violated`, `invalid end state`, `acceptance cycle`, "
     "`non-progress cycle`, `accept stutter`, `claim violated`, `end state in claim reached`",
     r"pan:\d++: (?:assertion violated|invalid end state|acceptance cycle|non-progress cycle"
     "|accept stutter|claim violated|end state in claim reached)", _VIOLATION),
    ("a simulation's `spin: FILE:LINE, Error: assertion violated`",
     r"spin: .*?\bError: assertion violated$", _VIOLATION),
    ("any other `spin: FILE:LINE, Error:`", r"spin: .*?\bError: ", SETUP_BROKE),
    ("`pan: reached -DMEMLIM bound`, `pan: out of memory`, `VECTORSZ too small`",
     "pan: (?:reached -DMEMLIM bound|out of memory|error, VECTORSZ too small)"
     r"|(?:pan:\d++: )?VECTORSZ (?:is )?too small", EXHAUSTED),
    ("`Interrupted`", "Interrupted$", TERMINATED),
    ("`pan:N: depth limit reached`", r"pan:\d++: depth limit reached", INCONCLUSIVE),
    ("any other `pan:N:`", r"pan:\d++: ", _OTHER_ERROR),
    ("`errors: N` above 0", r"State-vector .*, errors: 0*+[1-9]", _VIOLATION),
    ("`error: max search depth too small`", "error: max search depth too small", INCONCLUSIVE),
    ("`Warning: Search not completed`", "Warning: Search not completed", INCONCLUSIVE),
    ("`Bit statespace search`, `Hash-Compact N search`",
     "Bit statespace search|Hash-Compact [^ ]++ search", INCONCLUSIVE),
    ("`requires -a flag to fully verify`", "warning: .*requires -a flag", INCONCLUSIVE),
    ("`(disabled by -A flag)`, `(disabled by -E flag)`", r".*\(disabled by -[AE] flag\)",
     INCONCLUSIVE),
)  # fmt: skip
_MARKER = re.compile("|".join(f"({pattern})" for _, pattern, _ in _MARKERS), re.IGNORECASE)
_FACT = re.compile(
    r"\(Spin Version (?P<version>[\d.]++)"
    r"|(?P<full>Full) statespace search for:"
    r"|never claim\s++\+ \((?!never_\d)(?P<formula>\w++)\)"
    r"|(?P<no_cycles>acceptance\s++cycles|cycle checks)\s++- "
    r"|pan: ltl formula (?P<chosen>\w++)"
    r"|the model contains \d++ never claims: (?P<formulas>.*)"
    r"|State-vector .*, (?P<errors>errors: \d++)",
    re.IGNORECASE,
)

WORDS = (
    StatusRow(
        "`Full statespace search for:` and `errors: 0`, with none of the rest", PASSED, "pass"
    ),
    *(StatusRow(shown, meaning, "pass") for shown, _, meaning in _MARKERS),
    StatusRow("an LTL formula, with acceptance cycles not checked", INCONCLUSIVE, "pass"),
    StatusRow(
        "`pan: ltl formula NAME`, unless all the model's formulas are there", INCONCLUSIVE, "pass"
    ),
    StatusRow("no heading or no `errors: N`", INCOMPLETE, "pass"),
)


@dataclass
class _Search:
    """One run of pan. `markers` holds the first line for each row of the table."""

    markers: dict[int, str] = field(default_factory=dict)
    facts: dict[str, str] = field(default_factory=dict)


def find(lines: Iterable[str], expected: str | None = None) -> Iterator[SolverResult]:
    searches, anything = [_Search()], False
    for line in filter(None, map(str.strip, lines)):
        anything = True
        marker, fact = _MARKER.match(line), _FACT.match(line)
        # Standard error, and what `spin -run` itself printed, may follow the output of its search.
        trails = "requires -a flag" in line or (fact and fact.lastgroup == "formulas")
        if "errors" in searches[-1].facts and (marker or fact) and not trails:
            searches.append(_Search())
        if marker and marker.lastindex:
            searches[-1].markers.setdefault(marker.lastindex - 1, line)
        if fact and fact.lastgroup:
            searches[-1].facts[fact.lastgroup] = fact[fact.lastgroup]
    formulas = {name for s in searches for name in s.facts.get("formulas", "").split(", ") if name}
    all_checked = bool(formulas) and formulas <= {s.facts.get("chosen") for s in searches}
    for search in searches if anything else ():
        meaning, message = _judged(search, all_checked)
        facts = search.facts
        name = facts.get("formula") or facts.get("chosen")
        subject = f"spin ltl {name}" if name else "spin search"
        yield SolverResult(subject, meaning, facts.get("errors"), message, facts.get("version"))


def _judged(search: _Search, all_checked: bool) -> tuple[Classification, str | None]:
    if search.markers:
        row = min(search.markers)
        return _MARKERS[row][2], " ".join(search.markers[row].split())
    facts = search.facts
    if "full" not in facts or "errors" not in facts:
        return INCOMPLETE, "the output holds no summary of a full search"
    if "formula" in facts and "no_cycles" in facts:
        return INCONCLUSIVE, "acceptance cycles were not checked; run pan with -a"
    if "chosen" in facts and not all_checked:
        return (
            INCONCLUSIVE,
            f"of the model's LTL formulas, this search checks only {facts['chosen']}",
        )
    return PASSED, None


FORMAT = solver_format("spin", "SPIN output", find, WORDS)
