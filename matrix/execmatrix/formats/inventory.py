"""The status inventory: every word that we read, from the tables that the readers use."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from execmatrix.contract.vocabulary import CANDIDATES, Candidate, Outcome, ReasonCode, Stage
from execmatrix.formats.adapt import RUN_WORDS
from execmatrix.formats.base.json_report import SHAPES
from execmatrix.formats.base.source import StatusRow
from execmatrix.formats.registry import FORMATS, added_formats, is_format, load_format

# What is at stake when a word is taken at face value although it may stand for something else.
RISKS = {"pass": "false green", "fail": "false blame", "skip": "hidden cause"}
_EVERYWHERE = {"every format": RUN_WORDS, "every JSON format": SHAPES.words}


class InventoryRow(NamedTuple):
    """One word of one format, and what it means.

    Only an unresolved outcome has `candidates`. `risk` is None if `naive` is right.
    """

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


def inventory(*formats: str) -> list[InventoryRow]:
    """The rows of these formats; with none named, of all, and those that they share."""
    own = {name: load_format(name).words for name in formats or [*FORMATS, *added_formats()]}
    return list(rows_of(own if formats else _EVERYWHERE | own))


def rows_of(tables: Mapping[str, Sequence[StatusRow]]) -> Iterator[InventoryRow]:
    for format, words in tables.items():
        for text, m, naive in words:
            risk = None if m.outcome == naive else RISKS[naive]
            facts = m.candidates, m.stage, m.ran, m.required, m.assumptions
            yield InventoryRow(format, text, m.outcome, m.reason, *facts, naive, risk)


def render(rows: Iterable[InventoryRow], markdown: bool = False) -> str:
    """A table for each format."""
    from tabulate import tabulate  # Slow to import.

    by_format: dict[str, list[list[str]]] = {}
    for row in _merged(rows):
        word = _as_code(row.word) if markdown else row.word
        by_format.setdefault(row.format, []).append([word, *_cells(row)])
    headers = ["Word or sign", "Outcome / reason", "stage", "ran", "Naive", "Risk"]
    sections = []
    for format, table in by_format.items():
        kind = f" (kind: {load_format(format).kind})" if is_format(format) else ""
        if markdown:
            lines = [headers, ["---"] * len(headers), *table]
            body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
            sections.append(f"### {format}{kind}\n\n{body}")
        else:
            body = tabulate(table, headers, maxcolwidths=[36, 38], disable_numparse=True)
            sections.append(f"{format}{kind}\n\n{body}")
    return "\n\n".join(sections)


def _merged(rows: Iterable[InventoryRow]) -> Iterator[InventoryRow]:
    """One row for the qualifiers beside which a word means the same."""
    qualifiers: dict[tuple[InventoryRow, bool], list[str]] = {}
    for row in rows:
        word, _, qualifier = (
            row.word.partition(" (") if row.word.endswith(")") else (row.word, "", "")
        )
        qualifiers.setdefault((row._replace(word=word), bool(qualifier)), []).append(qualifier[:-1])
    for (row, has_qualifiers), alike in qualifiers.items():
        yield row._replace(word=f"{row.word} ({'; '.join(alike)})") if has_qualifiers else row


def _as_code(word: str) -> str:
    """A row that describes a marker in prose has marked its own code."""
    return (word if "`" in word else f"`{word}`").replace("|", r"\|")


def _cells(row: InventoryRow) -> list[str]:
    outcome = f"{row.outcome} / {row.reason}"
    if row.candidates:
        every = len(row.candidates) == len(CANDIDATES)
        outcome += f" {{{'all seven' if every else ', '.join(row.candidates)}}}"
    if not row.required:
        outcome += "; not required"
    if row.assumptions:
        outcome += f"; assumes {', '.join(row.assumptions)}"
    ran = "null" if row.ran is None else str(row.ran).lower()
    return [outcome, row.stage or "null", ran, row.naive, row.risk or "none"]
