"""An audit in words, for the terminal."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from tabulate import tabulate

from execmatrix.contract.vocabulary import OUTCOMES
from execmatrix.harness.audit.results import Audit, AuditFinding, FaultKind
from execmatrix.support.text import plural, printable

_MARKS = {"preserved": "", "lost": "~", "converted": "!"}
_LEGEND = "n preserved   n~ lost: the target cannot say it   n! converted although it could"
_HEADINGS: Mapping[FaultKind, str] = {
    "green": "Bad runs that came out green",
    "converted": "Outcomes that were converted",
    "invented": "Invented facts",
}


def describe(audit: Audit) -> str:
    title = f"{printable(shlex.join(audit.command))}: {audit.source} to {audit.target}"
    parts = [f"{title}, {plural(audit.probes, 'report')}", _grid(audit), _LEGEND]
    parts += _faults(audit)
    for heading, probes in (
        ("Refused, which is honest", audit.refused),
        ("No answer: the command hung or was killed", audit.unanswered),
    ):
        if probes:
            parts.append(f"{heading}: {', '.join(probes)}")
    return "\n\n".join([*parts, _verdict(audit)])


def _grid(audit: Audit) -> str:
    cells: dict[tuple[str, str], list[str]] = defaultdict(list)
    for cell in audit.grid:
        cells[cell.outcome_in, cell.outcome_out].append(f"{cell.count}{_MARKS[cell.fate]}")
    rows, columns = (sorted(set(side), key=_order) for side in zip(*cells, strict=True))
    table = [[row, *(" ".join(cells[row, column]) for column in columns)] for row in rows]
    return tabulate(table, ["in \\ out", *columns], disable_numparse=True)


def _order(outcome: str) -> tuple[int, str]:
    return next((i for i, known in enumerate(OUTCOMES) if known == outcome), len(OUTCOMES)), outcome


def _faults(audit: Audit) -> Iterator[str]:
    """One input is printed once, and probes with the same lesser fault share the smallest."""
    printed: set[str] = set()
    for kind, heading in _HEADINGS.items():
        groups: dict[str, list[AuditFinding]] = defaultdict(list)
        for fault in (fault for fault in audit.faults if fault.kind == kind):
            groups[fault.probe if kind == "green" else fault.problem].append(fault)
        if groups:
            yield heading
        for first, *others in groups.values():
            lines = [f"  {first.probe}: {first.problem}"]
            if others:
                lines.append(f"  (also {', '.join(fault.probe for fault in others)})")
            if first.input in printed:
                lines.append("    (the input is shown above)")
            else:
                shown = first.input.splitlines() or ["(an empty file)"]
                lines += (f"    | {printable(line.expandtabs(4))}" for line in shown)
            printed.add(first.input)
            yield "\n".join(lines)


def _verdict(audit: Audit) -> str:
    if audit.faults:
        counts = Counter(fault.kind for fault in audit.faults)
        details = ", ".join(f"{counts[kind]} {kind}" for kind in _HEADINGS if counts[kind])
        return f"{plural(len(audit.faults), 'fault')}: {details}"
    return (
        "No verdict: some calls gave no answer" if audit.unanswered else "Faithful: no fault found"
    )
