"""The policy: what a team expects of its runs, and which records it tolerates."""

from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from execmatrix.consumers.gate.roster import ExcuseKind, Roster
from execmatrix.consumers.gate.roster_text import Count, parse_roster
from execmatrix.contract.records import Name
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
from execmatrix.support.secrets import mask_urls

# A pass that is not real is no evidence, and no policy makes it so.
TOLERABLE: tuple[Outcome, ...] = tuple(outcome for outcome in OUTCOMES if outcome != "pass")
BASELINE_OUTCOMES: tuple[Outcome, ...] = ("skip", "unsupported")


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
    job: str | None = None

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


def _each(patterns: str | tuple[str, ...] | None) -> tuple[str | None, ...]:
    return patterns if isinstance(patterns, tuple) else (patterns,)


class _TolerateTable(ConfigTable, frozen=True):
    """One `[[tolerate]]` of a policy file."""

    outcome: str
    reason: NonBlank
    subject: Name | _Names | None = None
    message: Name | None = None
    code: str | None = None
    expires: date | None = None
    job: Name | _Names | None = None

    def __post_init__(self) -> None:
        self.tolerations()
        if self.subject is None and self.message is None:
            raise ValueError('name a subject or a message; subject = "*" covers every subject')

    def tolerations(self) -> list[Toleration]:
        outcome, code = _outcome_and_code(self.outcome, self.code)
        return [
            Toleration(outcome, subject, self.message, code, self.expires, self.reason, job=job)
            for subject in _each(self.subject)
            for job in _each(self.job)
        ]


class _RemovedTable(ConfigTable, frozen=True):
    """One `[[removed]]` of a policy file."""

    reason: NonBlank
    subject: Name | _Names | None = None
    job: Name | _Names | None = None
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
        Removal(subject or "*", job or "*", table.reason, table.cases)
        for table in file.removed
        for subject in _each(table.subject)
        for job in _each(table.job)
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
