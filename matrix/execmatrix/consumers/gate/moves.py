"""Moves: tests that are gone from one file, class or package and new in another."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain, islice, pairwise, product

from execmatrix.consumers.gate.names import common_start, split_name, steps_of
from execmatrix.consumers.gate.roster import SourceLine
from execmatrix.consumers.gate.verdict import Move

# Past this many pairs for one name, only their order decides.
_MAX_PAIRS = 100
_MAX_STEPS = 6
_MAX_GUESSES = 100
# The share of their pairs of letters that two names must have in common.
_MIN_LIKENESS = 0.4
_SAME_LINE_WEIGHT = 3


def find_moves(before: Collection[str], now: Collection[str]) -> dict[str, str]:
    """The new name of each test that moved. No new test stands in for two.

    A single namesake may be a different test. It has not moved if its old group is still there, or
    if the new group has other new tests and a name that ends differently. Nor is it a module.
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
    strangers = Counter(chain.from_iterable(new.values()))
    strangers.subtract(group for (_, group), _ in found)
    moves = {
        old + name: group + name
        for (old, group), name in found
        if together[old, group] > 1
        or (
            old not in remaining
            and old.endswith(".") == group.endswith(".")
            and (not strangers[group] or _common_end(old, group))
        )
    }
    return moves | _modules_moved_along(moves, before, now) if moves else moves


def _modules_moved_along(
    moves: Mapping[str, str], before: Collection[str], now: Collection[str]
) -> dict[str, str]:
    """A module that was skipped whole has no tests to show its move. Its neighbours' do."""
    gone = [test for test in before if "::" not in test and test not in now and test not in moves]
    starts = Counter[tuple[str, str]]()
    for old, new in moves.items() if gone else ():
        end = len(common_start([old[::-1], new[::-1]]))
        starts[old[: len(old) - end], new[: len(new) - end]] += 1
    found, taken = dict[str, str](), set(moves.values())
    for ((old, new), _), module in product(starts.most_common(_MAX_STEPS), sorted(gone)):
        name = new + module.removeprefix(old)
        is_free = name in now and name not in before and name not in taken
        if is_free and module.startswith(old) and module not in found:
            taken.add(found.setdefault(module, name))
    return found


def likely_renames(
    gone: Mapping[str, SourceLine], added: Mapping[str, SourceLine], moves: Mapping[str, str]
) -> dict[str, str]:
    """For some vanished tests, a guess: the new one on their line, or with the closest name."""
    new_groups = {split_name(old)[0]: split_name(new)[0] for old, new in moves.items()}
    by_group, by_name = defaultdict(list), defaultdict(list)
    for test in sorted(added):
        group, name = split_name(test)
        by_group[group].append(test)
        by_name[name].append(test)
    pieces = cache(_letter_pairs)
    pairs = []
    for old in islice(gone, _MAX_GUESSES):
        group, name = split_name(old)
        for new in (by_group[new_groups.get(group, group)] + by_name[name])[:_MAX_GUESSES]:
            ours, theirs = pieces(old), pieces(new)
            likeness = 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)
            if gone[old][1] and gone[old] == added[new]:
                likeness *= _SAME_LINE_WEIGHT
            if likeness >= _MIN_LIKENESS:
                pairs.append((-likeness, old, new))
    found: dict[str, str] = {}
    for _, old, new in sorted(pairs):
        if old not in found and new not in found.values():
            found[old] = new
    return found


def _letter_pairs(test: str) -> set[tuple[str, str]]:
    return set(pairwise(split_name(test)[1].lower().removeprefix("test").replace("_", "")))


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


def _groups_of(move: tuple[str, str]) -> tuple[str, str]:
    old, new = (split_name(name)[0] for name in move)
    return (old, new) if old and new else move


def summarise_moves(moves: Mapping[str, str]) -> list[Move]:
    """One move for each file, class or package, however many tests it holds."""
    groups = Counter(map(_groups_of, moves.items()))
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
