"""Every message of the protocol. The published schemas derive from these classes."""

from datetime import date
from typing import Annotated, Any, Final, Literal, TypeAlias

from msgspec import Meta, Struct

from execmatrix.contract.records import Milliseconds, Name, Subject
from execmatrix.contract.vocabulary import ArtifactStatus, Outcome, ReasonCode, Status

PROTOCOL: Final = 1

Json: TypeAlias = dict[str, Any]
Role = Literal["producer", "adapter", "consumer", "validator", "runner"]
ClaimState = Literal[
    "tested", "model-checked", "proved", "runtime-mitigated", "waived", "unresolved"
]
Level = Literal["full", "core"]
# What a consumer may leave out, then what a producer and an adapter may at the level core.
Capability = Literal[
    "claims", "revision", "policy",
    "preconditions", "inputs", "version", "output", "descendants",
    "markers",
]  # fmt: skip
AnyRecord = Annotated[Json, Meta(title="record")]


class Message(Struct, frozen=True, rename="camel"):
    """A reader ignores keys that it does not know."""


class Hello(Message, frozen=True, tag="hello"):
    """The first request after every start."""

    protocol: Literal[1]
    role: Role


class Implementation(Message, frozen=True):
    """Who is answering."""

    id: Name
    version: Name


class HelloAnswer(Message, frozen=True, omit_defaults=True):
    """Cases that need a format or capability which is not listed here are left out.

    The level `full` implies every capability of a producer or adapter.
    """

    protocol: Literal[1]
    role: Role
    implementation: Implementation
    formats: list[str]
    capabilities: list[Capability]
    level: Level = "full"


class ExitMeaning(Message, frozen=True):
    """What one exit code means. A null reason stands for the status's usual one."""

    code: int
    status: Status
    reason: ReasonCode | None


class PromisedReport(Message, frozen=True):
    """A file that the tool is to write."""

    path: str
    format: str


class Check(Message, frozen=True):
    """One tool to run. It runs in the folder, and paths are relative to that."""

    subject: Subject
    command: Annotated[list[str], Meta(min_length=1)]
    folder: str
    version_command: list[str] | None
    version_timeout_ms: Milliseconds | None
    inputs: list[str]
    timeout_ms: Milliseconds | None
    exit_codes: list[ExitMeaning]
    report: PromisedReport | None
    enabled: bool
    needs: list[str]
    needs_network: bool
    required: bool
    artifact_status: ArtifactStatus


class Environment(Message, frozen=True):
    """What the machine offers, to be taken as stated."""

    capabilities: list[str]
    network: Literal["allowed", "prohibited"]


class Produce(Message, frozen=True, tag="produce"):
    """Run a check and record it."""

    check: Check
    environment: Environment


class Adapt(Message, frozen=True, tag="adapt"):
    """Turn a report into records. The nullable keys hold what the user says about the run."""

    format: str
    path: str
    exit_code: int | None
    expect_answer: Literal["sat", "unsat"] | None
    revision: str | None


class RecordsAnswer(Message, frozen=True):
    """A producer's or adapter's answer."""

    records: list[AnyRecord]


class Waiver(Message, frozen=True):
    """Holds up to and including the day on which it expires."""

    owner: str
    reason: str
    expires: date


class Claim(Message, frozen=True):
    """Evidence is a list of subject patterns; assumptions are those that the claim accepts."""

    id: str
    evidence: list[str]
    assumptions: list[str]
    waiver: Waiver | None


class Toleration(Message, frozen=True):
    """Covers records with this outcome that fit every pattern and code that is not null."""

    outcome: Outcome
    subject: str | None
    message: str | None
    reason_code: ReasonCode | None
    expires: date | None


class Minimum(Message, frozen=True):
    """At least this many different subjects that fit the pattern must have a real pass."""

    subject: str
    passes: int


class Policy(Message, frozen=True):
    """With `flaky`, a failed attempt is tolerated if a later attempt of its subject passed."""

    tolerate: list[Toleration]
    optional: list[str]
    minimum: list[Minimum]
    flaky: bool


class Consume(Message, frozen=True, tag="consume"):
    """Judge records. Claims, a revision and a policy go only to consumers that offer them."""

    records: list[AnyRecord]
    expected: list[str]
    claims: list[Claim]
    revision: str | None
    policy: Policy | None
    today: date


class ClaimAnswer(Message, frozen=True):
    """The state of one claim."""

    id: str
    state: ClaimState


class ConsumeAnswer(Message, frozen=True):
    """Counts has all eight outcomes, and counts identical duplicates once."""

    verdict: Literal["satisfied", "blocked"]
    records: list[AnyRecord]
    counts: dict[str, int]
    claims: list[ClaimAnswer]


class Validate(Message, frozen=True, tag="validate"):
    """Hold a file against the record rules."""

    path: str


class Compare(Message, frozen=True, tag="compare"):
    """Hold two valid files against the rules for passing records on."""

    before: str
    after: str


class BrokenRule(Message, frozen=True):
    """Only the rule's id is judged; further keys may say where and why."""

    rule: str


class ViolationsAnswer(Message, frozen=True):
    """A validator's answer; empty if nothing is wrong."""

    violations: list[BrokenRule]


class ErrorAnswer(Message, frozen=True):
    """Says why a request could not be answered. The case ends as a tool-error."""

    error: str


Request: TypeAlias = Hello | Produce | Adapt | Consume | Validate | Compare
