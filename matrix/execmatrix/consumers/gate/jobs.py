"""The names of jobs: from their labels, or from the paths by which their files came."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple, TypeAlias

from execmatrix.consumers.gate.names import common_start
from execmatrix.consumers.gate.verdict import Move

# A file's number among the inputs, and the `configuration.job` of some of its records.
Delivery: TypeAlias = tuple[int, str]
Route: TypeAlias = tuple[str, ...]

_ENDINGS = re.compile(
    r"(?i)(?<=.)(?:\.(?:xml|jsonl?|ndjson|junit|tap|sarif|ctrf|trx|txt|log|out"
    r"|zip|tar|t[gbx]z2?|gz|bz2|xz|zstd?))+$"
)
_FILE_PER_CLASS = re.compile(r"TEST-.*\.xml(?:\.\w+)?|failsafe-summary\.xml")
_MAX_DEPTH = 4


class JobNames(NamedTuple):
    """The job of each delivery, and which names are a label's or a single file's."""

    of: dict[Delivery, str]
    labelled: set[str]
    from_files: set[str]


def name_jobs(
    deliveries: Iterable[Delivery],
    paths: Sequence[Route],
    known: Collection[str] = (),
    repeat_tests: Callable[[list[list[Delivery]]], bool] = lambda _: False,
) -> JobNames:
    """A job is its label, or else the first folder or file in which the paths differ.

    One that holds the same tests several times, as `repeat_tests` tells, is several jobs. With a
    job lost the paths differ elsewhere, so the `known` names are looked for in them.
    """
    routes = {each: _route(paths, each[0]) for each in deliveries}
    start = len(common_start([route for route in routes.values() if route]))
    first: dict[tuple[str, Route], list[Delivery]] = defaultdict(list)
    for each, route in routes.items():
        first[each[1], () if each[1] else route[start : start + 1]].append(each)

    def split(group: list[Delivery], name: Route, depth: int) -> Iterator[tuple[Delivery, Route]]:
        depth = max(depth, len(common_start([routes[each] for each in group])))
        children: dict[Route, list[Delivery]] = defaultdict(list)
        for each in group:
            children[routes[each][depth : depth + 1]].append(each)
        if len(children) > 1 and len(name) < _MAX_DEPTH and repeat_tests([*children.values()]):
            for step, child in children.items():
                yield from split(child, name + step, depth + 1)
        else:
            yield from ((each, name) for each in group)

    steps = {each: name for (_, top), group in first.items() for each, name in split(group, top, 0)}
    names = {each: _joined(*name, each[1]) for each, name in steps.items()}
    if unseen := set(known) - set(names.values()):
        was_split = {each for each, name in steps.items() if len(name) > (0 if each[1] else 1)}
        for each in [each for each, name in names.items() if name not in known]:
            tail = steps[each][-1] if each in was_split else None
            found = (name for name in _readings(routes[each], each[1], tail) if name in unseen)
            names[each] = next(found, names[each])
    return JobNames(
        names,
        {name for each, name in names.items() if each[1]},
        {
            name
            for each, name in names.items()
            if steps[each][-1:] == routes[each][-1:] and len(routes[each]) == len(paths[each[0]])
        }
        if paths
        else set(),
    )


def _route(paths: Sequence[Route], number: int) -> Route:
    """Without endings, so that a job may be zipped, or write two formats under one name."""
    path = paths[number] if number >= 0 else ()
    if path and _FILE_PER_CLASS.fullmatch(path[-1]):
        path = path[:-1]
    return without_endings(path)


def without_endings(path: Route) -> Route:
    return tuple(_ENDINGS.sub("", step) for step in path)


def _joined(*steps: str) -> str:
    return "/".join(filter(None, steps))


def _readings(route: Route, label: str, tail: str | None) -> Iterator[str]:
    """The names that a file's job may have had beside other jobs, the longest first."""
    for length in range(_MAX_DEPTH, 0, -1):
        for steps in combinations(route[-3 * _MAX_DEPTH :], length):
            if tail is None or tail in steps:
                yield _joined(*steps, label)


def as_one_job(names: JobNames, job: str, known: Collection[str]) -> JobNames:
    """The names under `--job`: unless a part of the input has that name, all of it has."""
    if any(is_part_of(name, job) for name in names.of.values()):
        return names
    of = {
        each: label if label in known and job not in known else _joined(job, label)
        for each in names.of
        for label in [each[1]]
    }
    of = {each: job if name not in known and job in known else name for each, name in of.items()}
    return JobNames(of, set(of.values()), set())


def is_part_of(name: str, job: str) -> bool:
    return name == job or name.startswith(f"{job}/")


def renamed_jobs(
    before: Mapping[str, Collection[str]], now: Mapping[str, Collection[str]], names: JobNames
) -> list[Move]:
    """The jobs that are gone, each with the new job that has taken its place.

    A label is never renamed. A folder must keep the words that told it from the others, as in
    `results-linux-41` and `results-linux-42`. A single report may have any name.
    """
    gone = sorted(job for job in before if job and job not in now)
    new = {job for job in now if job and job not in before and job not in names.labelled}
    if not gone or not new:
        return []
    old_words, new_words = _telling_words(before), _telling_words(now)
    holders: dict[str, list[str]] = defaultdict(list)
    for job in sorted(new):
        for test in now[job]:
            if len(holders[test]) < 64:  # More candidates would make this quadratic.
                holders[test].append(job)
    candidates = []
    for old in gone:
        for job, shared in Counter(j for t in before[old] for j in holders.get(t, ())).items():
            ours, theirs = old_words[old], new_words[job]
            is_alike = bool(ours and theirs) and (ours <= theirs or theirs <= ours)
            if 2 * shared >= len(before[old]) and (is_alike or job in names.from_files):
                candidates.append((not is_alike, -len(ours & theirs), -shared, old, job))
    moves: dict[str, Move] = {}
    for *_, old, job in sorted(candidates):
        if old not in moves and job in new:
            new.remove(job)
            moves[old] = Move(old, job, len(before[old]), "job")
    return list(moves.values())


def _telling_words(jobs: Collection[str]) -> dict[str, set[str]]:
    words = {job: set(re.findall(r"[^\W_]+(?:\.\d+)*", job.lower())) for job in jobs}
    common = set.intersection(*words.values()) if len(words) > 1 else set()
    return {job: own - common for job, own in words.items()}
