"""What the renderings for people say above the records: why the gate blocks, and what changed."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from execmatrix.consumers.gate.text import rename_text
from execmatrix.consumers.gate.verdict import Place, Places, Verdict
from execmatrix.consumers.summary.rows import SummaryRow
from execmatrix.support.text import plural

_OBJECTIONS = {
    "not-real": "not real",
    "other-revision": "for another revision",
    "edited-tree": "from an edited tree",
    "toleration-expired": "no longer tolerated",
}


class ListItem(NamedTuple):
    """A test, job or input, and what is known of it."""

    name: str
    detail: str = ""


class TitledList(NamedTuple):
    """The first items of a list of `total`. `is_news` if a reviewer should not pass over it."""

    title: str
    total: int
    items: list[ListItem]
    is_news: bool = True


def where(place: Place | SummaryRow) -> str:
    """Such as `job linux, test_a.py:7`."""
    file = f"{place.file}:{place.line}" if place.file and place.line else place.file
    return ", ".join(filter(None, [place.job and f"job {place.job}", file]))


def reasons(verdict: Verdict) -> list[str]:
    """Each cause of a blocked gate in a few words."""
    blockers = Counter[str]()
    for group in verdict.blockers:
        blockers[f"{group.outcome} {_OBJECTIONS.get(group.objection, '')}".strip()] += group.count
    counted = [
        (len(verdict.problems), "input", "that cannot be trusted"),
        (len(verdict.lost_jobs), "job", "with no result"),
        (verdict.missing_tests().count, "expected test", "missing"),
        (len(verdict.shortfalls), "minimum", "not reached"),
    ]
    found = [f"{count:,} {what}" for what, count in blockers.items()]
    found += (f"{plural(count, noun)} {rest}" for count, noun, rest in counted if count)
    return found if found or verdict.satisfied else ["no required check with a real pass"]


def verdict_notes(verdict: Verdict) -> list[str]:
    count = verdict.exit_code_only
    return [*verdict.notes, *[f"Only an exit code was seen for {plural(count, 'check')}."][:count]]


def changes(verdict: Verdict) -> list[TitledList]:
    """The lists of what changed that are not empty. Without a base, only some are known."""
    found = verdict.changes
    accepted = {(place.subject, place.job) for place in verdict.accepted_removals.first}
    lists = []
    if found:
        lists += [
            _places("Newly failing", found.newly_failing),
            _places("Newly skipped", found.newly_skipped),
        ]
    lists.append(
        _places("Removed", found.removed if found else verdict.accepted_removals, accepted)
    )
    if found:
        lists += [
            _places("Added", found.added)._replace(is_news=False),
            _places("Fixed", found.fixed)._replace(is_news=False),
            _places("Flaky", found.flaky),
        ]
    moves = [
        ListItem(f"{move.old} -> {move.new}", "a job, " * (move.kind == "job") + tests)
        for move in verdict.moved
        for tests in [plural(move.tests, "test")]
    ]
    lists.append(TitledList("Moved", len(moves), moves, is_news=False))
    return [each for each in lists if each.total]


def gaps(verdict: Verdict) -> list[TitledList]:
    """What blocks and is no record. A missing test that is listed as removed is not repeated."""
    lost = {each.job: each.tests for each in verdict.lost_jobs}
    removed = verdict.changes.removed if verdict.changes else Places()
    told = {(place.subject, place.job) for place in removed.first}
    missing = verdict.missing_places
    rest = [p for p in missing.first if p.job not in lost and (p.subject, p.job) not in told]
    # Those that the base had are the removed ones, less the accepted.
    elsewhere = max(removed.count - verdict.accepted_removals.count, sum(lost.values()))
    shortfalls = (
        ListItem(each.subject, f"{each.passes:,} of at least {each.minimum:,}")
        for each in verdict.shortfalls
    )
    lists = [
        _whole("Inputs that cannot be trusted", map(ListItem, verdict.problems)),
        _whole("Jobs with no result", (ListItem(j, plural(n, "test")) for j, n in lost.items())),
        _places("Expected, but missing", Places(max(missing.count - elsewhere, len(rest)), rest)),
        _whole("Too few passes", shortfalls),
    ]
    return [each for each in lists if each.total]


def _whole(title: str, items: Iterable[ListItem]) -> TitledList:
    listed = list(items)
    return TitledList(title, len(listed), listed)


def _places(
    title: str, places: Places, accepted: Container[tuple[str, str | None]] = ()
) -> TitledList:
    def facts(place: Place) -> Iterator[str]:
        if place.outcome and place.outcome != "pass":
            yield place.code if place.code == "expected-failure" else place.outcome
        yield where(place)
        if place.expected and place.expected > 1:
            yield f"{place.cases:,} of {place.expected:,} cases"
        elif place.cases > 1:
            yield f"{place.cases:,} cases"
        if place.likely_name:
            yield rename_text(place)

    sorts: dict[bool, list[Place]] = {False: [], True: []}
    for place in places.first:
        sorts[(place.subject, place.job) in accepted].append(place)
    items = [
        ListItem(place.subject, ", ".join(filter(None, [*facts(place), "accepted" * is_accepted])))
        for is_accepted, alike in sorts.items()
        for place in Places(len(alike), alike).by_test().first
    ]
    return TitledList(
        title, len(items) if places.count == len(places.first) else places.count, items
    )
