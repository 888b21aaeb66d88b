"""One formal runner's summary, or a bundle of them. The tool's output is there to be read."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from execmatrix.contract.classification import (
    CONTRADICTORY,
    INCOMPLETE,
    NO_CHECKS,
    PASSED,
    Classification,
    exactly,
    one_of,
)
from execmatrix.contract.records import Record
from execmatrix.formats.ae_framework import shared as words
from execmatrix.formats.ae_framework.conformance_summary import trace_records
from execmatrix.formats.ae_framework.evidence import CONFLICT, EXECUTED, ExecutionEvidence
from execmatrix.formats.base.json_report import InvalidEntry, JsonObject, JsonReport, at, shaped
from execmatrix.formats.base.lines import clean_lines
from execmatrix.formats.base.source import Format, Source
from execmatrix.formats.base.status_map import Status, StatusMap
from execmatrix.formats.solvers import smt, spin
from execmatrix.formats.solvers.output import SolverResult

_COUNTEREXAMPLE = exactly("counterexample-found")
_VIOLATION = "TLC's or Apalache's violation message"
_CUT = "a pass in output that is cut at 4000 characters"

STATUS_MAP = StatusMap(
    Status("ran", "pass", words.NO_VERDICT, {
        **words.EXIT_ZERO,
        # Its runner writes `ran` for any end but a timeout.
        "apalache": one_of("pass", "fail", "tool-error", "invocation-error"),
        "apalache, a code other than 0": words.FAILED,
        _VIOLATION: _COUNTEREXAMPLE,
        f"{_VIOLATION}, code 0": CONTRADICTORY,
        "lean, no sorry": exactly("check-passed", assumptions=words.CLEAN_EXIT.assumptions[:1]),
        "cspx:assertions, resultStatus pass": PASSED,
        "cspx:assertions, resultStatus fail": CONTRADICTORY,
        "smt, no output": NO_CHECKS,
        _CUT: INCOMPLETE,
    }),
    Status("failed", "fail", words.FAILED, {
        **words.FAILED_SMT,
        _VIOLATION: _COUNTEREXAMPLE,
        "cspx:assertions, resultStatus fail": _COUNTEREXAMPLE,
    }),
    *(Status(word, "fail", exactly("setup-error")) for word in words.REJECTED),
    *words.CAUSES,
    Status(words.NOT_FOUND, "skip", None, {"not present in a bundle": one_of()}),
    Status("launch marker", "skip", None, {
        "EACCES, or code 126 from timeout": exactly("spawn-denied"),
        "ENOBUFS": exactly("resource-exhausted"),
    }),
)  # fmt: skip

_DENIED = re.compile(r"\(EACCES\)|spawnSync \S{1,500} EACCES")
_VIOLATED = re.compile(
    r"^Error: (?:(?:Invariant|Action property) \S++ is violated|Deadlock reached"
    r"|Temporal properties were violated)"
    r"|^The outcome is: (?:Error|Deadlock)\b|^Checker has found (?:an error|a deadlock)"
    r"|^State \d++: [\w ]{0,30}invariant \d++ violated",
    re.MULTILINE,
)
_LONGEST_OUTPUT = 4000
# What a summary comes to: each meaning with its message.
_Findings = list[tuple[Classification, str | None]]


class _RunnerResult(JsonObject, frozen=True):
    execution_evidence: ExecutionEvidence


class _ToolSummary(JsonObject, frozen=True):
    status: str
    tool: str | None = None
    solver: str | None = None
    engine: str | None = None
    version: Any = None
    file: str | None = None
    project: str | None = None
    ltl: str | None = None
    backend: str | None = None
    result_status: str | None = None
    exit_code: int | None = None
    time_ms: Any = None
    output: str | None = None
    runner_result: _RunnerResult | None = None


class _Bundle(JsonObject, frozen=True):
    present: dict[str, bool]


def read_text(tool: str, text: str, expect_answer: str | None = None) -> list[SolverResult]:
    """The findings in a piece of the output of `z3`, `cvc5` or `spin`; none if it is blank."""
    find = {"z3": smt.Z3_SOLVER.find, "cvc5": smt.CVC5_SOLVER.find, "spin": spin.find}[tool]
    return list(find(clean_lines(text), expect_answer)) if text.strip() else []


def read(source: Source) -> Iterator[Record]:
    report = JsonReport(source)
    report.require_whole()
    root = report.part(report.root, dict[str, Any])
    if "present" not in root:
        yield from _tool_records(report, _runner_of(root), root, "")
        return
    report.name_revision(at(root, "metadata", "gitCommit"))
    present = report.part(root, _Bundle).present
    for runner in {**present, **{name: True for name in words.KINDS if root.get(name)}}:
        report.name_tool(None)
        if (value := root.get(runner)) is None:
            meaning = STATUS_MAP.meaning(words.NOT_FOUND, "not present in a bundle")
            facts = words.believed(source, runner, runner, meaning, None, None)
            yield source.record(runner, meaning, message="the bundle has no summary of it", **facts)
        elif runner == "conformance":
            for record in trace_records(report, value, "/conformance"):
                yield replace(record, subject=replace(record.subject, kind="conformance"))
        else:
            yield from _tool_records(report, runner, value, f"/{runner}")


def _runner_of(summary: dict[str, Any]) -> str:
    for key, runner in (("solver", "smt"), ("engine", "tla"), ("temporal", "alloy")):
        if key in summary and "tool" not in summary:
            return runner
    return str(summary.get("tool") or "formal check").removesuffix("4")


def _tool_records(report: JsonReport, runner: str, value: Any, locator: str) -> Iterator[Record]:
    summary, source = shaped(value, _ToolSummary), report.source
    if isinstance(summary, InvalidEntry):
        yield report.invalid_entry(summary, locator, runner)
        return
    tool = summary.solver or summary.engine or summary.backend or summary.tool
    stated = summary.runner_result and summary.runner_result.execution_evidence
    report.name_tool(tool and tool.partition(":")[0], stated.version if stated else summary.version)
    name = ":".join(filter(None, (runner, summary.file or summary.project, summary.ltl)))
    declared = source.options.expect_answer
    found = _meanings(runner, summary, (stated and stated.expected_answer) or declared)
    if stated and summary.status == "ran" and not summary.exit_code:
        found = _beside_evidence(found, stated, declared)
    for meaning, message in found:
        facts = words.believed(source, runner, name, meaning, summary.exit_code, summary.time_ms)
        if runner == "csp" and meaning.outcome == "pass":
            facts["limitations"] = ("only freedom from deadlock was checked",)
        facts["limitations"] += stated.limitations if stated else ()
        yield source.record(name, meaning, summary.status, locator, message=message, **facts)


def _beside_evidence(
    found: _Findings, stated: ExecutionEvidence, expect_answer: str | None
) -> _Findings:
    """The runner read all of the output, so it may settle a cut one, or deny a pass."""
    verdict, status = stated.verdict(expect_answer), stated.result.status
    conflict: _Findings = [(CONFLICT, f"the evidence, which says {status}, does not agree")]
    if verdict is CONFLICT:
        return conflict
    if verdict and all(meaning.reason in ("incomplete", "ambiguous-value") for meaning, _ in found):
        return [(verdict, None)]
    if any(meaning.outcome != "pass" for meaning, _ in found):
        return found
    if verdict:
        return (
            found
            if verdict.outcome == "pass"
            else conflict
            if verdict.outcome == "fail"
            else [(verdict, None)]
        )
    # The SMT runner writes `failed` for several answers too, which the output shows one by one.
    is_denied = status in EXECUTED[1:] and (stated.runner, status) != ("smt", "failed")
    return conflict if is_denied or not stated.execution_occurred else found


def _meanings(runner: str, summary: _ToolSummary, expect_answer: str | None) -> _Findings:
    word, output, code = summary.status, summary.output or "", summary.exit_code
    if word == "ran" and code is None and runner != "apalache":
        code = 0  # Older files have no exit code, and for the other runners the word means this.
    if (word, code) != ("ran", 0) and (marker := _launch_marker(output, code)):
        return [(STATUS_MAP.meaning("launch marker", marker), output)]
    # The runners count in UTF-16 units.
    is_cut = len(output.encode("utf-16-le")) >= 2 * _LONGEST_OUTPUT
    qualifiers = _evidence(runner, summary, code, is_cut) + words.qualifiers_of(
        runner, code, summary.time_ms
    )
    by_status = STATUS_MAP.meaning(word, *qualifiers)
    fallback = [(by_status, None if word == "ran" else output or None)]
    readable = word == "failed" or (word, code) == ("ran", 0)
    if runner not in ("smt", "spin") or summary.output is None or not readable:
        return fallback
    tool = "spin" if runner == "spin" else "cvc5" if summary.solver == "cvc5" else "z3"
    findings = read_text(tool, output, expect_answer)
    found = [(finding.meaning, finding.message) for finding in findings]
    trouble = [(m, message) for m, message in found if m.outcome not in ("pass", "skip")]
    if is_cut and len(trouble) < len(found):
        return [*trouble, (STATUS_MAP.meaning("ran", _CUT), "the output is cut at 4000 characters")]
    # Nothing in the output explains the failure, unless it is the request for a model after unsat.
    if word == "failed" and not trouble and not (code == 1 and "model is not available" in output):
        return fallback
    return found or fallback


def _launch_marker(output: str, code: int | None) -> str | None:
    if _DENIED.search(output) or (code == 126 and "timeout: failed to run command" in output):
        return "EACCES, or code 126 from timeout"
    return "ENOBUFS" if "ENOBUFS" in output else None


def _evidence(runner: str, summary: _ToolSummary, code: int | None, is_cut: bool) -> list[str]:
    """The qualifiers that only a per-tool summary has."""
    output = summary.output
    if runner in ("tla", "apalache") and _VIOLATED.search(output or ""):
        return [f"{_VIOLATION}, code {code}", _VIOLATION]
    qualifiers = [f"{runner}, a code other than 0", "a code other than 0"] if code else []
    if runner == "lean" and output is not None and "sorry" not in output:
        qualifiers.append(_CUT if is_cut else "lean, no sorry")
    if runner == "smt" and output is not None and not output.strip():
        qualifiers.append("smt, no output")
    if runner == "csp":
        qualifiers.append(f"{summary.backend}, resultStatus {summary.result_status}")
    return qualifiers


FORMAT = Format(
    "formal-tool-summary", "a formal tool's summary", "model-check", read, STATUS_MAP.words
)
