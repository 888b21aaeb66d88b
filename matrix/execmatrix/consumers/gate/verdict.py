"""A gate's verdict, with what led to it. Its size does not grow with the number of failures."""

from typing import Any, Literal, TypeAlias

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from execmatrix.consumers.gate.policy import Removal, Toleration
from execmatrix.contract.vocabulary import Outcome, ReasonCode

Objection = Literal["not-a-pass", "not-real", "other-revision", "edited-tree", "toleration-expired"]
# The last part is the start of the message, the artifact status, the revision or the expiry.
Cause: TypeAlias = tuple[Objection, Outcome, ReasonCode, str | None]

DETAIL_WIDTH = 160
# The detail of the records that come after too many different ones.
VARIOUS = "(various)"
_MAX_GROUPS = 1000
_MAX_SUBJECTS = 20
MAX_PLACES = 5000


class Place(Struct, rename="camel", gc=False):
    """A record or a test, with its job and its place in the source, as far as they are known.

    A missing test has no outcome: it lacks `cases` of the `expected` ones. `likely_name` is a new
    test to which it may have been renamed.
    """

    subject: str
    job: str | None = None
    file: str | None = None
    line: int | None = None
    outcome: Outcome | None = None
    code: ReasonCode | None = None
    message: str | None = None
    cases: int = 1
    expected: int | None = None
    likely_name: str | None = None


class Places(Struct):
    """A count of places, and the first few thousand of them."""

    count: int = 0
    first: list[Place] = []

    def add(self, place: Place) -> None:
        self.count += 1
        if self.count <= MAX_PLACES:
            self.first.append(place)

    def __bool__(self) -> bool:
        return self.count > 0

    def by_test(self) -> "Places":
        """One place for those that differ only in their jobs, unless some were not kept."""
        jobs: dict[object, list[Place]] = {}
        for place in self.first:
            key = place.subject, place.outcome, place.code, place.file, place.cases, place.expected
            jobs.setdefault(key, []).append(place)
        first = [
            replace(alike[0], job=", ".join(dict.fromkeys(p.job for p in alike if p.job)) or None)
            for alike in jobs.values()
        ]
        return Places(len(first) if self.count == len(self.first) else self.count, first)


class Group(Struct, rename="camel"):
    """Records with one cause, the subjects of the first few, and the places of more."""

    objection: Objection
    outcome: Outcome
    code: ReasonCode
    detail: str | None
    count: int
    subjects: list[str]
    places: list[Place] = []

    @property
    def cause(self) -> Cause:
        return self.objection, self.outcome, self.code, self.detail


class Grouping:
    """A bounded collection of groups, by cause."""

    def __init__(self, max_places: int = 0) -> None:
        self._groups: dict[Cause, Group] = {}
        self._room = max_places

    def add(self, cause: Cause, subject: str) -> Group:
        groups = self._groups
        group = groups.get(cause)
        if group is None:
            if len(groups) >= _MAX_GROUPS:
                cause = cause[0], cause[1], cause[2], VARIOUS
            group = groups.get(cause) or groups.setdefault(cause, Group(*cause, 0, []))
        group.count += 1
        if group.count <= _MAX_SUBJECTS:
            group.subjects.append(subject)
        return group

    def takes_place(self, group: Group) -> bool:
        """Whether the record that was just added to the group should have its place kept."""
        self._room -= 1
        return self._room >= 0 or group.count <= _MAX_SUBJECTS

    def add_place(self, cause: Cause, place: Place) -> None:
        if self.takes_place(group := self.add(cause, place.subject)):
            group.places.append(place)

    def largest_first(self) -> list[Group]:
        return sorted(self._groups.values(), key=lambda g: (g.detail == VARIOUS, -g.count))


class Move(Struct, frozen=True):
    """Tests whose names now begin differently, or a job that has a new name."""

    old: str
    new: str
    tests: int
    kind: Literal["tests", "job"] = "tests"


class LostJob(Struct, frozen=True):
    """A job that gave no result, and how many tests are missing with it."""

    job: str
    tests: int


class BaseChanges(Struct, kw_only=True, rename="camel"):
    """How a run differs from its base, whether that blocks or was accepted.

    `newly_skipped` has the new expected failures too. `fixed` failed or did not run in the base.
    """

    newly_failing: Places = field(default_factory=Places)
    still_failing: Places = field(default_factory=Places)
    newly_skipped: Places = field(default_factory=Places)
    removed: Places = field(default_factory=Places)
    added: Places = field(default_factory=Places)
    fixed: Places = field(default_factory=Places)
    flaky: Places = field(default_factory=Places)
    moved: list[Move] = []


class Shortfall(Struct, frozen=True):
    """A minimum that was not reached."""

    subject: str
    minimum: int
    passes: int


class Verdict(Struct, frozen=True, kw_only=True, rename="camel"):
    """The gate's answer, with what led to it.

    Counts are by true outcome, whatever was tolerated. `missing_places` tells of `missing`, job by
    job. `changes` is None without a base. `input_jobs` has the job of each input file by its
    number, for records that state none. `ran_elsewhere` are the missing or newly skipped tests
    that another job has. `may_be_in_other_shard` is for a shard that was judged alone.
    `unaffected` are the sorted subjects that advice against a base must not cover.
    """

    counts: dict[Outcome, int]
    revision: str | None
    required_passes: int
    # The passes that rest on an undeclared exit code of 0.
    exit_code_only: int = 0
    blockers: list[Group]
    missing: list[str]
    shortfalls: list[Shortfall]
    problems: list[str]
    tolerated: list[Group]
    flaky: list[Group]
    optional: list[Group]
    unneeded: list[Toleration]
    jobs: list[str] = []
    lost_jobs: list[LostJob] = []
    missing_places: Places = field(default_factory=Places)
    accepted_removals: Places = field(default_factory=Places)
    unneeded_removals: list[Removal] = []
    moved: list[Move] = []
    changes: BaseChanges | None = None
    notes: list[str] = []
    is_one_jobs_worth: bool = False
    input_jobs: dict[int, str] = {}
    ran_elsewhere: set[str] = set()
    may_be_in_other_shard: bool = False
    unaffected: list[str] = []

    @property
    def satisfied(self) -> bool:
        objections = self.blockers or self.missing or self.shortfalls or self.problems
        return self.required_passes > 0 and not objections

    @property
    def word(self) -> Literal["satisfied", "blocked"]:
        return "satisfied" if self.satisfied else "blocked"

    def missing_tests(self) -> Places:
        """Each once, and without those of lost jobs."""
        lost = {each.job: each.tests for each in self.lost_jobs}
        first = [place for place in self.missing_places.first if place.job not in lost]
        return Places(self.missing_places.count - sum(lost.values()), first).by_test()

    def __bool__(self) -> bool:
        # Without this, `if gate(...)` would be true of a blocked gate.
        return self.satisfied

    def as_json(self) -> dict[str, Any]:
        fields = msgspec.to_builtins(replace(self, unaffected=[]))
        del fields["inputJobs"], fields["isOneJobsWorth"], fields["ranElsewhere"]
        del fields["mayBeInOtherShard"], fields["unaffected"]
        return {"verdict": self.word, **fields}
