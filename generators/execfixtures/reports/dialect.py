"""How one tool writes what happened to its checks."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from string import Template
from typing import Any, Literal, NamedTuple

from execfixtures.case import Json
from execfixtures.reports.truth import NO_CHECKS, Truth

# A way that ends the run comes last; one that decides the whole report stands alone.
Place = Literal["anywhere", "last", "alone"]


class Way(NamedTuple):
    """One thing that can happen: what the report then says, and the records that are true.

    Both are templates, in which $name, $ms and the other values of a Happening are filled in.
    """

    id: str
    rule: str
    says: Any
    truths: tuple[Truth, ...]
    place: Place


def way(id: str, rule: str, says: Any, *truths: Truth, place: Place = "anywhere") -> Way:
    return Way(id, rule, says, truths, place)


class Happening(NamedTuple):
    """What happened to one check. `values` also holds the run's: $host, $commit, $version..."""

    way: Way
    values: Json

    @property
    def said(self) -> Any:
        return filled(self.way.says, self.values)


@dataclass(frozen=True)
class Dialect:
    """The first way is the best that can happen: a pass, if the format has one.

    `fields` holds what all its records state, unless a Truth says otherwise. `write` gets the
    happenings and the run's values. A report with an `end_mark` shows when it was cut off.
    """

    format: str
    id: str
    kind: str
    write: Callable[[Sequence[Happening], Json], str]
    ways: Sequence[Way]
    fields: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    expect_answer: Literal["sat", "unsat"] | None = None
    end_mark: bool = True
    # Whether the tool ever leaves a check's duration out.
    always_timed: bool = False
    # Whether a name may hold spaces, quotes and markup.
    free_names: bool = True
    # A record for the run that is added if no other one is anything but a pass.
    when_clean: Truth | None = None

    @property
    def mixable(self) -> list[Way]:
        return [way for way in self.ways if way.place == "anywhere"]


NOTHING = way("no-checks", "broken-run-recorded", None, NO_CHECKS.of_run(), place="alone")
# In what a JSON way says, this key holds what goes into the document around the entries.
AROUND = "^"
TIMED: Mapping[str, tuple[Any, ...]] = {"durationMs": ("$ms",)}


def filled(template: Any, values: Json) -> Any:
    """A string that is one placeholder takes its value's type; a key left with None goes."""
    match template:
        case str() if template[:1] == "$" and template[1:] in values:
            return values[template[1:]]
        case str() if "$" in template:
            return Template(template).safe_substitute(values)
        case list() | tuple():
            return [filled(item, values) for item in template]
        case dict():
            pairs = ((key, item, filled(item, values)) for key, item in template.items())
            return {
                filled(key, values): value
                for key, item, value in pairs
                if value is not None or item is None
            }
    return template


def entries_of(happenings: Sequence[Happening], usual: Json) -> tuple[list[Json], Json]:
    """A JSON report's entries, each laid over the usual keys, and what stands around them."""
    entries = []
    around: Json = {}
    for happening in happenings:
        said = happening.said or {}
        around |= said.pop(AROUND, {})
        if said:
            entries.append(filled(usual, happening.values) | said)
    return entries, around


def as_json(document: Any) -> str:
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"
