"""Any valid records, with at most one fault somewhere among them."""

from execfixtures.awkward import AWKWARD, awkward_records
from execfixtures.case import Json, Scenario
from execfixtures.dice import Dice
from execfixtures.records import any_record, several
from execfixtures.situations import ARTIFACT_STATUSES
from execfixtures.validator.changes import CHANGES
from execfixtures.validator.flaws import FLAWS
from execfixtures.validator.parts import SEQUENCES, comparing, joined, validating, written


def explore(dice: Dice, offered: frozenset[str]) -> Scenario:
    records = several(dice, 6, lambda: any_record(dice))
    if dice.flip():
        records += awkward_records(dice, dice.pick(list(AWKWARD)))
    index = dice.number(0, len(records))
    return (_pair if dice.flip() else _file)(dice, records, index)


def _file(dice: Dice, records: list[Json], index: int) -> Scenario:
    layout = dice.pick(SEQUENCES if records else (*SEQUENCES, "single"))
    flaw = dice.pick(FLAWS) if dice.flip() else None
    texts = list(map(written, records))
    if flaw:
        artifact, required = dice.pick(ARTIFACT_STATUSES), dice.flip()
        texts.insert(index, flaw.text(dice, layout, artifact=artifact, required=required))
    else:
        texts.insert(index, written(any_record(dice), layout))
    return validating(dice, joined(texts, layout), layout, *([flaw.rules] if flaw else []))


def _pair(dice: Dice, records: list[Json], index: int) -> Scenario:
    change = dice.pick(CHANGES) if dice.flip() else None
    pair = change.pair(dice, dice.pick(ARTIFACT_STATUSES)) if change else [any_record(dice)] * 2
    before, after = ([*records[:index], one, *records[index:]] for one in pair)
    broken = [change.rules] if change else []
    layouts = (dice.pick(SEQUENCES), dice.pick(SEQUENCES))
    return comparing(dice, before, dice.shuffled(after), *broken, layouts=layouts)
