"""Moves: tests that are gone from one file, class or package and new in another."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import product

from execmatrix.consumers.gate.names import common_start, split_name, steps_of
from execmatrix.consumers.gate.verdict import Move

# Past this many pairs for one name, only their order decides.
_MAX_PAIRS = 100
_MAX_STEPS = 6


def find_moves(before: Collection[str], now: Collection[str]) -> dict[str, str]:
    """The new name of each test that moved. No new test stands in for two.

    A single test that leaves a group which is still there has not moved: a namesake in another
    file may be a different test.
    """
    gone = _groups_by_name(test for test in before if test not in now)
    new = _groups_by_name(test for test in now if test not in before) if gone else {}
    names = [name for name in gone if name in new]
    votes = Counter(
        pair
        for name in names
        if len(gone[name]) * len(new[name]) <= _MAX_PAIRS
        for pair in product(gone[name], new[name])
    )
    found = [(pair, name) for name in names for pair in _pairs(gone[name], new[name], votes)]
    together = Counter(pair for pair, _ in found)
    remaining = {split_name(test)[0] for test in now} if found else set()
    return {
        old + name: group + name
        for (old, group), name in found
        if together[old, group] > 1 or old not in remaining
    }


def _groups_by_name(tests: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for group, name in map(split_name, sorted(tests)):
        if group:
            groups[name].append(group)
    return groups


def _pairs(
    old: list[str], new: list[str], votes: Mapping[tuple[str, str], int]
) -> Iterator[tuple[str, str]]:
    """Groups pair by the tests that they share, and then by how alike their names end."""
    if len(old) * len(new) <= _MAX_PAIRS:
        taken = set[str](), set[str]()
        pairs = [*product(old, new)]
        if len(pairs) > 1:
            pairs.sort(key=lambda pair: (-votes[pair], -len(_common_end(*pair))))
        for source, target in pairs:
            if source not in taken[0] and target not in taken[1]:
                taken[0].add(source)
                taken[1].add(target)
                yield source, target
        return
    for depth in range(_MAX_STEPS, -1, -1):
        waiting = defaultdict(list)
        for target in reversed(new):
            waiting[_last_steps(target, depth)].append(target)
        unpaired = []
        for source in old:
            if targets := waiting.get(_last_steps(source, depth)):
                yield source, targets.pop()
            else:
                unpaired.append(source)
        old, new = unpaired, sorted(target for rest in waiting.values() for target in rest)


def _last_steps(group: str, depth: int) -> tuple[str, ...]:
    return tuple(step.lstrip(":./\\> ") for step in steps_of(group)[::-1][:depth])


def _common_end(old: str, new: str) -> list[str]:
    return [*common_start([steps_of(old)[::-1], steps_of(new)[::-1]])]


def summarise_moves(moves: Mapping[str, str]) -> list[Move]:
    """One move for each file, class or package, however many tests it holds."""
    groups = Counter((split_name(old)[0], split_name(new)[0]) for old, new in moves.items())
    by_start: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for old, new in sorted(groups):
        before, after = steps_of(old), steps_of(new)
        cut = max(0, min(len(_common_end(old, new)), len(before) - 1, len(after) - 1))
        start = "".join(before[: len(before) - cut]), "".join(after[: len(after) - cut])
        by_start[start].append((old, new))
    found = []
    for pairs in by_start.values():
        # As much of the names as all these groups share.
        old, new = ("".join(common_start([steps_of(pair[n]) for pair in pairs])) for n in (0, 1))
        found.append(Move(old, new, sum(groups[pair] for pair in pairs)))
    return sorted(found, key=lambda move: -move.tests)
