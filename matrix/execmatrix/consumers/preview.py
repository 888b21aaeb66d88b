"""What moving to the contract would change for one report: each word, and the verdict."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from msgspec import Struct

from execmatrix.consumers.gate.evaluate import gate
from execmatrix.contract.records import Record, Unresolved
from execmatrix.contract.vocabulary import ArtifactStatus, Candidate, Outcome, ReasonCode
from execmatrix.formats.base.source import AdaptOptions
from execmatrix.formats.inputs.reader import Inputs
from execmatrix.formats.registry import is_format, load_format
from execmatrix.support.errors import InputError
from execmatrix.support.files import StrPath, input_name
from execmatrix.support.secrets import mask_urls
from execmatrix.support.text import plural, printable, shorten

_SHOWN = 50


class PreviewEntry(Struct, frozen=True, gc=False, rename="camel"):
    """One line of a preview: a report's word, and what it becomes.

    `naive` is the old word at face value. `newly_blocks` marks where the verdict changes.
    """

    subject: str
    word: str | None
    naive: str
    outcome: Outcome
    reason: ReasonCode
    candidates: tuple[Candidate, ...]
    artifact_status: ArtifactStatus
    newly_blocks: bool


@dataclass(frozen=True)
class Preview:
    """One report's verdict at face value and under the contract.

    At face value a report is green if it can be read and none of its words says "failed".
    """

    file: str
    entries: list[PreviewEntry]
    was_green: bool
    satisfied: bool
    problems: list[InputError]

    @property
    def before(self) -> str:
        return "green" if self.was_green else "red"

    @property
    def after(self) -> str:
        return "satisfied" if self.satisfied else "blocked"

    def as_json(self) -> dict[str, Any]:
        return {
            "file": self.file,
            "before": self.before,
            "after": self.after,
            "entries": self.entries,
            "problems": [mask_urls(str(problem)) for problem in self.problems],
        }


def preview(
    path: StrPath,
    options: AdaptOptions = AdaptOptions(),  # noqa: B008
    *,
    ignore: Sequence[str] = (),
    filtered: bool = False,
) -> Preview:
    """Each old word of a report beside its honest outcome, and the verdict before and after."""
    inputs = Inputs([path], options, ignore=ignore, filtered=filtered)
    entries: list[PreviewEntry] = []

    def noted() -> Iterator[Record]:
        for record in inputs:
            entries.append(_entry(record))
            yield record

    satisfied = gate(noted()).satisfied and not inputs.problems
    was_green = not inputs.unreadable and all(entry.naive != "fail" for entry in entries)
    return Preview(input_name(path), entries, was_green, satisfied, inputs.problems)


def _entry(record: Record) -> PreviewEntry:
    origin, outcome, reason = record.origin, record.outcome, record.reason.code
    word = origin.value if origin else None
    naive = _naive(origin.format if origin else "", word, outcome, reason)
    if word is None and "attempt" in record.configuration and outcome != "pass":
        naive = "pass"  # An attempt that the report only counts.
    candidates = record.candidates if isinstance(record, Unresolved) else ()
    blocks = record.required and (outcome, record.artifact_status) != ("pass", "real")
    return PreviewEntry(
        record.subject.id, word and mask_urls(word), naive, outcome, reason, candidates,
        record.artifact_status, newly_blocks=blocks and naive != "fail",
    )  # fmt: skip


@cache
def _naive(format: str, word: str | None, outcome: Outcome, reason: ReasonCode) -> str:
    """From the first row that names the word, or else gives the reason."""
    rows = load_format(format).words if is_format(format) else ()
    naming = [
        row
        for row in rows
        if row.text.partition(" (")[0] == word or row.text.startswith((f"`{word}`", f"`<{word}>`"))
    ]
    fitting = [row for row in naming or rows if row.meaning.reason == reason] or naming
    readings = [row.naive for row in fitting] or [
        outcome if outcome in ("fail", "skip") else "pass"
    ]
    # Without a word there was nothing to see, unless every row says otherwise.
    return "pass" if word is None and "pass" in readings else readings[0]


def describe(preview: Preview) -> str:
    from tabulate import tabulate

    # A long report is cut, so what changes comes first.
    entries = sorted(preview.entries, key=lambda entry: not entry.newly_blocks)
    headers = ["Check", "Old word", "Read as", "Honest outcome", "Change"]
    table = tabulate(map(_cells, entries[:_SHOWN]), headers, disable_numparse=True)
    lines = [printable(preview.file), "", table]
    if rest := Counter(entry.outcome for entry in entries[_SHOWN:]):
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in rest.items())
        lines.append(f"... and {counts}; --json lists all")
    change = "stays" if preview.was_green == preview.satisfied else "changes"
    newly = plural(sum(entry.newly_blocks for entry in entries), "check")
    verdict = f"The verdict {change}: {preview.before} at face value, {preview.after} at the gate."
    return "\n".join([*lines, "", f"{verdict} {newly} would newly block."])


def _cells(entry: PreviewEntry) -> list[str]:
    outcome = f"{entry.outcome} / {entry.reason}"
    if 0 < len(entry.candidates) < 7:
        outcome = f"unresolved {{{', '.join(entry.candidates)}}}"
    if entry.artifact_status != "real":
        outcome = f"{entry.artifact_status} {outcome}"
    change = "now blocks" if entry.newly_blocks else ""
    if entry.naive == "fail" and entry.outcome != "fail":
        change = "not shown to fail"
    subject, word = (printable(shorten(text, 60)) for text in (entry.subject, entry.word or "-"))
    return [subject, word, entry.naive, outcome, change]
