"""The policy: what a team expects of its runs, and which records it tolerates."""

from collections.abc import Container, Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from execmatrix.consumers.gate.roster import ExcuseKind, Roster
from execmatrix.consumers.gate.roster_text import Count, parse_roster
from execmatrix.consumers.inputs import UNSEEN_CHECKS
from execmatrix.consumers.pytest_ids import ABOUT_A_MODULE, other_spelling
from execmatrix.contract.records import Name, Record
from execmatrix.contract.vocabulary import OUTCOME_OF_REASON, OUTCOMES, Outcome, ReasonCode
from execmatrix.support.config import (
    ConfigTable,
    NonBlank,
    as_shape,
    load_toml,
    normalize_word,
    word,
)
from execmatrix.support.errors import ExecmatrixError, InputError
from execmatrix.support.files import StrPath
from execmatrix.support.patterns import PatternIndex
from execmatrix.support.secrets import MASK, Masker, mask_urls

# A pass that is not real is no evidence, and no policy makes it so.
TOLERABLE: tuple[Outcome, ...] = tuple(outcome for outcome in OUTCOMES if outcome != "pass")
BASELINE_OUTCOMES: tuple[Outcome, ...] = ("skip", "unsupported")


# Stands for a mask while texts are compared: a mask that we put into a pattern is no wildcard.
_MASKED = "\ud800"


class Toleration(Struct, frozen=True, gc=False, rename="camel"):
    """A policy entry that covers records with this outcome that fit each pattern and code given.

    `reason` is None for one that stands in no file. A `literal` subject has no wildcard.
    """

    outcome: Outcome
    subject: str | None = None
    message: str | None = None
    code: ReasonCode | None = None
    expires: date | None = None
    reason: str | None = None
    literal: bool = False

    def masked(self) -> "Toleration":
        """Without the credentials that its texts may quote."""
        message, reason = (text and mask_urls(text) for text in (self.message, self.reason))
        return replace(self, message=message, reason=reason)


class Minimum(ConfigTable, frozen=True):
    """The least number of different subjects that fit the pattern and must have a real pass."""

    passes: Annotated[int, Meta(ge=0)]
    subject: Name = "*"


class Removal(ConfigTable, frozen=True):
    """A policy entry that accepts the loss of the tests that fit both patterns.

    With `cases`, it accepts the loss of at most so many cases of each.
    """

    subject: Name = "*"
    job: Name = "*"
    reason: NonBlank | None = None
    cases: Count | None = None


class Policy(Struct, frozen=True):
    """What a gate expects and tolerates.

    `expect` and `optional` hold patterns, and `roster` is what `execmatrix baseline` wrote.

    `baseline` holds whole names that must be there, in any job. So must those in `present`, whose
    optional records stay optional.
    """

    tolerate: Sequence[Toleration] = ()
    expect: Sequence[str] = ()
    optional: Sequence[str] = ()
    minimum: Sequence[Minimum] = ()
    flaky: bool = False
    baseline: Sequence[str] = ()
    present: Sequence[str] = ()
    removed: Sequence[Removal] = ()
    roster: Roster | None = None


def tolerations_in(roster: Roster, keys: Iterable[tuple[str, ExcuseKind]]) -> list[Toleration]:
    """Some of a roster's excuses, fit to be shown."""
    entries = []
    for test, kind in sorted(keys):
        excuse = next(iter(roster.excuses[test, kind].values()))
        entry = Toleration("skip", test, None, None, excuse.expires, excuse.reason, True).masked()
        if kind == "expected-failure":
            entries.append(replace(entry, outcome="unresolved", code=kind))
        elif kind != "optional":
            entries.append(replace(entry, outcome=kind))
    return entries


def load_policy(path: StrPath | None, allow: Sequence[str] = ()) -> Policy:
    """The policy in a TOML file, plus an entry for each `OUTCOME[/REASON][:PATTERN]`."""
    entries = [_allowed(text) for text in allow]
    policy = Policy() if path is None else _read(path)
    return replace(
        policy,
        tolerate=[*policy.tolerate, *(each for each in entries if isinstance(each, Toleration))],
        removed=(*policy.removed, *(each for each in entries if isinstance(each, Removal))),
    )


def _outcome_and_code(outcome: str, code: str | None) -> tuple[Outcome, ReasonCode | None]:
    for reason, owner in OUTCOME_OF_REASON.items():
        if reason == outcome:
            raise ValueError(f"{reason} is no outcome, but a reason code of {owner}")
    known = word(outcome, TOLERABLE, "outcome")
    codes = [code for code, owner in OUTCOME_OF_REASON.items() if owner == known]
    return known, None if code is None else word(code, codes, f"the reason code of {known}")


_Names = Annotated[tuple[Name, ...], Meta(min_length=1)]


def _each(subject: str | tuple[str, ...] | None) -> tuple[str | None, ...]:
    return subject if isinstance(subject, tuple) else (subject,)


class _TolerateTable(ConfigTable, frozen=True):
    """One `[[tolerate]]` of a policy file."""

    outcome: str
    reason: NonBlank
    subject: Name | _Names | None = None
    message: Name | None = None
    code: str | None = None
    expires: date | None = None

    def __post_init__(self) -> None:
        self.tolerations()
        if self.subject is None and self.message is None:
            raise ValueError('name a subject or a message; subject = "*" covers every subject')

    def tolerations(self) -> list[Toleration]:
        outcome, code = _outcome_and_code(self.outcome, self.code)
        return [
            Toleration(outcome, subject, self.message, code, self.expires, self.reason)
            for subject in _each(self.subject)
        ]


class _RemovedTable(ConfigTable, frozen=True):
    """One `[[removed]]` of a policy file."""

    reason: NonBlank
    subject: Name | _Names | None = None
    job: Name | None = None
    cases: Count | None = None

    def __post_init__(self) -> None:
        if self.subject is None and self.job is None:
            raise ValueError("name a subject or a job")


class _KnownSkipsTable(ConfigTable, frozen=True):
    """One group of known skips in a policy file's baseline."""

    outcome: Literal["skip", "unsupported"]
    subjects: tuple[Name, ...]
    reason: NonBlank
    expires: date | None = None


class _BaselineTable(ConfigTable, frozen=True):
    """The baseline section of a policy file."""

    matrix: tuple[str, ...] = ()
    tests: str | None = None
    # The keys below know no jobs and no cases. Release 0.1.0 wrote such baselines.
    tolerate: tuple[_KnownSkipsTable, ...] = ()
    expect: tuple[Name, ...] = ()
    # More of the same, one on each line: tomllib reads a text five times as fast as a list.
    expect_lines: str = ""
    present: tuple[Name, ...] = ()


class _PolicyFile(ConfigTable, frozen=True):
    """A whole policy file."""

    tolerate: tuple[_TolerateTable, ...] = ()
    expect: tuple[Name, ...] = ()
    optional: tuple[Name, ...] = ()
    minimum: tuple[Minimum, ...] = ()
    flaky: bool = False
    removed: tuple[_RemovedTable, ...] = ()
    baseline: _BaselineTable = _BaselineTable()


def _read(path: StrPath) -> Policy:
    file = load_toml(path, _PolicyFile)
    if Path(path).is_file() and Path(path).stat().st_size == 0:
        # A failed `baseline > policy.toml` leaves one, and it would expect no check at all.
        raise InputError(str(path), "is empty; write the policy again, or leave out --policy")
    return _policy_of(file, str(path))


def parse_policy(text: str, name: str) -> Policy:
    import tomllib  # Slow to import.

    try:
        return _policy_of(as_shape(tomllib.loads(text), _PolicyFile), name)
    except (ValueError, RecursionError) as error:
        raise InputError(name, f"is no policy: {error}") from None


def _policy_of(file: _PolicyFile, name: str) -> Policy:
    try:
        tests = file.baseline.tests
        roster = None if tests is None else parse_roster(tests, file.baseline.matrix)
    except ValueError as error:
        raise InputError(name, str(error)) from None
    tolerate = [entry for table in file.tolerate for entry in table.tolerations()]
    tolerate += [
        Toleration(known.outcome, subject, None, None, known.expires, known.reason, True)
        for known in file.baseline.tolerate
        for subject in known.subjects
    ]
    names = [*filter(None, map(str.strip, file.baseline.expect_lines.split("\n")))]
    names += file.baseline.expect
    removed = [
        Removal(subject or "*", table.job or "*", table.reason, table.cases)
        for table in file.removed
        for subject in _each(table.subject)
    ]
    own = file.expect, file.optional, file.minimum, file.flaky
    return Policy(tolerate, *own, names, file.baseline.present, removed, roster)


def _allowed(text: str) -> Toleration | Removal:
    words, colon, pattern = text.partition(":")
    outcome, slash, code = words.partition("/")
    try:
        if colon and not pattern.strip():
            raise ValueError("the pattern is empty")
        if normalize_word(words) == "removed":
            return Removal(pattern or "*")
        known, reason_code = _outcome_and_code(outcome, code if slash else None)
        return Toleration(known, pattern or None, code=reason_code)
    except ValueError as error:
        raise ExecmatrixError(f"--allow {text} is no OUTCOME[/REASON][:PATTERN]: {error}") from None


class _SubjectEntries:
    """The entries with one outcome, code and subject pattern."""

    __slots__ = ("any_message", "by_message")

    def __init__(self) -> None:
        self.any_message: Toleration | None = None
        self.by_message: PatternIndex[Toleration] | None = None


class TolerationIndex:
    """A lookup from a record to the policy entry that covers it.

    `expected` are the names that the baseline expects.
    """

    def __init__(
        self, entries: Iterable[Toleration], today: date, expected: Container[str] = ()
    ) -> None:
        self._entries = list(entries)
        self._expected = expected
        self._today = today
        self._used: set[int] = set()
        self._indexes: dict[tuple[Outcome, ReasonCode | None], PatternIndex[_SubjectEntries]] = {}
        self.outcomes = {entry.outcome for entry in self._entries}
        # Of entries that cover the same records, only the first that is in force can be needed.
        distinct: dict[object, Toleration] = {}
        for entry in self._entries:
            key = entry.outcome, entry.code, entry.subject, entry.literal, entry.message
            if key not in distinct or not self._in_force(distinct[key]):
                distinct[key] = entry
        self._index(distinct.values())

    def _index(self, entries: Iterable[Toleration]) -> None:
        masker = Masker()
        groups: dict[object, _SubjectEntries] = {}
        for entry in entries:
            kind, subject = (entry.outcome, entry.code), entry.subject
            if (group := groups.get((kind, subject, entry.literal))) is None:
                group = groups[kind, subject, entry.literal] = _SubjectEntries()
                if kind not in self._indexes:
                    self._indexes[kind] = PatternIndex()
                pattern = "*" if subject is None else subject
                self._indexes[kind].add(pattern, group, literal=entry.literal)
            if entry.message is None:
                group.any_message = entry
                continue
            group.by_message = group.by_message or PatternIndex()
            group.by_message.add(entry.message, entry)
            # A pattern may spell out a secret that the record's producer has masked.
            if (masked := masker.mask(entry.message)) != entry.message:
                open_end = "*" if entry.message.endswith("*") else ""
                group.by_message.add(masked.replace(MASK, _MASKED) + open_end, entry)

    def entry_for(self, record: Record) -> tuple[Toleration | None, bool]:
        """The entry that fits and whether it is in force. An expired one is the last resort."""
        fitting = self._fitting(record, record.subject.id)
        if other := other_spelling(record):
            fitting += (e for e in self._fitting(record, other) if not self._is_apart(e, record))
        found, in_force = None, False
        for found in fitting:
            if in_force := self._in_force(found):
                break
        self._used.add(id(found))
        return found, in_force

    def _fitting(self, record: Record, name: str) -> list[Toleration]:
        code, message = record.reason.code, record.reason.message
        found: list[Toleration] = []
        for named in (code,) if code in UNSEEN_CHECKS else (code, None):
            index = self._indexes.get((record.outcome, named))
            for group in () if index is None else index.fitting(name):
                if group.any_message:
                    found.append(group.any_message)
                if message is not None and group.by_message is not None:
                    found += group.by_message.fitting(message)
                    if MASK in (masked := mask_urls(message)):
                        found += group.by_message.fitting(masked.replace(MASK, _MASKED))
        return found

    def _is_apart(self, entry: Toleration, record: Record) -> bool:
        """Whether a baseline's entry in the other spelling is for a module or another check."""
        is_for_module = "::" not in (entry.subject or "") and (entry.reason or "").startswith(
            ABOUT_A_MODULE
        )
        return entry.literal and (is_for_module or record.subject.id in self._expected)

    def _in_force(self, entry: Toleration) -> bool:
        return entry.expires is None or self._today <= entry.expires

    def unneeded(self) -> list[Toleration]:
        """The entries of the policy file that no record has needed so far, fit to be shown."""
        unused = (entry for entry in self._entries if entry.reason and id(entry) not in self._used)
        return [entry.masked() for entry in unused]
