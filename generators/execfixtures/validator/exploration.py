"""Random validator cases: any valid records, with at most one fault among them."""

from execfixtures.case import Json, Scenario
from execfixtures.records import AWKWARD, any_record, awkward_records, several
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import ARTIFACT_STATUSES
from execfixtures.validator.builders import (
    SEQUENCES,
    compare_scenario,
    joined,
    record_text,
    validate_scenario,
)
from execfixtures.validator.comparisons import CHANGES
from execfixtures.validator.invalid import FLAWS


def explore(rng: SeededRandom, offered: frozenset[str]) -> Scenario:
    records = several(rng, 6, lambda: any_record(rng))
    if rng.flip():
        records += awkward_records(rng, rng.pick(list(AWKWARD)))
    index = rng.number(0, len(records))
    return (_pair if rng.flip() else _file)(rng, records, index)


def _file(rng: SeededRandom, records: list[Json], index: int) -> Scenario:
    layout = rng.pick(SEQUENCES if records else (*SEQUENCES, "single"))
    flaw = rng.pick(FLAWS) if rng.flip() else None
    texts = list(map(record_text, records))
    if flaw:
        artifact, required = rng.pick(ARTIFACT_STATUSES), rng.flip()
        texts.insert(index, flaw.text(rng, layout, artifact=artifact, required=required))
    else:
        texts.insert(index, record_text(any_record(rng), layout))
    return validate_scenario(rng, joined(texts, layout), layout, *([flaw.rules] if flaw else []))


def _pair(rng: SeededRandom, records: list[Json], index: int) -> Scenario:
    change = rng.pick(CHANGES) if rng.flip() else None
    pair = change.pair(rng, rng.pick(ARTIFACT_STATUSES)) if change else [any_record(rng)] * 2
    before, after = ([*records[:index], one, *records[index:]] for one in pair)
    broken = [change.rules] if change else []
    layouts = (rng.pick(SEQUENCES), rng.pick(SEQUENCES))
    return compare_scenario(rng, before, rng.shuffled(after), *broken, layouts=layouts)
