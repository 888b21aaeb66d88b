"""What a run of the harness found, with each case's transcript. `report.json` is a Report."""

from collections import Counter
from typing import Literal

from msgspec import Struct

from execmatrix.contract.vocabulary import OUTCOME_OF_REASON, Outcome, ReasonCode
from execmatrix.harness.platforms import Platform
from execmatrix.protocol.messages import HelloAnswer, Json, Role


class Exchange(Struct, frozen=True):
    """One request and its response.

    The response is kept as written, since repeated keys would not survive parsing.
    """

    request: Json
    response: str


class Transcript(Struct, frozen=True):
    """The exchanges of one case.

    `observed` is what the harness saw for itself, such as the probe's journal and its clock.
    """

    folder: str
    exchanges: list[Exchange]
    observed: Json = {}


class Finding(Struct, frozen=True):
    """One broken rule: about what, what was expected, and what came."""

    rule: str
    about: str
    expected: str
    got: str

    def __str__(self) -> str:
        return f"{self.about}: expected {self.expected}, got {self.got} [{self.rule}]"


class ReportObject(Struct, kw_only=True, rename="camel"):
    """Part of a file that the harness writes and reads back."""


class CaseResult(ReportObject, kw_only=True):
    """The result of one case.

    The harness keeps the contract's outcomes: only a broken rule is a `fail`.
    """

    id: str
    rule: str
    description: str
    outcome: Outcome
    reason: ReasonCode
    message: str | None = None
    findings: list[Finding] = []
    # The true and the reported outcome of each record.
    outcome_pairs: list[tuple[str, str]] = []
    # The outcome before and after, of each conversion that the case gave a validator to find.
    planted: list[tuple[str, str]] = []
    # For a case that did not pass: the start of each file that the participant had to read.
    files: dict[str, str] = {}
    stderr: str = ""
    replay: str | None = None
    # The reason that a known-failures file gives for it.
    known_failure: str | None = None
    transcript: Transcript | None = None

    @property
    def applies(self) -> bool:
        """False if it needs a format or capability that the participant does not offer."""
        return self.outcome != "unsupported"

    @property
    def is_trouble(self) -> bool:
        return self.applies and self.outcome != "pass"

    def end(self, reason: ReasonCode, message: str | None = None) -> None:
        self.outcome, self.reason, self.message = OUTCOME_OF_REASON[reason], reason, message


class SuiteVersion(ReportObject, kw_only=True):
    """The suite's version, and the digest of one role's cases."""

    version: str
    digest: str


class ParticipantRun(ReportObject, kw_only=True):
    """One participant in one role. `hello` is None if the first exchange failed."""

    name: str
    role: Role
    # None after merging shards that ran with different seeds.
    seed: int | None
    suite: SuiteVersion
    hello: HelloAnswer | None = None
    # The digest of each file on the command line.
    files: dict[str, str] = {}
    platform: Platform = "posix"
    # Whether every case of the role was selected; in the matrix, by all of the program's rows.
    whole: bool
    results: list[CaseResult] = []
    explored: int = 0
    # Faults of the run as a whole, such as an expired known failure.
    problems: list[str] = []

    @property
    def counts(self) -> Counter[Outcome]:
        return Counter(result.outcome for result in self.results)

    @property
    def is_faultless(self) -> bool:
        return self.counts["pass"] > 0 and not any(result.is_trouble for result in self.results)

    @property
    def conformant(self) -> bool:
        return self.whole and self.is_faultless and not self.problems

    @property
    def acceptable(self) -> bool:
        """Nothing is wrong with the selected cases, known failures aside."""
        applying = [result for result in self.results if result.applies]
        excused = all(result.known_failure for result in applying if result.is_trouble)
        return bool(applying) and excused and not self.problems


class Hop(ReportObject, kw_only=True):
    """How one consumer in a chain handled the records that began with `source`."""

    source: str
    consumer: str
    result: CaseResult


class PlantedConversion(ReportObject, kw_only=True):
    """A change of outcome that was planted in a participant's case, and who had to detect it."""

    was: str
    now: str
    detector: str
    participant: str
    case: str
    detected: bool

    def __str__(self) -> str:
        verb = "detected" if self.detected else "missed"
        return f"{self.detector} {verb} {self.was} turned into {self.now}, planted in {self.case}"


class Report(ReportObject, kw_only=True):
    """The results of one run of the harness.

    `absent` names optional participants whose program is not installed.
    """

    schema_version: Literal["execmatrix-report/v1"] = "execmatrix-report/v1"
    runs: list[ParticipantRun]
    chains: list[Hop] = []
    absent: list[str] = []
    # The rows of the matrix that were not chosen.
    left_out: list[str] = []
    # What was planted in the participants' answers, for the judges to detect.
    planted: list[PlantedConversion] = []

    @property
    def acceptable(self) -> bool:
        present = [run for run in self.runs if run.name not in self.absent]
        hops_hold = not any(hop.result.is_trouble for hop in self.chains)
        judges_see = all(conversion.detected for conversion in self.planted)
        return bool(present) and hops_hold and judges_see and all(r.acceptable for r in present)

    @property
    def conversions(self) -> list[PlantedConversion]:
        """All that were planted: for the judges, and by the validators' cases."""
        return self.planted + [
            PlantedConversion(
                was=was,
                now=now,
                detector=name,
                participant=name,
                case=result.id,
                detected=result.outcome == "pass",
            )
            for name, result in self.named_results
            for was, now in result.planted
        ]

    @property
    def named_results(self) -> list[tuple[str, CaseResult]]:
        """Every result, with the name of the participant that it is about."""
        own = [(run.name, result) for run in self.runs for result in run.results]
        return own + [(hop.consumer, hop.result) for hop in self.chains]
