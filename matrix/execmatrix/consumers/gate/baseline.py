"""The baseline: a run's roster, renewed so that edits and the entries of absent jobs stay."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec import Struct

from execmatrix.consumers.gate.base_run import Base, read_base
from execmatrix.consumers.gate.baseline_file import read_policy_file
from execmatrix.consumers.gate.jobs import renamed_jobs
from execmatrix.consumers.gate.moves import find_moves, summarise_moves
from execmatrix.consumers.gate.names import name_of_test
from execmatrix.consumers.gate.policy import Policy, Toleration, tolerations_in
from execmatrix.consumers.gate.roster import Excuse, Roster
from execmatrix.consumers.gate.roster_text import slots_for
from execmatrix.consumers.gate.verdict import Move
from execmatrix.contract.records import Record
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.files import StrPath
from execmatrix.support.secrets import Masker

# More skipped cases of one test are only counted.
_MAX_IDS = 20


class Baseline(Struct, frozen=True):
    """The tests and skips of a run, to hold later runs against.

    `expect` has a parametrised test once. `troubled` have records that no baseline tolerates.

    `added`, `new_tests`, `dropped` and `moved` say how it differs from the former baseline.
    `present` must not vanish either, but have optional records. `kept_jobs` were not in the run.
    """

    tolerate: list[Toleration]
    expect: list[str]
    troubled: list[str]
    added: list[str]
    dropped: list[str]
    present: list[str]
    roster: Roster
    new_tests: list[str]
    moved: list[Move]
    kept_jobs: list[str]
    was_up_to_date: bool


def write_baseline(
    records: Iterable[Record],
    path: StrPath,
    *,
    job: str | None = None,
    drop_jobs: Collection[str] = (),
    check: bool = False,
) -> Baseline:
    """Create the policy, or put a new baseline into it. With `check`, nothing is written.

    Edited reasons and dates are kept, and so are the jobs that the records lack, but `drop_jobs`.
    """
    file = read_policy_file(path)
    found = baseline(records, *file.sides, job=job, drop_jobs=drop_jobs)
    if not check:
        file.write(found.roster)
    return found


def baseline(
    records: Iterable[Record],
    *sides: Policy,
    job: str | None = None,
    drop_jobs: Collection[str] = (),
) -> Baseline:
    """`sides` are the former policy, or the two sides of its merge conflict."""
    policy, mask = sides[0] if sides else Policy(), Masker().mask
    known = {name for side in sides if side.roster for name in side.roster.cases}
    names = known - {""} if job else known  # Else the nameless job would take these results.
    base = read_base(records, policy, "no baseline was written", known=names, job=job, mask=mask)
    roster, former = base.roster, _former(sides, base)
    if unknown := sorted(set(drop_jobs) - (known - roster.cases.keys())):
        why = "is among these results" if unknown[0] in roster.cases else "is not in the baseline"
        raise ExecmatrixError(f"the job {unknown[0]} {why}, so it cannot be dropped")
    new_names = find_moves(former.tests(), roster.tests())
    jobs = [] if job else renamed_jobs(former.cases, roster.cases, base.run.names)
    jobs = [move for move in jobs if move.old not in drop_jobs]
    before = _renamed(former, new_names, {move.old: move.new for move in jobs})
    _keep_edits(base, before)
    kept = _keep_absent_jobs(base, before, drop_jobs)
    roster.slots = slots_for(roster, before)
    for by_job in roster.excuses.values():
        by_job.update({name: e._replace(reason=mask(e.reason)) for name, e in by_job.items()})
    gained = _differences(roster, before) if former.cases else []
    lost = _differences(before, roster)
    name = next(iter(roster.cases)) if len(roster.cases) == 1 else ""
    is_taken_over = known == {""} and name in base.run.names.labelled - {""}
    # It may be another job's, which would lose its entries and get this one's skips.
    if is_taken_over and "" not in drop_jobs and (gained or lost):
        raise ExecmatrixError(
            f"the baseline names no job, and the results of {name} differ from it. Give the"
            " results of all jobs together, or first the unchanged ones that it was made from,"
            f" with their --job NAME. If it is only for {name}, pass --drop-job="
        )
    optional = {test for test, kind in roster.excuses if kind in ("optional", "expected-failure")}
    tests = {t for j, cases in roster.cases.items() for t in cases if not roster.may_vanish(t, j)}
    moved = [*(move for move in jobs if move.old in former.matrix), *summarise_moves(new_names)]
    is_same = not (gained or lost or moved) and roster.matrix == before.matrix
    return Baseline(
        tolerations_in(roster, roster.excuses),
        sorted(tests - optional),
        base.troubled(),
        [line for line in gained if not line.startswith("expectation")],
        lost,
        sorted(tests & optional),
        roster,
        [line.partition(" of ")[2] for line in gained if line.startswith("expectation")],
        moved,
        kept,
        is_same and len(sides) == 1 and policy.roster is not None and _ids(roster) == _ids(before),
    )


def _former(sides: Sequence[Policy], base: Base) -> Roster:
    """All that the former baseline held. One that only lists names is a nameless job."""
    former, respelled = Roster(), base.respelled
    for side in sides:
        roster = side.roster or Roster()
        skips = [entry for entry in side.tolerate if entry.literal]
        names = {*side.baseline, *side.present, *(entry.subject or "" for entry in skips)}
        listed = Counter(name_of_test(respelled.get(name, name)) for name in names)
        for job, cases in [*roster.cases.items(), *[("", listed)] * bool(listed)]:
            known = former.cases.get(job)
            former.cases[job] = dict(Counter(known) | Counter(cases)) if known else cases
        former.matrix |= roster.matrix
        former.slots |= roster.slots
        for key, by_job in roster.excuses.items():
            known_excuses = former.excuses.get(key, {})
            dated = {job: excuse for job, excuse in by_job.items() if excuse.expires}
            dated |= {job: excuse for job, excuse in known_excuses.items() if excuse.expires}
            former.excuses[key] = by_job | known_excuses | dated
        for entry in skips:
            test = name_of_test(respelled.get(entry.subject or "", entry.subject or ""))
            by_job = former.excuses.setdefault(
                (test, "skip" if entry.outcome == "skip" else "unsupported"), {}
            )
            other = by_job.get("", Excuse(0, entry.reason or ""))
            expires = min(filter(None, (entry.expires, other.expires)), default=None)
            by_job[""] = Excuse(
                other.cases + 1, other.reason, (), test not in side.baseline, expires
            )
    return former


def _renamed(roster: Roster, tests: dict[str, str], jobs: dict[str, str]) -> Roster:
    if not tests and not jobs:
        return roster
    # Jobs that share a table go on sharing it.
    tables = {id(cases): cases for cases in roster.cases.values()}
    tables = {key: {tests.get(t, t): n for t, n in cases.items()} for key, cases in tables.items()}
    return Roster(
        {jobs.get(job, job): tables[id(cases)] for job, cases in roster.cases.items()},
        {jobs.get(job, job) for job in roster.matrix},
        {
            (tests.get(test, test), kind): {jobs.get(job, job): e for job, e in by_job.items()}
            for (test, kind), by_job in roster.excuses.items()
        },
        {tests.get(test, test): slot for test, slot in roster.slots.items()},
    )


def _keep_edits(base: Base, before: Roster) -> None:
    """Also the ids of cases that only have new ones, such as a timestamp."""
    roster, subjects = base.roster, base.run.log.numbers
    for (test, kind), by_job in roster.excuses.items():
        former = before.excuses.get((test, kind), {})
        for job, excuse in by_job.items():
            if excuse.cases > _MAX_IDS or excuse.cases >= roster.cases_in([job], test):
                excuse = excuse._replace(ids=())
            if old := former.get(job) or next(iter(former.values()), None):
                excuse = excuse._replace(reason=old.reason, expires=old.expires)
                is_alike = len(old.ids) == len(excuse.ids)
                if is_alike and not any(test + i in subjects for i in {*old.ids} - {*excuse.ids}):
                    excuse = excuse._replace(ids=old.ids)
            by_job[job] = excuse


def _keep_absent_jobs(base: Base, before: Roster, drop_jobs: Collection[str]) -> list[str]:
    """An absent shard gives up only the cases that the run's shards have taken over."""
    roster, labelled = base.roster, base.run.names.labelled
    absent = sorted(before.cases.keys() - roster.cases.keys() - {"", *drop_jobs})
    if not absent or (len(before.cases) == 1 and not labelled):
        return []
    if roster.cases.keys() == {""}:
        raise ExecmatrixError(
            f"the baseline has the jobs {', '.join(absent[:5])}, and these results name none;"
            " give the results of all jobs, or say with --job which one they are"
        )
    # By the first shard of a cell of the matrix, and under None for the shards outside it.
    gains, cells = defaultdict[str | None, Counter[str]](Counter), before.cells(roster.cases)
    if not labelled or not before.cases.keys().isdisjoint(roster.cases):
        for job, own in roster.cases.items():
            if job in cells or not (job in before.matrix or job in roster.matrix):
                gained = gains[cells[job][0] if job in cells else None]
                gained.update(own)
                gained.subtract(before.cases.get(job, {}))
    present, kept = list(roster.cases), []
    for job in absent:
        cases = dict(before.cases[job])
        gained = gains[cells[job][0] if job in cells else job if job in before.matrix else None]
        for test in [t for t in cases if gained[t] > 0]:
            taken = min(cases[test], gained[test])
            gained[test] -= taken
            cases[test] -= taken
        if cases := {test: count for test, count in cases.items() if count}:
            roster.cases[job] = cases
            kept.append(job)
    for key, by_job in before.excuses.items():
        for job in by_job.keys() & kept:
            if key[0] in roster.cases[job] or key[1] == "optional":
                roster.excuses.setdefault(key, {})[job] = by_job[job]
    if kept:
        roster.matrix = roster.matrix | (before.matrix & roster.cases.keys())
        # A matrix may be recorded one job at a time.
        for job in [name for name in present if name not in before.cases]:
            for other in kept:
                shared = len(roster.cases[job].keys() & roster.cases[other].keys())
                pair = (job, other) if shared else ()
                roster.matrix |= {each for each in pair if 2 * shared >= len(roster.cases[each])}
    return kept


def _lacking(roster: Roster, other: Roster) -> Iterator[tuple[str, str, str]]:
    """The kind, test and job of each entry of which the other roster has fewer cases.

    A test that may move between jobs is counted over all of them, and has no job.
    """
    by_job, cells = roster.held_by_job(), roster.cells(other.cases)
    totals: tuple[Counter[str], ...] = Counter(), Counter()
    for side, total in zip((roster, other), totals, strict=True):
        for job, cases in side.cases.items():
            total.update(
                {t: n for t, n in cases.items() if t not in by_job and not side.may_vanish(t, job)}
            )
    yield from (("expectation", test, "") for test in totals[0] - totals[1])
    for job, cases in roster.cases.items():
        theirs = other.cases.get(job, {})
        for test in (t for t, n in cases.items() if theirs.get(t, 0) < n and t in by_job):
            cell = cells.get(job, [job])
            is_short = other.cases_in(cell, test) < roster.cases_in(cell, test)
            if is_short and not roster.may_vanish(test, job):
                yield "expectation", test, job
    for (test, kind), excuses in roster.excuses.items():
        counts = {job: excuse.cases for job, excuse in other.excuses.get((test, kind), {}).items()}
        if test in by_job:
            for job in excuses:
                cell = cells.get(job, [job])
                own = sum(excuses[each].cases for each in cell if each in excuses)
                if sum(counts.get(each, 0) for each in cell) < own:
                    yield kind, test, job
        elif sum(counts.values()) < sum(excuse.cases for excuse in excuses.values()):
            yield kind, test, ""


def _differences(roster: Roster, other: Roster) -> list[str]:
    """What the other roster lacks, such as `skip of test_a in linux, windows`."""
    jobs: dict[tuple[str, str], list[str]] = {}
    for kind, test, job in _lacking(roster, other):
        jobs.setdefault((kind, test), []).append(job)
    remaining, lines = other.tests(), []
    for (kind, test), names in sorted(jobs.items()):
        is_count = kind == "expectation" and names == [""] and test in remaining
        where = "" if names == [""] or {*names} == roster.matrix else f" in {', '.join(names)}"
        lines.append(f"{kind} of {'cases of ' * is_count}{test}{where}")
    return lines


def _ids(roster: Roster) -> set[tuple[str, str, str, bool]]:
    return {
        (test, kind, parameters, excuse.only_subtests)
        for (test, kind), by_job in roster.excuses.items()
        for excuse in by_job.values()
        for parameters in ("", *excuse.ids)
    }
