"""What the readers of solvers' and model checkers' output share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from execmatrix.contract.classification import Classification, one_of
from execmatrix.contract.records import Record, Tool
from execmatrix.formats.base.lines import line_blocks
from execmatrix.formats.base.source import Format, Source, StatusRow
from execmatrix.formats.base.stray_text import StrayLines
from execmatrix.formats.unread import SOLVER, SPIN
from execmatrix.support.errors import InputError

INCONCLUSIVE = one_of("fail", "pass", reason="inconclusive", stage="launched", ran=True)


class SolverResult(NamedTuple):
    """One answer, or one marker of trouble."""

    name: str
    meaning: Classification
    word: str | None
    message: str | None
    version: str | None = None


# Takes the lines and the expected answer. The last line is what follows the last line end.
Finder: TypeAlias = Callable[[Iterable[str], str | None], Iterator[SolverResult]]


def solver_format(name: str, title: str, find: Finder, words: Sequence[StatusRow]) -> Format:
    def read(source: Source) -> Iterator[Record]:
        damage: list[InputError] = []
        for finding in find(_lines(source, damage), source.options.expect_answer):
            source.tool = Tool(name, finding.version, None)
            yield source.record(
                finding.name, finding.meaning, finding.word, message=finding.message
            )
        if damage:
            raise damage[0]

    return Format(name, title, "model-check", read, words, may_be_empty=True)


def _lines(source: Source, damage: list[InputError]) -> Iterator[str]:
    """Damage ends the lines quietly, so that the answer which a finder still holds is kept."""
    tool = source.format.name
    stray = StrayLines(source, own=(SPIN,) if tool == "spin" else (tool, SOLVER))
    number, ended = 0, True
    try:
        for lines, ended in line_blocks(source):  # noqa: B007
            for line in lines:
                number += 1
                stray.add(line, number)
                yield line
        stray.check()
    except InputError as problem:
        damage.append(problem)
    if ended:
        yield ""
