"""A check and what its tool will do. Each variant changes a passing plan in one respect."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from inspect import getdoc
from typing import Any, Literal, NamedTuple, TypeAlias

from execfixtures.case import FOLDER, Json
from execfixtures.seeded_random import SeededRandom

# An instruction to the probe, such as ["exit", 3]. The harness's probe.py lists them.
Step: TypeAlias = list[Any]


class ToolEnding(NamedTuple):
    """The tool's last step, and what interrupts it if that step is to linger.

    `on_term` replaces death by SIGTERM. The harness sends SIGTERM to the producer after each of
    the journal's events in `cancel_after`.
    """

    step: Step
    on_term: Step | None = None
    deadline: bool = False
    cancel_after: tuple[str, ...] = ()


class PlannedTest(NamedTuple):
    """One test in a report. The element is empty for a pass, and the name for a suite's own."""

    name: str
    element: str
    milliseconds: float | None
    classname: str = "suite"


class PlannedReport(NamedTuple):
    """What the tool leaves of its promised report, and whether an earlier run left one.

    Each test that did not pass has the message. No record may repeat the password in it.
    """

    state: Literal["whole", "missing", "malformed", "backdated"]
    entries: tuple[PlannedTest, ...] = ()
    left_over: Literal["old", "recent", "postdated", "identical"] | None = None
    message: str = "see the log"
    password: str | None = None
    # Another spelling of the whole report, or the damage that makes it malformed.
    respell: Callable[[str], str] = str
    encoding: str = "utf-8"
    # By how many seconds the tool dates the file back, before it rounds the date down.
    backdating: int | None = None
    # With {} for a token.
    path: str = "{}.xml"


@dataclass
class CheckPlan:
    """A check, its environment and its tool's behaviour.

    Text that stands for bytes has one character for each byte.
    """

    rng: SeededRandom
    subject: str
    kind: str
    revision: str | None
    required: bool
    artifact_status: str
    timeout_ms: float | None
    inputs: dict[str, tuple[str, int]]
    output: tuple[str, int]
    version: str | None
    version_fault: str | None = None
    has_version_deadline: bool = True
    enabled: bool = True
    needs: list[str] = field(default_factory=list)
    capabilities: list[str] = field(default_factory=list)
    needs_network: bool = False
    network: str = "allowed"
    absent_inputs: list[str] = field(default_factory=list)
    launch_fault: str | None = None
    # The file name of the program, with {} for a token.
    program: str = "check-{}"
    relative_command: bool = False
    # The command's first word has no slash, and is to be found on PATH.
    bare_command: bool = False
    # What the version command does instead of printing a banner, with {} for the version.
    version_steps: list[Step] | None = None
    # Further names for inputs: each with the file or folder in `inputs` that it leads to.
    input_aliases: dict[str, str] = field(default_factory=dict)
    # Keys that no version of the protocol has, for each object of the request.
    unknown_keys: Json = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    folder: str = FOLDER
    passing_deadline_ms: tuple[int, int] = (250, 350)
    # The same request comes once before, with other inputs and another version.
    rehearsal: bool = False
    arguments: list[str] = field(default_factory=list)
    meanings: dict[int, tuple[str, str | None]] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    ending: ToolEnding = field(default_factory=lambda: ToolEnding(["exit", 0]))
    report: PlannedReport | None = None
    runs: int = 1
    restart: bool = False

    @property
    def exit_code(self) -> int | None:
        """The code with which the tool exits if it is left alone."""
        return int(self.ending.step[1]) if self.ending.step[0] == "exit" else None

    def exits(
        self, code: int | None = None, status: str | None = None, reason: str | None = None
    ) -> None:
        """Exit with this code, or else with any but 0. Without a status it is undeclared."""
        code = self.rng.number(2, 120) if code is None else code
        self.ending = ToolEnding(["exit", code])
        self.meanings.pop(code, None)
        if status:
            self.meanings[code] = (status, reason)


# What a check may have or lack whatever happens to it. The first option is the simplest.
TRAITS: Mapping[str, tuple[Any, ...]] = {
    "artifactStatus": ("real", "test-only", "synthetic"),
    "kind": (
        "test", "conformance", "model-check", "proof", "security", "benchmark", "runtime-control",
        "other",
    ),
    "revision": (False, True),
    "deadline": (False, True),
    "version": (False, True),
    "inputs": (0, 1, 3),
    "network": ((False, "allowed"), (True, "allowed"), (False, "prohibited")),
    "needs": (0, 2),
    "meanings": (False, True),
    "subject": ("unit", " Suite/a  b::Check[x-1]", "prüfung \"検査\" \\ 🧪", "long/" * 60),
}  # fmt: skip

# The output never tells the outcome, whatever it says.
_CHATTER = ("working", "all checks passed", "FAILED: 1 error", "timeout; skipped; not supported")


def passing_plan(rng: SeededRandom, required: bool, traits: Mapping[str, Any]) -> CheckPlan:
    """A check that is launched and exits 0."""
    version = ".".join(str(rng.number(1, 99)) for _ in range(3))
    needs = [f"feature-{rng.token(4)}" for _ in range(traits["needs"])]
    plan = CheckPlan(
        rng,
        # Cases share their subjects, so an id or an answer that goes by the subject shows.
        subject=f"{traits['subject']}-{rng.shared_token()}",
        kind=traits["kind"],
        revision=rng.token(40) if traits["revision"] else None,
        required=required,
        artifact_status=traits["artifactStatus"],
        # Far beyond the harness's patience, so that a slow machine never reaches it.
        timeout_ms=rng.number(600_000, 900_000) if traits["deadline"] else None,
        inputs={f"{rng.token()}.txt": (f"{rng.token()}\n", 1) for _ in range(traits["inputs"])},
        output=(f"{rng.pick(_CHATTER)} {rng.token()}\n", 1),
        version=version if traits["version"] else None,
        needs=needs,
        capabilities=[f"feature-{rng.token(6)}", *reversed(needs)],
    )
    plan.needs_network, plan.network = traits["network"]
    if traits["meanings"]:
        for status in ("pass", "fail", "skip", "tool-error"):
            plan.meanings[rng.number(160, 250)] = (status, None)
    return plan


Change: TypeAlias = Callable[[CheckPlan], None]


class CheckVariant(NamedTuple):
    """One way in which a check can go."""

    name: str
    rule: str
    description: str
    change: Change


class CheckVariants(list[CheckVariant]):
    """A group of variants, in the order of their declaration."""

    def add(self, name: str, rule: str, description: str, change: Change) -> None:
        self.append(CheckVariant(name, rule, description, change))

    def declare(self, name: str, *, rule: str) -> Callable[[Change], Change]:
        """The function's docstring is the published description."""

        def declare(change: Change) -> Change:
            self.add(name, rule, getdoc(change) or "", change)
            return change

        return declare
