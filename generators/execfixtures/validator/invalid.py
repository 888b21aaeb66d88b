"""Files with one fault, whose rule a validator must name."""

from collections.abc import Callable
from itertools import product

from execfixtures.case import Json, Scenario
from execfixtures.records import PLACES, edited, in_situation, nth, record
from execfixtures.seeded_random import SeededRandom
from execfixtures.situations import NOT_REAL
from execfixtures.validator.flaws import FLAWS, Flaw
from execfixtures.validator.parts import (
    LONG_FILE,
    SEQUENCES,
    Rules,
    add,
    joined,
    laid_out,
    neighbours,
    traits_in_turn,
    validating,
    written,
)

_LAYOUTS = ("single", *SEQUENCES)
_BY_NAME = {f"{flaw.rules[0]}/{flaw.name}": flaw for flaw in FLAWS}
# For each rule, a flaw that no other rule describes.
_PLAINEST = {flaw.rules[0]: flaw for flaw in reversed(FLAWS) if len(flaw.rules) == 1}


def _alone(rng: SeededRandom, flaw: Flaw, layout: str, turn: int) -> Scenario:
    text = joined([flaw.text(rng, layout, **traits_in_turn(turn, NOT_REAL))], layout)
    return validating(rng, text, layout, flaw.rules)


for turn, flaw in enumerate(FLAWS):
    rule = flaw.rules[0]
    layout = "single" if flaw is _PLAINEST[rule] else nth(_LAYOUTS, turn)
    add(
        f"invalid/{rule}/{flaw.name}",
        rule,
        flaw.description,
        _alone,
        flaw=flaw,
        layout=layout,
        turn=turn,
    )


def _among(rng: SeededRandom, flaws: list[Flaw], layout: str, before: int, after: int) -> Scenario:
    texts = list(map(written, neighbours(rng, before + after, "real")))
    texts[before:before] = (flaw.text(rng, layout, artifact="real") for flaw in flaws)
    return validating(rng, joined(texts, layout), layout, *(flaw.rules for flaw in flaws))


for (rule, flaw), layout, (before, place) in product(
    _PLAINEST.items(), SEQUENCES, enumerate(PLACES)
):
    text = f"The {place} of three records is at fault. {flaw.description}"
    add(
        f"invalid/{rule}/{place}-in-{layout}",
        rule,
        text,
        _among,
        flaws=[flaw],
        layout=layout,
        before=before,
        after=2 - before,
    )

for layout, rule, after in (("lines", "ran-fits-outcome", 0), ("array", "unique-keys", 100)):
    text = f"A fault after more than a thousand valid records. {_PLAINEST[rule].description}"
    add(
        f"invalid/{rule}/late-in-long-{layout}",
        rule,
        text,
        _among,
        flaws=[_PLAINEST[rule]],
        layout=layout,
        before=LONG_FILE - after,
        after=after,
    )


def _blanket(rng: SeededRandom, name: str) -> Scenario:
    return _alone(rng, _BY_NAME[name], "single", turn=0)


add(
    "invalid/no-blanket-rejection/one-fault",
    "no-blanket-rejection",
    "One placeholder does not break most of the rules.",
    _blanket,
    name="no-placeholder/tool.version-unknown",
)


def _reused_id(
    rng: SeededRandom, change: Callable[[Json], Json], layout: str, between: int
) -> Scenario:
    original = record(rng, "assertion-failure", artifact="synthetic")
    records = [original, *neighbours(rng, between), change(original)]
    return validating(rng, laid_out(records, layout), layout, ("unique-result-id",))


def _changing(path: str, value: object) -> Callable[[Json], Json]:
    return lambda original: edited(original, {path: value})


_SECOND_RECORDS: dict[str, Callable[[Json], Json]] = {
    "status": lambda original: in_situation(original, "pass"),
    "kind-of-record": lambda original: in_situation(original, "cancellation"),
    "subject": _changing("subject.id", "another"),
    "required": _changing("required", False),
    "duration": _changing("durationMs", 0),
    "artifact-status": _changing("artifactStatus", "test-only"),
    "true-for-1": _changing("configuration.workers", True),
}
for turn, (label, change) in enumerate(_SECOND_RECORDS.items()):
    text = f"Two records share an id and differ: {label.replace('-', ' ')}."
    add(
        f"invalid/unique-result-id/{label}",
        "unique-result-id",
        text,
        _reused_id,
        change=change,
        layout=nth(SEQUENCES, turn),
        between=turn % 3,
    )
add(
    "invalid/unique-result-id/far-apart",
    "unique-result-id",
    "The first and last of over a thousand records share an id.",
    _reused_id,
    change=_SECOND_RECORDS["status"],
    layout="lines",
    between=LONG_FILE,
)

_SYNTAX, _EMPTY = ("json-syntax",), ("holds-records", "json-syntax")
_NO_OBJECT = ("known-schema", "field-type")
_DAMAGE: dict[str, tuple[Rules, str, Callable[[str], str]]] = {
    "cut-off-record": (_SYNTAX, "single", lambda text: text[: len(text) // 2]),
    "cut-off-last-line": (_SYNTAX, "lines", lambda text: text[:-2]),
    "cut-off-middle-line": (
        _SYNTAX,
        "lines",
        lambda text: text.replace("}\n", "\n", 2).replace("\n", "}\n", 1),
    ),
    "array-cut-between-records": (_SYNTAX, "array", lambda text: text.removesuffix("]\n")),
    "comma-after-last-record": (_SYNTAX, "array", lambda text: text.replace("\n]", ",\n]")),
    "no-comma-between-records": (_SYNTAX, "array", lambda text: text.replace("},\n", "}\n", 1)),
    "text-after-array": (_SYNTAX, "array", lambda text: f"{text}done\n"),
    "text-after-record": (_SYNTAX, "single", lambda text: f"{text}done\n"),
    "log-line-among-records": (
        _SYNTAX,
        "lines",
        lambda text: text.replace("\n", "\nretrying\n", 1),
    ),
    "empty-file": (_EMPTY, "lines", lambda _: ""),
    "only-white-space": (_EMPTY, "lines", lambda _: " \n\n"),
    "empty-array": (("holds-records",), "array", lambda _: "[]\n"),
    "null-in-array": (_NO_OBJECT, "array", lambda text: text.replace("\n]", ",\nnull\n]")),
    "word-as-a-line": (_NO_OBJECT, "lines", lambda text: f'{text}"pass"\n'),
    "empty-object": (("known-schema", "every-key-present"), "lines", lambda text: text + "{}\n"),
}


def _damaged(
    rng: SeededRandom, rules: Rules, layout: str, damage: Callable[[str], str]
) -> Scenario:
    records = neighbours(rng, 1 if layout == "single" else 3)
    return validating(rng, damage(laid_out(records, layout)), layout, rules)


for label, (rules, layout, damage) in _DAMAGE.items():
    text = f"A damaged file: {label.replace('-', ' ')}."
    add(
        f"invalid/{rules[0]}/{label}",
        rules[0],
        text,
        _damaged,
        rules=rules,
        layout=layout,
        damage=damage,
    )
