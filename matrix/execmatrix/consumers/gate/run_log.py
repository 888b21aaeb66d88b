"""A compact log of a run's records, from which its jobs and their rosters follow."""

import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple, TypeAlias

from execmatrix.consumers.gate.jobs import Delivery, JobNames, as_one_job, name_jobs
from execmatrix.consumers.gate.names import name_of_test
from execmatrix.consumers.gate.roster import NO_SOURCE_LINE, ExcuseKind, Roster, SourceLine
from execmatrix.consumers.gate.verdict import Cause
from execmatrix.consumers.pytest_ids import current_spelling
from execmatrix.contract.records import Record
from execmatrix.contract.rules.consumers import RAN_TESTS, SUBTEST
from execmatrix.formats.inputs.delivered import InputFile

# A format and an attempt. A job may tell of its tests in several, and they count once.
View: TypeAlias = tuple[str, int]
Scope: TypeAlias = Literal["test", "subtest"] | None


class Note(NamedTuple):
    """A record that is no required real pass.

    `hold` says what a later run owes it: a case, only the test's name, or nothing. One that
    `is_open` has no verdict until the run is compared.
    """

    case: int
    kind: ExcuseKind | Literal["trouble"]
    cause: Cause
    hold: Literal["case", "name", "nothing"]
    may_vanish: bool = False
    is_open: bool = False
    scope: Scope = None


class Part(NamedTuple):
    """The records of one attempt in one delivery: each as its case's number, some with a note.

    `launchers` are those of the cases that stand for a command, such as tox, whose tests are here.
    """

    cases: "array[int]"
    notes: list[Note]
    launchers: list[int]


def label_of(record: Record) -> str:
    job = record.configuration.get("job")
    return job.strip() if type(job) is str else ""


def scope_of(record: Record) -> Scope:
    """What the record is about. A report may have made the test's word of one subtest's."""
    if record.configuration.get(SUBTEST) is True:
        return "subtest"
    return None if record.origin else "test"


def source_line(record: Record) -> SourceLine:
    file, line = record.configuration.get("file"), record.configuration.get("line")
    if type(file) is not str:
        return NO_SOURCE_LINE
    return sys.intern(file), line if type(line) is int else None


def _attempt(record: Record) -> int:
    number = record.configuration.get("attempt")
    return max(1, number) if type(number) is int else 1


class RunLog:
    """Each name is kept once, and each record as a number, so a wide matrix stays small."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        # By the case's number.
        self.subjects: list[str] = []
        self.tests: list[str] = []
        self.source_lines: list[SourceLine] = []
        self.parts: dict[Delivery, dict[int, Part]] = defaultdict(dict)
        self._notes: dict[Note, Note] = {}

    def add(self, records: list[Record], file: int) -> None:
        number_of, last, append = self.numbers.get, None, [0].append
        for record in records:
            facts = record.configuration
            if (key := (facts.get("job"), facts.get("attempt")) if facts else ()) != last:
                last, append = key, self._part(record, file).cases.append
            subject = record.subject.id
            number = number_of(subject) if "::" in subject else None
            append(self.case(record) if number is None else number)
            if RAN_TESTS in facts:
                self._part(record, file).launchers.append(self.case(record))

    def case(self, record: Record) -> int:
        subject = current_spelling(record)
        if (number := self.numbers.get(subject)) is None:
            number = self.numbers[subject] = len(self.subjects)
            test = name_of_test(subject)
            self.subjects.append(subject)
            self.tests.append(subject if test == subject else sys.intern(test))
            self.source_lines.append(source_line(record))
        return number

    def note(self, record: Record, file: int, note: Note) -> None:
        self._part(record, file).notes.append(self._notes.setdefault(note, note))

    def _part(self, record: Record, file: int) -> Part:
        parts, attempt = self.parts[file, label_of(record)], _attempt(record)
        return parts.get(attempt) or parts.setdefault(attempt, Part(array("I"), [], []))

    def parameters(self, case: int) -> str:
        return self.subjects[case][len(self.tests[case]) :]


class Run:
    """A logged run, divided into its jobs."""

    def __init__(
        self, log: RunLog, files: Sequence[InputFile], known: Collection[str], job: str | None
    ) -> None:
        self.log, self.files = log, files
        self.copies = self._add_copies()
        self.names: JobNames = name_jobs(
            log.parts, [file.path for file in files], known, self._repeat_tests
        )
        if job is not None:
            self.names = as_one_job(self.names, job, known)
        self.jobs: dict[str, list[Delivery]] = defaultdict(list)
        seen = set()
        for each, name in sorted(self.names.of.items(), key=lambda item: item[1]):
            if (key := (name, self.copies.get(each, each))) not in seen:
                seen.add(key)
                self.jobs[name].append(each)
        self.jobs = dict(self.jobs)

    def _add_copies(self) -> dict[Delivery, Delivery]:
        """Two jobs may write the same bytes. The reader gives those records once."""
        by_file = defaultdict(list)
        for each in self.log.parts:
            by_file[each[0]].append(each)
        first, copies = dict[object, int](), {}
        for number, file in enumerate(self.files):
            original = first.setdefault(file.content or number, number)
            for each in () if number in by_file else by_file.get(original, ()):
                copies[number, each[1]] = each
                self.log.parts[number, each[1]] = self.log.parts[each]
        return copies

    def views(self, deliveries: Iterable[Delivery]) -> dict[View, list[Part]]:
        views = defaultdict(list)
        for each in deliveries:
            format = self.files[each[0]].format if each[0] >= 0 else ""
            for attempt, part in self.log.parts[each].items():
                views[format, attempt].append(part)
        return views

    def notes(self, job: str) -> Iterator[Note]:
        for each in self.jobs[job]:
            for part in self.log.parts[each].values():
                yield from part.notes

    def cases(self, job: str) -> set[int]:
        parts = chain.from_iterable(self.views(self.jobs[job]).values())
        return set(chain.from_iterable(part.cases for part in parts))

    def _repeat_tests(self, groups: list[list[Delivery]]) -> bool:
        by_view = defaultdict(list)
        for group in groups:
            for view, parts in self.views(group).items():
                by_view[view].append(parts)
        return any(_overlapping(each) for each in by_view.values())

    @cached_property
    def matrix(self) -> set[str]:
        jobs = [[*chain.from_iterable(self.views(each).values())] for each in self.jobs.values()]
        names = list(self.jobs)
        return {names[index] for index in _overlapping(jobs)}

    def roster(self, *, only_held: bool = False, earlier: Sequence[Roster] = ()) -> Roster:
        """Without excuses. `only_held` leaves out what no later run owes.

        No run owes a launcher, so one counts only where an `earlier` roster has its name.
        """
        roster, test_of = Roster(matrix=self.matrix), self.log.tests.__getitem__
        named: list[tuple[str, str]] = []
        for job, deliveries in self.jobs.items():
            most: dict[str, int] = {}
            for parts in self.views(deliveries).values():
                counts = Counter(map(test_of, chain.from_iterable(part.cases for part in parts)))
                notes = [note for part in parts if only_held for note in _uncounted(part)]
                named += ((job, test_of(note.case)) for note in notes if note.hold == "name")
                left_out = [test_of(note.case) for note in notes] + [
                    test
                    for part in parts
                    for test in map(test_of, part.launchers)
                    if not any(test in each.cases.get(job, ()) for each in earlier)
                ]
                for test in left_out:
                    counts[test] -= 1
                    if not counts[test]:
                        del counts[test]
                most = Counter(most) | counts if most else counts
            # The jobs of a matrix are mostly the same, and then share one table.
            last = next(reversed(roster.cases.values()), None)
            roster.cases[job] = last if last is not None and dict.__eq__(last, most) else most
        elsewhere = roster.tests() if named else set()
        for job in {job for job, _ in named}:
            roster.cases[job] = dict(roster.cases[job])
        for job, test in named:
            if job in self.matrix or test not in elsewhere:
                roster.cases[job].setdefault(test, 1)
        if only_held and not roster.cases.get(""):
            roster.cases.pop("", None)
        return roster


def _uncounted(part: Part) -> list[Note]:
    """The notes that are for no case. pytest has one for a skipped subtest, beside the pass."""
    passed = Counter(part.cases) - Counter(note.case for note in part.notes) if part.notes else ()
    return [
        note
        for note in part.notes
        if note.case not in part.launchers
        and (
            note.hold != "case"
            or (note.kind == "skip" and not note.may_vanish and note.case in passed)
        )
    ]


def _overlapping(jobs: list[list[Part]]) -> list[int]:
    """The indexes of the jobs that share at least half of their cases with others.

    A failure does not count: a report of reruns is no further job.
    """

    def cases(parts: list[Part]) -> set[int]:
        failed = {note.case for part in parts for note in part.notes if note.kind == "trouble"}
        launchers = (part.launchers for part in parts)
        return set(chain.from_iterable(part.cases for part in parts)).difference(failed, *launchers)

    if len(jobs) < 2:
        return []
    seen, shared = set[int](), set[int]()
    for own in map(cases, jobs):
        shared |= own & seen
        seen |= own
    sets = enumerate(map(cases, jobs)) if shared else ()
    return [index for index, own in sets if own and 2 * len(own & shared) >= len(own)]
