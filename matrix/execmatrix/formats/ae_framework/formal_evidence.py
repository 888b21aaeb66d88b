"""The artifacts that are made of execution evidence: runner outputs and model-check reports."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, BinaryIO

from execmatrix.contract.classification import CONTRADICTORY, INCOMPLETE, exactly, one_of
from execmatrix.contract.records import Record
from execmatrix.formats.ae_framework import evidence, formal_summary
from execmatrix.formats.ae_framework.evidence import ExecutionEvidence
from execmatrix.formats.ae_framework.formal_summary import FormalResult, result_record
from execmatrix.formats.ae_framework.shared import believed, require_version
from execmatrix.formats.base.json_report import JsonObject, JsonReport, at, number, text
from execmatrix.formats.base.source import Format, Source, Writer
from execmatrix.formats.base.status_map import Status, StatusMap

LOSSES = (
    "An unresolved result reads as `unknown`, and so does a pass that is not real or lacks exit "
    "code 0 or a tool version; unsupported reads as `skipped`, and an invocation-error as "
    "`missing`.",
    "The schema demands the name of its own generator, and paths of inputs and logs, which are "
    "written as `not-recorded`. No exported entry supports a claim there.",
    *formal_summary.LOSSES[1:],
)

MODEL_CHECK = StatusMap(
    # Its runner writes this word when Java could not be started.
    Status("executionStatus tool-error", "fail", one_of("tool-error", "invocation-error"), {
        "ENOENT": exactly("executable-missing"), "EACCES": exactly("spawn-denied"),
    }),
    Status("an entry of skipped", "skip", one_of("skip", "unsupported", "invocation-error"), {
        "no .cfg found": exactly("input-missing"),
        "no Alloy jar available": exactly("executable-missing"),
    }),
    Status("an entry of errors", "fail", one_of("tool-error", "invocation-error")),
    Status("a model-check report's totals", "pass", None, {
        "at odds with the entries": CONTRADICTORY, "more inputs than entries": INCOMPLETE,
    }),
)  # fmt: skip
_MARKERS = ("ENOENT", "EACCES", "no .cfg found", "no Alloy jar available")
_RUNNER_OF_BACKEND = {"tlc": "tla", "alloy": "alloy"}


class _FormalRunnerOutput(JsonObject, frozen=True):
    execution_evidence: ExecutionEvidence
    artifact_status: str | None = None


class _Backend(JsonObject, frozen=True):
    results: Any
    skipped: Any
    errors: Any


class _ModelCheckReport(JsonObject, frozen=True):
    status: str
    tlc: _Backend
    alloy: _Backend
    ok: bool | None = None
    detected_inputs: Any = None


class _ModelResult(JsonObject, frozen=True):
    ok: bool
    execution_status: str
    evidence: ExecutionEvidence
    module: str | None = None
    file: str | None = None
    code: int | None = None
    timeout: bool | None = None
    error: str | None = None


class _ModelError(JsonObject, frozen=True):
    file: str
    error: str


def read(source: Source) -> Iterator[Record]:
    report = JsonReport(source)
    known = ("formal-runner-output/v1", "model-check-report/v1", *formal_summary.VERSIONS)
    version = require_version(report, *known)
    if version in formal_summary.VERSIONS:
        yield from formal_summary.read(source)
        return
    report.require_whole()
    if version == "model-check-report/v1":
        yield from _model_checks(report)
        return
    output = report.part(report.root, _FormalRunnerOutput)
    stated = output.execution_evidence
    source.tool = stated.named_tool
    name = ":".join(filter(None, (stated.runner, text(at(stated.input, 0)))))
    entry = FormalResult(
        stated.runner,
        stated.result.status,
        stated.result.code,
        artifact_status=output.artifact_status or "",
    )
    yield result_record(source, entry, stated, "/executionEvidence", name)


def _model_checks(report: JsonReport) -> Iterator[Record]:
    root, source = report.part(report.root, _ModelCheckReport), report.source
    # How many entries of each list say that all is well, and how many do not.
    seen: Counter[tuple[str, bool]] = Counter()

    def without_run(runner: str, name: str, word: str, why: str, locator: str) -> Record:
        markers = (marker for marker in _MARKERS if marker in why)
        meaning = MODEL_CHECK.meaning(word, *markers)
        facts = believed(source, runner, f"{runner}:{name}", meaning, None, None)
        return source.record(name, meaning, None, locator, message=why, **facts)

    def result(runner: str, entry: _ModelResult, locator: str) -> Iterator[Record]:
        seen["results", entry.ok] += 1
        name, word = entry.module or entry.file or "", entry.execution_status
        if word == "tool-error" and not entry.ok:
            yield without_run(runner, name, f"executionStatus {word}", entry.error or "", locator)
            return
        trouble = "timeout" if entry.timeout else None if word == "executed" else word
        # An `ok` beside trouble keeps it as its reason, which makes the entry contradictory.
        status = "ok" if entry.ok else trouble or "failed"
        said = FormalResult(runner, status, entry.code, reason=trouble)
        if word not in ("executed", "timeout", "tool-error"):
            said = FormalResult(runner, f"executionStatus {word}")
        yield result_record(source, said, entry.evidence, locator, f"{runner}:{name}")

    def skipped(runner: str, entry: str, locator: str) -> Iterator[Record]:
        seen["skipped", True] += 1
        name = entry.rpartition(": ")[0].partition(" (")[0] or entry
        yield without_run(runner, name, "an entry of skipped", entry, locator)

    def error(runner: str, entry: _ModelError, locator: str) -> Iterator[Record]:
        seen["errors", False] += 1
        yield without_run(runner, entry.file, "an entry of errors", entry.error, locator)

    for key, runner in _RUNNER_OF_BACKEND.items():
        lists: _Backend = getattr(root, key)
        yield from report.entries(
            lists.results, f"/{key}/results", _ModelResult, partial(result, runner)
        )
        yield from report.entries(lists.skipped, f"/{key}/skipped", str, partial(skipped, runner))
        yield from report.entries(
            lists.errors, f"/{key}/errors", _ModelError, partial(error, runner)
        )
    totals = partial(MODEL_CHECK.meaning, "a model-check report's totals")
    all_ok = bool(seen["results", True]) and all(is_well for _, is_well in seen)
    if report.invalid_entries:
        return
    if {root.status == "executed", bool(root.ok)} != {all_ok}:
        message = f"status is {root.status} and ok is {root.ok}, which the entries do not bear out"
        yield source.run_record(totals("at odds with the entries"), message, root.status)
    elif not seen["errors", False]:
        counts = {"inputs": (number(root.detected_inputs), seen.total())}
        yield from report.unshown(totals("more inputs than entries"), counts)


def write(records: Iterable[Record], stream: BinaryIO) -> None:
    formal_summary.write(records, stream, with_evidence=True)


FORMAT = Format(
    "formal-evidence",
    "formal execution evidence",
    "model-check",
    read,
    evidence.STATUS_MAP.words + MODEL_CHECK.words,
    writer=Writer(write, LOSSES),
)
