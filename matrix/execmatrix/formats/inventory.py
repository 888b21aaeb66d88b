"""The status inventory: every word that we read, from the tables that the readers use."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from execmatrix.contract.vocabulary import CANDIDATES, Candidate, Outcome, ReasonCode, Stage
from execmatrix.formats.adapting import RUN_WORDS
from execmatrix.formats.json_report import SHAPES
from execmatrix.formats.source import Word
from execmatrix.formats.table import FORMATS, load_format

# What is at stake when a word is taken at face value although it may stand for something else.
RISKS = {"pass": "false green", "fail": "false blame", "skip": "hidden cause"}
_EVERYWHERE = {"every format": RUN_WORDS, "every JSON format": SHAPES.words}


class Row(NamedTuple):
    """`candidates` is empty unless the outcome is unresolved; `risk` is None if `naive` is right."""

    format: str
    word: str
    outcome: Outcome
    reason: ReasonCode
    candidates: tuple[Candidate, ...]
    stage: Stage | None
    ran: bool | None
    required: bool
    assumptions: tuple[str, ...]
    naive: str
    risk: str | None


def inventory(*formats: str) -> list[Row]:
    """The rows of these formats; with none named, of all, and those that they share."""
    own = {name: load_format(name).words for name in formats or FORMATS}
    return list(rows_of(own if formats else _EVERYWHERE | own))


def rows_of(tables: Mapping[str, Sequence[Word]]) -> Iterator[Row]:
    for format, words in tables.items():
        for text, m, naive in words:
            risk = None if m.outcome == naive else RISKS[naive]
            facts = m.candidates, m.stage, m.ran, m.required, m.assumptions
            yield Row(format, text, m.outcome, m.reason, *facts, naive, risk)


def render(rows: Iterable[Row], markdown: bool = False) -> str:
    """A table for each format."""
    from tabulate import tabulate

    by_format: dict[str, list[list[str]]] = {}
    for row in rows:
        cells = _cells(row)
        if markdown:
            # As code, a word such as <failure> stays text.
            cells[0] = f"`` {row.word} ``" if "`" in row.word else f"`{row.word}`"
            cells[0] = cells[0].replace("|", r"\|")
        by_format.setdefault(row.format, []).append(cells)
    headers = ["Word or sign", "Outcome / reason", "stage", "ran", "Naive", "Risk"]
    sections = []
    for format, table in by_format.items():
        kind = f" (kind: {load_format(format).kind})" if format in FORMATS else ""
        if markdown:
            lines = [headers, ["---"] * len(headers), *table]
            body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
            sections.append(f"### {format}{kind}\n\n{body}")
        else:
            body = tabulate(table, headers, maxcolwidths=[36, 38], disable_numparse=True)
            sections.append(f"{format}{kind}\n\n{body}")
    return "\n\n".join(sections)


def _cells(row: Row) -> list[str]:
    outcome = f"{row.outcome} / {row.reason}"
    if row.candidates:
        every = len(row.candidates) == len(CANDIDATES)
        outcome += f" {{{'all seven' if every else ', '.join(row.candidates)}}}"
    if not row.required:
        outcome += "; not required"
    if row.assumptions:
        outcome += f"; assumes {', '.join(row.assumptions)}"
    ran = "null" if row.ran is None else str(row.ran).lower()
    return [row.word, outcome, row.stage or "null", ran, row.naive, row.risk or "none"]
