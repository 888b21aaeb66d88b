"""One check, worked out down to what a producer needs to know."""

import os
from collections.abc import Container, Mapping, Sequence
from typing import Literal, NamedTuple, cast

from execmatrix.contract.classification import INCOMPLETE, Classification, exactly
from execmatrix.contract.records import Subject
from execmatrix.contract.vocabulary import OUTCOME_OF_REASON, STATUSES, ArtifactStatus, ReasonCode
from execmatrix.support.config import ConfigTable, NonBlank, normalize_word

_USUAL_REASON: Mapping[str, ReasonCode] = {
    "pass": "check-passed",
    "fail": "check-failed",
    "skip": "declined",
    "unsupported": "capability-unavailable",
    "timeout": "deadline-exceeded",
    "tool-error": "process-error",
}
Answer = Literal["sat", "unsat"]
# `output` is standard output and standard error together.
Channel = Literal["file", "stdout", "output"]
# An entry keeps its name, or has the check's name before it or before its position.
Naming = Literal["own", "within-check", "numbered"]
# What a runner that a hook sees is to the check: the tool itself, a part of a wrapper's work, or
# the writer of the report that the user named.
Hooks = Literal["off", "named", "wrapped", "beside-report"]
# In a command, this stands for a file that is made for one launch.
FRESH_REPORT = "{report}"


def declared(word: str) -> Classification:
    """What a status, or the reason code of one, says about a tool that was launched."""
    if normalize_word(word) == "incomplete":
        return INCOMPLETE
    reason = _USUAL_REASON.get(normalize_word(word), cast(ReasonCode, normalize_word(word)))
    if OUTCOME_OF_REASON.get(reason) not in STATUSES:
        raise ValueError(f"{word!r} is neither a status nor a reason code of one")
    return exactly(reason, "launched" if reason == "disabled" else None)


class ReportSpec(NamedTuple):
    """The report that a tool is to write. A file without a path is a fresh one."""

    channel: Channel = "file"
    path: str | None = None
    format: str | None = None
    expect_answer: Answer | None = None
    threshold_ms: float | None = None
    naming: Naming = "own"
    hint: str | None = None
    # The report's name, where the path is that of a folder.
    file: str | None = None
    # The key whose text is passed on in place of each line of JSON on standard output.
    shown: str | None = None
    # Whether its entries keep the kinds that it gives them, because nobody stated one.
    keeps_kinds: bool = False
    # Entries with these words or reason codes are left out, as the user asked of the tool.
    hidden: frozenset[str] = frozenset()
    # Files, folders and patterns beside `path`, and the run's own output, which is no report.
    more_paths: tuple[str, ...] = ()
    output: str | None = None

    @property
    def paths(self) -> tuple[str, ...]:
        return () if self.path is None else (self.path, *self.more_paths)


class FilesProbe(ConfigTable, frozen=True):
    """Arguments with which a tool lists what it would check, and text that a list of files has."""

    arguments: tuple[str, ...]
    shows: NonBlank


class Check(NamedTuple):
    """A check that is ready to run. Paths are relative to the folder, and times are in seconds."""

    subject: Subject
    command: Sequence[str]
    folder: str = os.curdir
    timeout: float | None = None
    tool: str | None = None
    version_command: Sequence[str] | None = None
    version_timeout: float | None = None
    inputs: Sequence[str] = ()
    exits: Mapping[int, Classification] = {}
    report: ReportSpec | None = None
    # The tool's own words on standard error that explain a crash or belie a pass.
    markers: Mapping[str, Classification] = {}
    # The same on either stream. They count only after a bad exit.
    output_markers: Mapping[str, Classification] = {}
    # The option by which the tool stops at a failure without saying what it left out.
    stops_early: str | None = None
    files_probe: FilesProbe | None = None
    attempts: int = 1
    enabled: bool = True
    needs: Sequence[str] = ()
    needs_network: bool = False
    required: bool = True
    artifact_status: ArtifactStatus = "real"
    job: str | None = None
    limitations: tuple[str, ...] = ()
    hooks: Hooks = "off"
    # Whether the command is a test runner and no more, so that a failed test explains its exit.
    is_runner: bool = False
    # Then the version is probed only afterwards, if no listener got in.
    listener_tells_version: bool = False
    # The ids of the checks that must have passed.
    after: Sequence[str] = ()


class Machine(NamedTuple):
    """The capabilities and the network that checks may count on."""

    capabilities: Container[str] = ()
    network_allowed: bool = True
