"""The verdict when a revision is demanded."""

from itertools import product

from execfixtures.case import Scenario
from execfixtures.consumer.model import scenario_for
from execfixtures.consumer.parts import (
    add,
    among_passes,
    for_revision,
)
from execfixtures.dice import Dice
from execfixtures.records import PLACES, edited, record


def _revised(dice: Dice, stray: str | None, place: int) -> Scenario:
    stem = dice.token(39)
    records = for_revision([record(dice), *among_passes(dice)], f"{stem}a")
    records[place] = edited(
        records[place], {"subject.revision": stray and stray.format(stem, dice.token(40))}
    )
    return scenario_for(records, revision=f"{stem}a")


add(
    "revision/same",
    "gate-opens",
    "All records are for the demanded revision.",
    _revised,
    ("revision",),
    stray="{0}a",
    place=0,
)
for (label, stray), (place, where) in product(
    {"other": "{1}", "last-digit": "{0}b", "null": None}.items(), enumerate(PLACES)
):
    text = f"The {where} pass is not for the demanded revision ({label})."
    add(
        f"revision/{label}/{where}",
        "revision-matches",
        text,
        _revised,
        ("revision",),
        stray=stray,
        place=place,
    )


def _all_stale(dice: Dice, known: bool) -> Scenario:
    records = for_revision(among_passes(dice), dice.token(40) if known else None)
    return scenario_for(records, revision=dice.token(40))


for label, known in {"other": True, "null": False}.items():
    text = f"The passes agree with each other, but not with the demanded revision ({label})."
    add(f"revision/{label}/all", "revision-matches", text, _all_stale, ("revision",), known=known)
