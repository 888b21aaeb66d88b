"""The report on a terminal."""

from collections import Counter
from collections.abc import Iterator

from tabulate import tabulate

from execmatrix.harness.reports.tables import FailedCase, conclusion, failed_cases, tables
from execmatrix.harness.results import Report
from execmatrix.support.text import plural, printable, shorten

_TROUBLES_SHOWN = 10
_FINDINGS_SHOWN = 3
_STDERR_LINES_SHOWN = 8
_FILE_LINES_SHOWN = 60


def render(report: Report) -> str:
    new = [trouble for trouble in failed_cases(report) if not trouble.result.known_failure]
    blocks = [describe(trouble, len(new) == 1) for trouble in _varied(new)[:_TROUBLES_SHOWN]]
    if len(new) > _TROUBLES_SHOWN:
        blocks.append(
            f"... and {plural(len(new) - _TROUBLES_SHOWN, 'more case')}; report.html has all"
        )
    for title, headers, rows in tables(report):
        cells = [[printable(shorten(cell, 60)) for cell in row] for row in rows]
        blocks.append(f"{title}\n{tabulate(cells, headers, disable_numparse=True)}")
    blocks.append("\n".join(map(printable, conclusion(report))))
    return "\n\n".join(blocks)


def _varied(found: list[FailedCase]) -> list[FailedCase]:
    """One case of each participant and fault before a second of any."""
    seen: Counter[tuple[str, str]] = Counter()

    def rank(trouble: FailedCase) -> int:
        result = trouble.result
        key = (trouble.participant, result.findings[0].rule if result.findings else result.reason)
        seen[key] += 1
        return seen[key]

    return sorted(found, key=rank)


def describe(trouble: FailedCase, with_files: bool = True) -> str:
    return "\n".join(map(printable, _lines(trouble, with_files)))


def _lines(trouble: FailedCase, with_files: bool) -> Iterator[str]:
    result = trouble.result
    yield f"{result.outcome.upper()} {result.id} ({shorten(trouble.participant, 60)})"
    if not result.findings:
        yield f"  {result.reason}: {result.message}"
    else:
        yield f"  {' '.join(result.description.split())}"
    for finding in result.findings[:_FINDINGS_SHOWN]:
        yield f"  {shorten(finding.about, 200)} [{finding.rule}]"
        yield f"    expected: {shorten(finding.expected, 300)}"
        yield f"    got:      {shorten(finding.got, 300)}"
    yield from (f"  {hint}" for hint in trouble.hints[:1])
    for name, text in result.files.items() if with_files else ():
        yield f"  file: {name}"
        lines = text.splitlines()
        shown = [*lines[:_FILE_LINES_SHOWN], *["..."] * (len(lines) > _FILE_LINES_SHOWN)]
        yield from (f"    {shorten(line, 1500)}" for line in shown)
    if lines := result.stderr.strip().splitlines()[-_STDERR_LINES_SHOWN:]:
        yield "  the end of its standard error:"
        yield from (f"    {line[-300:]}" for line in lines)
    yield f"  replay: {result.replay}"
