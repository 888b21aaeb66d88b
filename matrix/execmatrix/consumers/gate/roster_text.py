"""A roster as the lines of `baseline.tests`.

    tests.test_shop::  { jobs = ['linux'] }     a file or class, and what its tests have in common
      test_total                                a test
        { cases = 12 }                          its cases and jobs
        { skip = 'needs Windows' }              what that test did not run
    ~17                                         a mark, with groups that were added later below it

Git merges two changes if an unchanged line lies between them. So a test's facts stand below its
name, and new tests go to a mark that another branch is unlikely to pick.
"""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import pairwise
from typing import Annotated, TypeAlias, TypeVar, cast

from msgspec import Meta

from execmatrix.consumers.gate.names import split_name
from execmatrix.consumers.gate.roster import EXCUSE_KINDS, Excuse, ExcuseKind, Roster
from execmatrix.support.config import ConfigTable, NonBlank, as_shape
from execmatrix.support.text import LOG_COMMAND, has_log_command

Count = Annotated[int, Meta(ge=1)]
Jobs: TypeAlias = tuple[str, ...]
_Cases: TypeAlias = dict[str, tuple[tuple[str, int], ...]]
CONFLICT_MARKER = re.compile(r"(?:<{7}|\|{7}|={7}|>{7})(?: .*)?")
# A baseline may be printed to a CI service's log.
_NEEDS_ESCAPE = re.compile(
    rf"""["\\\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]|'(?='')|{LOG_COMMAND.pattern}"""
)
_QUOTED_NAME = re.compile(r"""('[^']*+'|"(?:[^"\\]|\\.)*+")\s*(.*)""")
_BARE_NAME = re.compile(r"[\w.@/\[(]")
_MARK = re.compile(r"~(\d{0,9})(?: .*)?")
_SLOTS = 128
_ABOUT_MARKS = "~ New tests go below one of these marks, so that two branches seldom conflict."


class _TestTable(ConfigTable, frozen=True):
    """What follows the name of a test or group, on its line or the next.

    `jobs` may give each job's number of cases.
    """

    cases: Count = 1
    jobs: Jobs | dict[str, Count] | None = None


class _ExcuseTable(ConfigTable, frozen=True):
    """A line below a test. The key that has the reason says what kind it is."""

    skip: NonBlank | None = None
    unsupported: NonBlank | None = None
    expected_failure: NonBlank | None = None
    optional: NonBlank | None = None
    cases: Count = 1
    ids: tuple[str, ...] = ()
    jobs: Jobs | None = None
    must_stay: bool = False
    only_subtests: bool = False
    expires: date | None = None


Table = TypeVar("Table")


def quoted(text: str) -> str:
    """As a TOML string that may stand within a multi-line literal one."""
    if text and "'" not in text and text.isprintable() and not has_log_command(text):
        return f"'{text}'"
    return '"' + _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + '"'


def slots_for(roster: Roster, before: Roster) -> dict[str, int]:
    """Known tests stay where they are. New ones go together, to a mark that their names pick."""
    tests = roster.tests()
    new = sorted(tests - before.tests()) if before.cases else []
    slot = 1 + zlib.crc32("\n".join(new).encode(errors="replace")) % _SLOTS
    return {t: n for t, n in before.slots.items() if t in tests} | dict.fromkeys(new, slot)


def roster_lines(roster: Roster) -> Iterator[str]:
    cases = _cases_by_test(roster)
    by_slot = defaultdict(list)
    for test in cases:
        by_slot[roster.slots.get(test, 0)].append(test)
    yield from _group_lines(roster, by_slot.pop(0, []), cases)
    yield from ("", _ABOUT_MARKS)
    for slot in sorted({*range(1, _SLOTS + 1), *by_slot}):
        yield f"~{slot}"
        yield from filter(None, _group_lines(roster, by_slot[slot], cases))


def _group_lines(roster: Roster, tests: list[str], cases: _Cases) -> Iterator[str]:
    groups = defaultdict(list)
    for group, name in map(split_name, tests):
        groups[group].append(name)
    usual = tuple(sorted(roster.matrix)) or ("",)
    for number, group in enumerate(sorted(groups)):
        names = sorted(groups[group])
        [(shared, _)] = Counter(tuple(dict(cases[group + n])) for n in names).most_common(1)
        yield from [""] * (number > 0)
        yield _name(group) + f"  {{ jobs = {_array(shared)} }}" * (shared != usual)
        for name in names:
            own = dict(cases[group + name])
            yield f"  {_name(name)}"
            if facts := _test_facts(own, shared):
                yield f"    {_table(facts)}"
            for kind in EXCUSE_KINDS:
                if by_job := roster.excuses.get((group + name, kind)):
                    yield from _excuse_lines(kind, by_job, tuple(own))


def _cases_by_test(roster: Roster) -> _Cases:
    cases: _Cases = {}
    for job in sorted(roster.cases):
        # Tests that are alike share one tuple.
        longer: dict[tuple[int, int], tuple[tuple[tuple[str, int], ...], ...]] = {}
        for test, count in roster.cases[job].items():
            before = cases.get(test, ())
            if (key := (id(before), count)) not in longer:
                longer[key] = before, (*before, (job, count))
            cases[test] = longer[key][1]
    return cases


def _test_facts(cases: dict[str, int], shared: Jobs) -> list[str]:
    if len(counts := set(cases.values())) > 1:
        return [f"jobs = {_table(f'{quoted(job)} = {n}' for job, n in cases.items())}"]
    count, jobs = counts.pop(), tuple(cases)
    facts = [f"cases = {count}"] * (count > 1)
    return facts if jobs == shared else [*facts, f"jobs = {_array(jobs)}"]


def _excuse_lines(kind: ExcuseKind, by_job: dict[str, Excuse], all_jobs: Jobs) -> Iterator[str]:
    alike = defaultdict(list)
    for job in sorted(by_job):
        alike[by_job[job]].append(job)
    for excuse, jobs in alike.items():
        facts = [f"{kind} = {quoted(excuse.reason)}"]
        facts += [f"cases = {excuse.cases}"] * (excuse.cases > 1)
        facts += [f"ids = {_array(excuse.ids)}"] * bool(excuse.ids)
        facts += [f"jobs = {_array(jobs)}"] * (tuple(jobs) != all_jobs)
        facts += ["must-stay = true"] * (kind in ("skip", "unsupported") and not excuse.may_vanish)
        facts += ["only-subtests = true"] * excuse.only_subtests
        facts += [f"expires = {excuse.expires}"] * bool(excuse.expires)
        yield f"    {_table(facts)}"


def _name(name: str) -> str:
    is_bare = _BARE_NAME.match(name) and name.isprintable() and name == name.rstrip()
    if not is_bare or "  {" in name or "'''" in name or has_log_command(name):
        return quoted(name)
    return name


def _array(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(quoted, texts))}]"


def _table(facts: Iterable[str]) -> str:
    return f"{{ {', '.join(facts)} }}"


def parse_roster(text: str, matrix: Sequence[str]) -> Roster:
    """Raises ValueError, with the line that is at fault."""
    roster = Roster({job: {} for job in matrix}, set(matrix))
    usual = tuple(matrix) or ("",)
    group: str | None = None
    test: str | None = None
    shared = jobs = usual
    slot = 0
    for line in text.split("\n"):
        if not (words := line.strip()):
            continue
        try:
            if CONFLICT_MARKER.fullmatch(words):
                raise ValueError("this is a merge conflict, which `execmatrix baseline` repairs")
            if words[0] == "~" and (mark := _MARK.fullmatch(words)):
                slot, group, test = int(mark[1] or 0), None, None
            elif words[0] != "{" or test is None:
                name, facts = _name_and_facts(words)
                if not line[0].isspace():
                    group, test, shared = name, None, tuple(facts.jobs or usual)
                    continue
                if group is None:
                    raise ValueError("a test must stand below the name of its group")
                jobs = _add_test(roster, test := group + name, facts, shared)
                if slot:
                    roster.slots[test] = slot
            elif {key.lower() for key in _parsed(words, dict)} <= {"cases", "jobs"}:
                for job in jobs:
                    roster.cases[job].pop(test, None)
                jobs = _add_test(roster, test, _parsed(words, _TestTable), shared)
            else:
                _add_excuse(roster, test, jobs, _parsed(words, _ExcuseTable))
        except (ValueError, RecursionError) as error:
            raise ValueError(f"`baseline.tests` has the line `{words[:80]}`: {error}") from None
    # The jobs of a matrix are mostly the same, and then share one table.
    for earlier, job in pairwise(list(roster.cases)):
        if roster.cases[job] == roster.cases[earlier]:
            roster.cases[job] = roster.cases[earlier]
    return roster


def _add_test(roster: Roster, test: str, facts: _TestTable, shared: Jobs) -> Jobs:
    jobs = tuple(facts.jobs or shared)
    for job in jobs:
        count = facts.jobs[job] if facts.jobs and type(facts.jobs) is dict else facts.cases
        (roster.cases.get(job) or roster.cases.setdefault(job, {}))[test] = count
    return jobs


def _name_and_facts(words: str) -> tuple[str, _TestTable]:
    if _BARE_NAME.match(words):
        name, brace, rest = words.partition("  {")
        return name.rstrip(), _parsed(brace + rest or "{}", _TestTable)
    if not (found := _QUOTED_NAME.fullmatch(words)):
        raise ValueError("it is no name; comments of your own go outside the baseline")
    return _parsed(found[1], str), _parsed(found[2] or "{}", _TestTable)


@lru_cache(maxsize=1024)
def _value(text: str, shape: type) -> object:
    import tomllib  # Slow to import.

    # Within brackets a comment is an error, and so cannot be lost in a renewal.
    if len(values := tomllib.loads(f"value = [{text}]")["value"]) != 1:
        raise ValueError("a line holds one table of facts")
    return as_shape(values[0], shape)


def _parsed(text: str, shape: type[Table]) -> Table:
    value = _value(text, cast("type", shape))
    assert isinstance(value, shape)
    return value


def _add_excuse(roster: Roster, test: str, jobs: Jobs, table: _ExcuseTable) -> None:
    reasons = table.skip, table.unsupported, table.expected_failure, table.optional
    given = [(kind, reason) for kind, reason in zip(EXCUSE_KINDS, reasons, strict=True) if reason]
    if len(given) != 1:
        raise ValueError(f"give a reason under one of the keys {', '.join(EXCUSE_KINDS)}")
    [(kind, reason)] = given
    may_vanish = kind in ("skip", "unsupported") and not table.must_stay
    excuse = Excuse(table.cases, reason, table.ids, may_vanish, table.expires, table.only_subtests)
    roster.excuses.setdefault((test, kind), {}).update(dict.fromkeys(table.jobs or jobs, excuse))
