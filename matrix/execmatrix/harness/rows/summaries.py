"""The rows of `summary`: the verdict, counts, listed records and claims of each rendering."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import msgspec

from execfixtures.case import Scenario
from execfixtures.records import outcome_of
from execfixtures.tables import NOT_REAL, OUTCOMES
from execmatrix.harness.results import Finding
from execmatrix.harness.rows.row import Row, Workspace, differing
from execmatrix.harness.rows.scenarios import (
    claim_cases,
    distinct_records,
    files_of,
    is_real_pass,
    outcome_cases,
    scenario_row,
)
from execmatrix.harness.rows.verdicts import claim_lines, counts_due, tally_in
from execmatrix.protocol.messages import Json

_OUTCOME = "|".join(OUTCOMES)
_MARK = re.compile("|".join([*NOT_REAL, "optional"]))
# A subject that every rendering shows whole and as it is, but for Markdown's backslashes.
_PLAIN = re.compile(r"[\w./:-]{1,60}", re.ASCII)


class SummaryLayout(NamedTuple):
    """Patterns for a rendering's parts, and how many records it lists at least.

    `entry` captures outcome, marks, code and subject by name; `claim` is as for `claim_lines`.
    """

    verdict: str
    headline: str
    tally: str
    entry: str
    claim: str
    limit: int
    unescape: Callable[[str], str] = str
    lists_passes: bool = False


_LAYOUTS: Mapping[str, SummaryLayout] = {
    "terminal": SummaryLayout(
        r"\AGate (\w+)",
        r"^[\d,]+ records?: .*",
        rf"^  ({_OUTCOME}) +([\d,]+)(?:  \((.*)\))?$",
        rf"^  (?P<outcome>{_OUTCOME}) / (?P<code>[a-z-]+)(?P<marks>[^:]*): (?P<subject>.*)",
        r"^  ({state}) +(.*?)( \(not met\))?$",
        40,
    ),
    "markdown": SummaryLayout(
        r"\A## \S Gate (\w+)",
        r"^[\d,]+ records?: .*",
        rf"^\| ({_OUTCOME}) \| ([\d,]+) \| (.*?) ?\|$",
        rf"^\| (?P<outcome>{_OUTCOME})(?P<marks>[^|]*) \| (?P<code>[a-z-]+) \| (?P<subject>.*?) \|",
        r"^\| ({state}) \| (.*?) \| (.*?) ?\| .*\|$",
        100,
        lambda text: text.replace("\\", ""),
    ),
    "html": SummaryLayout(
        r"<h1>Gate (\w+)",
        r'<p id="headline">.*',
        rf'<button data-outcome="({_OUTCOME})".*<span>\1</span><b>([\d,]+)</b><small>([^<]*)',
        rf'^<li class="item" data-outcome="(?P<outcome>{_OUTCOME})"[^>]*><div><b>(?P=outcome)</b>'
        r"(?P<marks>.*?) <small>(?P<code>[a-z-]+)</small></div> <div><code>(?P<subject>[^<]*)",
        r'^<li class="item" data-state="({state})"(?=.*<small>\1</small>.*<code>([^<]*))'
        r"[^>]*><div><b>([^<]*)",
        5000,
        html.unescape,
        lists_passes=True,
    ),
}


class ListedRecord(NamedTuple):
    """What a summary says of one record."""

    outcome: str
    code: str
    marks: tuple[str, ...]
    subject: str


def _marks(artifact: str, required: bool) -> tuple[str, ...]:
    return (*([artifact] if artifact != "real" else []), *([] if required else ["optional"]))


def _listed(found: Json) -> ListedRecord:
    marks = _marks(found["artifactStatus"], found["required"])
    return ListedRecord(outcome_of(found), found["reason"]["code"], marks, found["subject"]["id"])


def _rendered(rendering: str, space: Workspace, scenario: Scenario) -> str:
    files = files_of(scenario, space)
    options = f"--format={rendering}", *files.claims, *files.gate
    return space.execmatrix("summary", *options, *files.inputs).require_exit(0).stdout


def _verdict(scenario: Scenario, shown: str) -> Iterator[Finding]:
    expected = scenario.expected
    yield from differing(expected["verdictRule"], "the verdict", expected["verdict"], shown)


def _trouble(scenario: Scenario) -> list[Json]:
    """The records that must be listed: no real pass, and none that the policy may tolerate."""
    tolerable = {each["outcome"] for each in (scenario.request["policy"] or {}).get("tolerate", ())}
    records = distinct_records(scenario)
    return [r for r in records if not is_real_pass(r) and outcome_of(r) not in tolerable]


def _text(rendering: str, space: Workspace, scenario: Scenario) -> Iterator[Finding]:
    layout, text = _LAYOUTS[rendering], _rendered(rendering, space, scenario)
    records = distinct_records(scenario)
    yield from _verdict(scenario, "".join(re.findall(layout.verdict, text)))
    headline = "".join(re.findall(layout.headline, text, re.M)[:1])
    yield from differing("eight-counts", "the headline", counts_due(scenario), tally_in(headline))
    not_real = Counter(each["artifactStatus"] for each in records)
    not_real.pop("real", None)
    marked = tally_in(headline, _MARK.pattern)
    yield from differing("never-raised-to-real", "the headline's marks", dict(not_real), marked)
    due = {
        outcome: (count, Counter(m for r in map(_listed, records) if r[0] == outcome for m in r[2]))
        for outcome, count in scenario.expected["counts"].items()
    }
    counts = {
        outcome: (int(count.replace(",", "")), Counter(tally_in(notes, _MARK.pattern)))
        for outcome, count, notes in re.findall(layout.tally, text, re.M)
    }
    yield from differing("eight-counts", "the counts and their marks", due, counts)
    before, _, after = re.sub(r"\n(### )?Claims\n", "\0", text).partition("\0")
    shown = [
        ListedRecord(
            found["outcome"],
            found["code"],
            tuple(_MARK.findall(found["marks"])),
            layout.unescape(found["subject"]),
        )
        for found in re.finditer(layout.entry, before, re.M)
    ]
    to_list = records if layout.lists_passes else _trouble(scenario)
    yield from _listing(records, to_list, shown, layout.limit)
    if scenario.request["claims"]:
        yield from claim_lines(after or text, scenario, layout.claim)


def _listing(
    records: list[Json], to_list: list[Json], shown: list[ListedRecord], limit: int
) -> Iterator[Finding]:
    plain = {name for each in records if _PLAIN.fullmatch(name := each["subject"]["id"])}
    given, due, got = (
        Counter(each if each.subject in plain else each._replace(subject="") for each in listed)
        for listed in (map(_listed, records), map(_listed, to_list), shown)
    )
    for invented in got - given:
        yield Finding("no-conversion", "a listed record", "one that was given", str(invented))
    if len(shown) < limit and due - got:
        yield Finding("no-dropped-record", "the list", str(list(due - got)), "none of them")


def _json(space: Workspace, scenario: Scenario) -> Iterator[Finding]:
    document = msgspec.json.decode(_rendered("json", space, scenario))
    records = distinct_records(scenario)
    yield from _verdict(scenario, document["verdict"])
    yield from differing("eight-counts", "counts", scenario.expected["counts"], document["counts"])
    breakdown = Counter[object]()
    for part in document["breakdown"]:
        breakdown[part["outcome"], _marks(part["artifactStatus"], part["required"])] += part[
            "count"
        ]
    due = Counter((each.outcome, each.marks) for each in map(_listed, records))
    yield from differing("eight-counts", "breakdown", due, breakdown)
    shown = [
        ListedRecord(
            row["outcome"],
            row["code"],
            _marks(row["artifactStatus"], row["required"]),
            row["subject"],
        )
        for row in document["trouble"]
    ]
    trouble = _trouble(scenario)
    yield from _listing(records, trouble, shown, 5000)
    omitted = max(0, len(trouble) - len(shown))
    yield from differing("no-dropped-record", "troubleOmitted", omitted, document["troubleOmitted"])
    lines = (
        f"{claim['state']} {ascii(claim['id'])[1:-1]} ({'met' if claim['met'] else 'not met'})"
        for claim in document["claims"] or ()
    )
    yield from claim_lines("\n".join(lines), scenario, r"^({state}) (.*) \((met|not met)\)$")


def summary_rows() -> list[Row]:
    cases = outcome_cases() + claim_cases()
    rows = [scenario_row(f"summary-{name}", partial(_text, name), cases) for name in _LAYOUTS]
    return [*rows, scenario_row("summary-json", _json, cases)]
