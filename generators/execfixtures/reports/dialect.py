"""How one tool writes what happened to its checks."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from string import Template
from typing import Any, Literal, NamedTuple

from execfixtures.case import Json
from execfixtures.reports.expected import CONTRADICTORY, INCOMPLETE, NO_CHECKS, ExpectedRecord

# A variant that ends the run comes last; one that decides the whole report stands alone.
Place = Literal["anywhere", "last", "alone"]


class Variant(NamedTuple):
    """One thing that can happen: what the report then says, and the records that are true.

    Both are templates, in which $name, $ms and the other values of a SampleEntry are filled in.
    """

    id: str
    rule: str
    says: Any
    expectations: tuple[ExpectedRecord, ...]
    place: Place


def variant(
    id: str, rule: str, says: Any, *expectations: ExpectedRecord, place: Place = "anywhere"
) -> Variant:
    return Variant(id, rule, says, expectations, place)


class SampleEntry(NamedTuple):
    """What happened to one check. `values` also holds the run's: $host, $commit, $version..."""

    variant: Variant
    values: Json

    @property
    def said(self) -> Any:
        return filled(self.variant.says, self.values)


@dataclass(frozen=True)
class Dialect:
    """One tool's way of writing a format.

    The first variant is the best that can happen: a pass, if the format has one.

    `fields` holds what all its records state, unless an ExpectedRecord says otherwise. `write`
    gets the samples and the run's values. A report with an `end_mark` shows a cut.
    """

    format: str
    id: str
    kind: str
    write: Callable[[Sequence[SampleEntry], Json], str]
    variants: Sequence[Variant]
    fields: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    expect_answer: Literal["sat", "unsat"] | None = None
    end_mark: bool = True
    # Whether the tool ever leaves a check's duration out.
    always_timed: bool = False
    # Whether a name may hold spaces, quotes and markup.
    free_names: bool = True
    # A record for the run that is added if no other one is anything but a pass.
    when_clean: ExpectedRecord | None = None

    @property
    def mixable(self) -> list[Variant]:
        return [variant for variant in self.variants if variant.place == "anywhere"]


NOTHING = variant("no-checks", "broken-run-recorded", None, NO_CHECKS.of_run(), place="alone")
# In what a JSON variant says, this key holds what goes into the document around the entries.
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


def entries_of(samples: Sequence[SampleEntry], usual: Json) -> tuple[list[Json], Json]:
    """A JSON report's entries, each laid over the usual keys, and what stands around them."""
    entries = []
    around: Json = {}
    for sample in samples:
        said = sample.said or {}
        around |= said.pop(AROUND, {})
        if said:
            entries.append(filled(usual, sample.values) | said)
    return entries, around


def as_json(document: Any) -> str:
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def as_xml(tag: str, content: str = "", /, **attributes: object) -> str:
    """An element on lines of its own. An attribute of None is left out; `_` is written `-`."""
    head = "".join(
        f' {key.replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"<{tag}{head}>{content}</{tag}>\n" if content else f"<{tag}{head}/>\n"


def entry(id: str, rule: str, word: str, expected: ExpectedRecord, /, **more: object) -> Variant:
    """One entry with this word, for a writer that uses `entries_of`."""
    return variant(id, rule, {"word": word, **more}, expected.quoting(word))


def whole_run(id: str, expected: ExpectedRecord, /, **around: object) -> Variant:
    """A sign of a broken run that stands in no entry, for a writer that uses `entries_of`."""
    return variant(id, "broken-run-recorded", {AROUND: around}, expected.of_run(), place="last")


def word_counts(entries: Sequence[Json], around: Json) -> Counter[str]:
    """A report's totals: its entries' words, and what `counted` adds to them."""
    return Counter(each["word"] for each in entries) + Counter(around.get("counted", {}))


def miscounts(failed: str, other: str) -> tuple[Variant, Variant]:
    """Totals that count one more of each of these words than the entries show."""
    return (
        whole_run("failure-only-counted", CONTRADICTORY, counted={failed: 1}),
        whole_run("test-only-counted", INCOMPLETE, counted={other: 1}),
    )
