"""A verdict in words: what blocks, what to do next, and what was let through."""

from collections import Counter
from collections.abc import Iterator, Sequence

from execmatrix.consumers.gate.advice import advice
from execmatrix.consumers.gate.names import split_name
from execmatrix.consumers.gate.policy import Removal, Toleration
from execmatrix.consumers.gate.verdict import DETAIL_WIDTH, Group, Move, Place, Places, Verdict
from execmatrix.consumers.listing import (
    TROUBLE_FIRST,
    bullets,
    collapse_whitespace,
    one_line,
    tally,
    titled,
)
from execmatrix.contract.vocabulary import Outcome
from execmatrix.support.text import plural

_MAX_GROUPS = 10
_MAX_NAMES = 10
_MAX_EXAMPLES = 3
_FACT_WIDTH = 80
_WIDTH = 400


def describe(
    verdict: Verdict, inputs: Sequence[str] = (), policy: str | None = None, job: str | None = None
) -> str:
    """A few dozen lines at most. The names of `inputs` and `policy` go into suggested commands."""
    total = sum(verdict.counts.values())
    records = f"{plural(total, 'record')} ({tally(verdict.counts)})" if total else "no records"
    steps = advice(verdict, inputs, policy, job)
    sections = [
        f"Gate {verdict.word}: {records}{_exit_code_only(verdict)}".splitlines(),
        list(_objections(verdict)),
        list(_non_blocking(verdict)),
        [] if verdict.satisfied else ["Next:", *(f"  {step}" for step in steps)],
    ]
    return "\n\n".join("\n".join(section) for section in sections if section)


def _exit_code_only(verdict: Verdict) -> str:
    if not verdict.exit_code_only:
        return ""
    return (
        f"; only an exit code was seen for {plural(verdict.exit_code_only, 'check')}\n"
        "  If tests ran, give `run` their report with --report. If not, declare --pass-exit 0."
    )


def place_text(place: Place) -> str:
    """Such as `test_a::test_b (job linux, test_a.py:7)`."""
    facts = [f"job {one_line(place.job, _FACT_WIDTH)}"] if place.job else []
    if place.file:
        file = place.file if len(place.file) <= _FACT_WIDTH else f"...{place.file[-_FACT_WIDTH:]}"
        facts.append(f"{file}:{place.line}" if place.line else file)
    if place.expected and place.expected > 1:
        facts.append(f"{place.cases:,} of {place.expected:,} cases")
    if place.likely_name:
        facts.append(one_line(rename_text(place), _WIDTH))
    return one_line(place.subject) + (f" ({', '.join(facts)})" if facts else "")


def rename_text(place: Place) -> str:
    group, name = split_name(new := place.likely_name or "")
    return f"renamed to {name if group == split_name(place.subject)[0] else new}?"


def move_text(move: Move) -> str:
    job = "job " if move.kind == "job" else ""
    return f"{job}{one_line(move.old)} -> {one_line(move.new)} ({plural(move.tests, 'test')})"


def _listed(title: str, places: Places) -> Iterator[str]:
    if places:
        yield f"{title}: {places.count:,}"
        yield from bullets(map(place_text, places.first), places.count, _MAX_NAMES, width=_WIDTH)


def _missing(verdict: Verdict) -> Iterator[str]:
    lost = {each.job: each.tests for each in verdict.lost_jobs}
    yield from titled(
        "Jobs that gave no result", [f"{job} ({plural(n, 'test')})" for job, n in lost.items()]
    )
    if not (missing := verdict.missing_tests()):
        return
    yield from _listed("Expected, but missing", missing)
    if _MAX_NAMES < missing.count == len(missing.first):
        places = (place for place in verdict.missing_places.first if place.job not in lost)
        for title, counts in (
            ("job", Counter(place.job for place in places)),
            ("group", Counter(split_name(p.subject)[0].rstrip(":> ") for p in missing.first)),
        ):
            if most := [f"{n:,} in {name}" for name, n in counts.most_common(5) if name]:
                more = ", ..." * (len(counts) > len(most))
                yield one_line(f"  By {title}: {', '.join(most)}{more}", _WIDTH)


def _objections(verdict: Verdict) -> Iterator[str]:
    yield from titled("Inputs that cannot be trusted", verdict.problems)
    yield from _blockers(verdict.blockers, verdict.revision)
    yield from _missing(verdict)
    yield from titled(
        "Too few passes",
        [f"{s.passes:,} of at least {s.minimum:,} for {s.subject}" for s in verdict.shortfalls],
    )
    if not verdict.required_passes and not verdict.blockers:
        yield "No required check has a real pass."


def _blockers(groups: list[Group], revision: str | None) -> Iterator[str]:
    # Every reason gets its largest group shown before any gets a second.
    ranks = Counter[object]()
    ranked = []
    for group in groups:
        kind = group.objection, group.code
        ranked.append((ranks[kind], TROUBLE_FIRST.index(group.outcome), group))
        ranks[kind] += 1
    ranked.sort(key=lambda entry: entry[:2])
    for _, _, group in sorted(ranked[:_MAX_GROUPS], key=lambda entry: entry[1]):
        yield f"{group.count:,} {group.outcome} / {group.code}{_detail(group, revision)}"
        limit = _MAX_NAMES if len(groups) <= _MAX_EXAMPLES else _MAX_EXAMPLES
        yield from bullets(map(place_text, group.places), group.count, limit, width=_WIDTH)
    if rest := [group for _, _, group in ranked[_MAX_GROUPS:]]:
        yield f"... and with other messages: {_tally(rest)}"


def _detail(group: Group, revision: str | None) -> str:
    detail = one_line(collapse_whitespace(group.detail or ""))
    match group.objection:
        case "other-revision":
            found = f"revision {detail}" if detail else "no stated revision"
            return f", for {found} instead of {one_line(revision or '')}"
        case "edited-tree":
            return f", but tracked files were edited, so it is no evidence for revision {detail}"
        case "not-real":
            return f", but {detail}"
        case "toleration-expired":
            return f", whose toleration expired on {detail}"
    cut = "..." if len(group.detail or "") == DETAIL_WIDTH else ""
    return f": {detail}{cut}" if detail else ""


def _non_blocking(verdict: Verdict) -> Iterator[str]:
    yield from (one_line(note, _WIDTH) for note in verdict.notes)
    if changes := verdict.changes:
        counts = {
            "newly failing": changes.newly_failing.by_test().count,
            "newly skipped": changes.newly_skipped.by_test().count,
            "removed": changes.removed.by_test().count,
            "added": changes.added.count,
            "fixed": changes.fixed.by_test().count,
        }
        told = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        yield f"Against the base: {told or 'the same tests'}"
    if verdict.moved:
        yield f"Moved: {plural(sum(move.tests for move in verdict.moved), 'test')}"
        moves = map(move_text, verdict.moved)
        yield from bullets(moves, len(verdict.moved), _MAX_NAMES, width=_WIDTH)
    yield from _listed("Removed, and accepted", verdict.accepted_removals.by_test())
    if verdict.tolerated:
        yield f"Tolerated: {_tally(verdict.tolerated)}"
    for title, groups in (
        ("Flaky, passed on a later attempt", verdict.flaky),
        ("Optional, so not counted", verdict.optional),
    ):
        if groups:
            yield f"{title}: {_tally(groups)}"
            names = Counter(
                f"{subject} ({group.outcome} / {group.code}{_detail(group, verdict.revision)})"
                for group in groups
                for subject in group.subjects
            )
            total = sum(group.count for group in groups) - names.total() + len(names)
            lines = (name + f", {count} times" * (count > 1) for name, count in names.items())
            yield from bullets(lines, total, _MAX_EXAMPLES)
    # After a partial run an entry may only seem to be unneeded.
    if not verdict.missing and not verdict.problems:
        entries = [*map(_entry, verdict.unneeded), *map(_removal, verdict.unneeded_removals)]
        yield from titled("Policy entries no longer needed", entries)


def _removal(entry: Removal) -> str:
    return f"removal of {entry.subject}" + (f" in the job {entry.job}" * (entry.job != "*"))


def _entry(entry: Toleration) -> str:
    subject = f" of {entry.subject}" if entry.subject else ""
    message = f' with the message "{entry.message}"' if entry.message else ""
    job = f" in the job {entry.job}" if entry.job else ""
    outcome = entry.code if entry.code == "expected-failure" else entry.outcome
    return f"{outcome}{subject}{message}{job}"


def _tally(groups: Sequence[Group]) -> str:
    counts = Counter[Outcome]()
    for group in groups:
        counts[group.outcome] += group.count
    return tally(counts)
