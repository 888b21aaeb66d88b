"""What a team expects of its runs, and what it has decided to live with."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from execmatrix.contract.records import Name
from execmatrix.contract.vocabulary import OUTCOME_OF_REASON, OUTCOMES, Outcome, ReasonCode
from execmatrix.support.errors import ExecmatrixError, InputError
from execmatrix.support.files import StrPath
from execmatrix.support.respelling import word
from execmatrix.support.secrets import mask_urls
from execmatrix.support.settings import Phrase, Table, load_toml

# A pass that is not real is no evidence, and no policy makes it so.
TOLERABLE: tuple[Outcome, ...] = tuple(outcome for outcome in OUTCOMES if outcome != "pass")
BASELINE_OUTCOMES: tuple[Outcome, ...] = ("skip", "unsupported")


class Toleration(Struct, frozen=True, gc=False, rename="camel"):
    """Covers records with this outcome that fit each pattern and code given.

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


class Minimum(Table, frozen=True):
    """At least this many different subjects that fit the pattern must have a real pass."""

    passes: Annotated[int, Meta(ge=0)]
    subject: Name = "*"


class Policy(Struct, frozen=True):
    """`expect` and `optional` hold patterns; `baseline` holds the whole names of known checks.

    Those in `present` must be there as well, but their optional records stay optional.
    """

    tolerate: Sequence[Toleration] = ()
    expect: Sequence[str] = ()
    optional: Sequence[str] = ()
    minimum: Sequence[Minimum] = ()
    flaky: bool = False
    baseline: Sequence[str] = ()
    present: Sequence[str] = ()


def _outcome_and_code(outcome: str, code: str | None) -> tuple[Outcome, ReasonCode | None]:
    for reason, owner in OUTCOME_OF_REASON.items():
        if reason == outcome:
            raise ValueError(f"{reason} is no outcome, but a reason code of {owner}")
    known = word(outcome, TOLERABLE, "outcome")
    codes = [code for code, owner in OUTCOME_OF_REASON.items() if owner == known]
    return known, None if code is None else word(code, codes, f"the reason code of {known}")


class _Tolerate(Table, frozen=True):
    outcome: str
    reason: Phrase
    subject: Name | None = None
    message: Name | None = None
    code: str | None = None
    expires: date | None = None

    def __post_init__(self) -> None:
        self.toleration()
        if self.subject is None and self.message is None:
            raise ValueError('name a subject or a message; subject = "*" covers every subject')

    def toleration(self) -> Toleration:
        outcome, code = _outcome_and_code(self.outcome, self.code)
        return Toleration(outcome, self.subject, self.message, code, self.expires, self.reason)


class _KnownSkips(Table, frozen=True):
    outcome: Literal["skip", "unsupported"]
    subjects: tuple[Name, ...]
    reason: Phrase
    expires: date | None = None


class _Baseline(Table, frozen=True):
    tolerate: tuple[_KnownSkips, ...] = ()
    expect: tuple[Name, ...] = ()
    # More of the same, one on each line: tomllib reads a text five times as fast as a list.
    expect_lines: str = ""
    present: tuple[Name, ...] = ()


class _PolicyFile(Table, frozen=True):
    tolerate: tuple[_Tolerate, ...] = ()
    expect: tuple[Name, ...] = ()
    optional: tuple[Name, ...] = ()
    minimum: tuple[Minimum, ...] = ()
    flaky: bool = False
    baseline: _Baseline = _Baseline()


def load_policy(path: StrPath | None, allow: Sequence[str] = ()) -> Policy:
    """The policy in a TOML file, plus a toleration for each `OUTCOME[/REASON][:PATTERN]`."""
    allowed = [_allowed(text) for text in allow]
    policy = Policy() if path is None else _read(path)
    return replace(policy, tolerate=[*policy.tolerate, *allowed])


def _read(path: StrPath) -> Policy:
    file = load_toml(path, _PolicyFile)
    if Path(path).is_file() and Path(path).stat().st_size == 0:
        # A failed `baseline > policy.toml` leaves one, and it would expect no check at all.
        raise InputError(str(path), "is empty; write the policy again, or leave out --policy")
    tolerate = [entry.toleration() for entry in file.tolerate]
    tolerate += [
        Toleration(known.outcome, subject, None, None, known.expires, known.reason, True)
        for known in file.baseline.tolerate
        for subject in known.subjects
    ]
    names = [*filter(None, map(str.strip, file.baseline.expect_lines.split("\n")))]
    names += file.baseline.expect
    present = file.baseline.present
    return Policy(tolerate, file.expect, file.optional, file.minimum, file.flaky, names, present)


def _allowed(text: str) -> Toleration:
    words, colon, pattern = text.partition(":")
    outcome, slash, code = words.partition("/")
    try:
        known, reason_code = _outcome_and_code(outcome, code if slash else None)
        if colon and not pattern.strip():
            raise ValueError("the pattern is empty")
        return Toleration(known, pattern or None, code=reason_code)
    except ValueError as error:
        raise ExecmatrixError(f"--allow {text} is no OUTCOME[/REASON][:PATTERN]: {error}") from None
