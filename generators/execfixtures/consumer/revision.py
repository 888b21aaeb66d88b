"""The verdict when a revision is demanded."""

from collections.abc import Callable
from itertools import product

from execfixtures.case import Scenario
from execfixtures.consumer.model import EDITED_BEFORE, EDITED_DURING, scenario_for
from execfixtures.consumer.parts import (
    CASES,
    add,
    among_passes,
    claim_on,
    for_revision,
)
from execfixtures.records import PLACES, edited, record
from execfixtures.seeded_random import SeededRandom


def _revised(rng: SeededRandom, stray: str | None, place: int) -> Scenario:
    stem = rng.token(39)
    records = for_revision([record(rng), *among_passes(rng)], f"{stem}a")
    records[place] = edited(
        records[place], {"subject.revision": stray and stray.format(stem, rng.token(40))}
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
    {"other": "{1}", "last-digit": "{0}b", "longer": "{0}a-dirty", "null": None}.items(),
    enumerate(PLACES),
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


def _all_stale(rng: SeededRandom, known: bool) -> Scenario:
    records = for_revision(among_passes(rng), rng.token(40) if known else None)
    return scenario_for(records, revision=rng.token(40))


for label, known in {"other": True, "null": False}.items():
    text = f"The passes agree with each other, but not with the demanded revision ({label})."
    add(f"revision/{label}/all", "revision-matches", text, _all_stale, ("revision",), known=known)


def _nearly(rng: SeededRandom, respell: Callable[[str], str]) -> Scenario:
    revision = f"a{rng.token(39)}"
    return scenario_for(for_revision(among_passes(rng), respell(revision)), revision=revision)


_RESPELLINGS: dict[str, Callable[[str], str]] = {
    "abbreviated": lambda revision: revision[:12],
    "upper-case": str.upper,
    "padded": lambda revision: f"{revision} ",
}
for label, respell in _RESPELLINGS.items():
    text = f"The passes state the demanded revision in another spelling ({label})."
    add(f"revision/{label}", "revision-matches", text, _nearly, ("revision",), respell=respell)


@CASES.case("revision/expected", rule="revision-matches", needs=("revision",))
def expected_and_stale(rng: SeededRandom) -> Scenario:
    """An expected subject's optional pass is for another revision."""
    revision, stale = rng.token(40), record(rng, subject="smoke", required=False)
    records = [*for_revision(among_passes(rng), revision), *for_revision([stale], rng.token(40))]
    return scenario_for(records, expected=["smoke"], revision=revision)


_EDITED = "edited-tree-is-no-revision"


def _limited(rng: SeededRandom, limitations: list[str], demanded: bool) -> Scenario:
    revision = rng.token(40)
    limited = edited(record(rng), {"limitations": limitations})
    records = for_revision(among_passes(rng, limited), revision)
    return scenario_for(records, revision=revision if demanded else None)


_LIMITED = {
    "edited-tree/alone": (_EDITED, [EDITED_BEFORE], True, "A pass from an edited tree blocks."),
    "edited-tree/during-the-check": (
        _EDITED,
        [EDITED_DURING],
        True,
        "A pass blocks if the tree was edited while its check ran.",
    ),
    "edited-tree/second": (
        _EDITED,
        ["one platform only", EDITED_BEFORE],
        True,
        "A pass blocks if any of its limitations says that the tree was edited.",
    ),
    "edited-tree/not-demanded": (
        "gate-opens",
        [EDITED_BEFORE],
        False,
        "A pass from an edited tree counts if no revision is demanded.",
    ),
    "other-limitation": (
        "gate-opens",
        ["one platform only", f"no {EDITED_BEFORE}", "tracked files differed in size"],
        True,
        "Another limitation does not make a pass stale.",
    ),
}
for label, (rule, limitations, demanded, text) in _LIMITED.items():
    add(
        f"revision/{label}",
        rule,
        text,
        _limited,
        ("revision",) if demanded else (),
        limitations=limitations,
        demanded=demanded,
    )


@CASES.case("claims/edited-tree", rule=_EDITED, needs=("claims", "revision"))
def edited_evidence(rng: SeededRandom) -> Scenario:
    """A pass from an edited tree is no evidence for the demanded revision, even if optional."""
    revision = rng.token(40)
    dirty = [
        edited(record(rng, kind="test", required=False), {"limitations": [limitation]})
        for limitation in (EDITED_BEFORE, EDITED_DURING)
    ]
    records = for_revision([record(rng, kind="test"), *dirty], revision)
    claims = [claim_on(rng, group) for group in (*([one] for one in records), records)]
    return scenario_for(records, claims=claims, revision=revision)
