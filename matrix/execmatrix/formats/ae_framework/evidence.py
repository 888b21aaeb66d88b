"""A formal runner's execution evidence (formal-runner-result/v1), read and written."""

import re
from typing import Any

from execmatrix.contract.classification import (
    CONTRADICTORY,
    PASSED,
    Classification,
    exactly,
    one_of,
)
from execmatrix.contract.records import Record, Tool
from execmatrix.contract.spelling import none_if_placeholder
from execmatrix.formats.ae_framework.shared import KINDS
from execmatrix.formats.base.json_report import JsonObject, at, text
from execmatrix.formats.base.lines import clean_lines
from execmatrix.formats.base.status_map import Status, StatusMap
from execmatrix.formats.solvers import smt

# The statuses that say that a tool was started.
EXECUTED = ("ok", "failed", "timeout", "tool-error")
_AT_ODDS = "at odds with the rest of the entry"

STATUS_MAP = StatusMap(
    Status("executionEvidence", "pass", None, {_AT_ODDS: CONTRADICTORY}),
    Status("semanticResult", "pass", None, {
        "timeout": exactly("deadline-exceeded"),
        "a whole SPIN search without errors": PASSED,
        "a counterexample": exactly("counterexample-found"),
        "a SPIN search that is partial, or of another property":
            one_of("pass", "fail", reason="inconclusive", stage="launched", ran=True),
    }),
)  # fmt: skip
CONFLICT = STATUS_MAP.meaning("executionEvidence", _AT_ODDS)


class _Ending(JsonObject, frozen=True):
    status: str
    code: int | None = None


class _SemanticResult(JsonObject, frozen=True):
    domain: str
    parsed: bool
    timeout: bool
    expected_result: str | None = None
    actual_result: str | None = None
    matches_expected: bool | None = None
    errors: int | None = None
    trail_present: bool | None = None
    counterexample_present: bool | None = None
    search_completed: bool | None = None
    property_matched: bool | None = None
    bounds_matched: bool | None = None


class ExecutionEvidence(JsonObject, frozen=True):
    """What a runner states about one execution."""

    execution_occurred: bool
    result: _Ending
    artifact_status: str | None = None
    semantic_result: _SemanticResult | None = None
    producer: Any = None
    tool: Any = None
    input: Any = None
    assumptions: Any = None

    @property
    def runner(self) -> str:
        """By the producer's id, such as ae.formal.verify-smt."""
        words = re.split("[.-]", text(at(self.producer, "id")) or "")
        return next((word for word in words if word in KINDS), "formal check")

    @property
    def expected_answer(self) -> str | None:
        answer = self.semantic_result and self.semantic_result.expected_result
        return answer if answer in ("sat", "unsat") else None

    @property
    def version(self) -> str | None:
        """An unverified one may be a pin that the tool did not match."""
        is_verified = at(self.tool, "versionStatus") == "verified"
        return none_if_placeholder(text(at(self.tool, "version"))) if is_verified else None

    @property
    def limitations(self) -> tuple[str, ...]:
        """Its `assumptions` say what the result does not cover, and nothing rests on them."""
        stated = self.assumptions if isinstance(self.assumptions, list) else ()
        return tuple(filter(None, map(text, stated)))

    @property
    def named_tool(self) -> Tool:
        return Tool(none_if_placeholder(text(at(self.tool, "name"))), self.version, None)

    def verdict(self, expect_answer: str | None) -> Classification | None:
        """What it settles beyond its status word, if anything."""
        status, code = self.result.status, self.result.code
        occurred = self.execution_occurred and self.artifact_status != "not-executed"
        if (status in EXECUTED and not occurred) or (status == "ok" and code):
            return CONFLICT
        if len({expect_answer, self.expected_answer} - {None}) > 1:
            return CONFLICT
        semantic = self.semantic_result
        if semantic is None or status not in ("ok", "failed"):
            return None
        if semantic.timeout:
            meaning: Classification | None = STATUS_MAP.meaning("semanticResult", "timeout")
        elif semantic.domain == "smt":
            meaning = _answer(semantic, code, self.expected_answer or expect_answer)
        else:
            meaning = _search(semantic, code) if semantic.domain == "spin" else None
        passes = meaning is not None and meaning.outcome == "pass"
        # The SMT runner writes `failed` whenever it was not told which answer to expect.
        is_excused = semantic.domain == "smt" and not self.expected_answer and status == "failed"
        return meaning if passes == (status == "ok") or is_excused else CONFLICT


def _answer(
    semantic: _SemanticResult, code: int | None, expected: str | None
) -> Classification | None:
    answer = semantic.actual_result
    # After an error in the script, the answer is about a part of it.
    if code != 0 or answer not in ("sat", "unsat", "unknown"):
        return None
    if answer != "unknown" and not semantic.parsed:
        return None
    if semantic.expected_result and bool(semantic.matches_expected) != (answer == expected):
        return CONFLICT
    return next(iter(smt.Z3_SOLVER.find(clean_lines(answer), expected))).meaning


def _search(semantic: _SemanticResult, code: int | None) -> Classification | None:
    if semantic.errors or semantic.trail_present or semantic.counterexample_present:
        return STATUS_MAP.meaning("semanticResult", "a counterexample")
    if code != 0 or not semantic.parsed or semantic.errors is None:
        return None
    if semantic.search_completed and semantic.property_matched and semantic.bounds_matched:
        return STATUS_MAP.meaning("semanticResult", "a whole SPIN search without errors")
    partial = "a SPIN search that is partial, or of another property"
    return STATUS_MAP.meaning("semanticResult", partial)


# The schema admits no other writer of a summary than this one.
SUMMARY_PRODUCER = {
    "id": "ae.formal.summary-generator",
    "version": "1.0.0",
    "contract": "formal-summary-adapter/v1",
    "artifactRef": "scripts/formal/generate-formal-summary-v1.mjs",
}
# Where the schema demands a text and a record has none.
_NOT_RECORDED = "not-recorded"
# It is none of the reviewed runners, so its evidence supports no claim there.
_RUNNER = {
    "id": "ae.formal.execmatrix-export",
    "version": "1.0.0",
    "contract": "formal-runner-result/v1",
    "artifactRef": f"scripts/formal/{_NOT_RECORDED}.mjs",
}
_VERIFICATION_KINDS = {
    "model-check": "model-check",
    "proof": "proof-check",
    "conformance": "conformance",
}


def has_version(record: Record) -> bool:
    return (record.tool.version or "").lower() not in (
        "",
        "unspecified",
        "n/a",
        "na",
        "none",
        "null",
    )


def evidence_of(record: Record, status: str) -> dict[str, Any]:
    """The evidence that the schema demands beside a status that says that a tool was started."""
    is_known = has_version(record)
    return {
        "schemaVersion": "formal-runner-result/v1",
        "artifactStatus": "execution-report",
        "producer": _RUNNER,
        "provenance": "adapter-verified",
        "adapter": SUMMARY_PRODUCER,
        "executionOccurred": True,
        # Of the kinds that support no claim, this is the most general.
        "verificationKind": _VERIFICATION_KINDS.get(record.subject.kind, "build"),
        "tool": {
            "name": record.tool.id or _NOT_RECORDED,
            "version": record.tool.version if is_known else "unknown",
            "versionStatus": "verified" if is_known else "unknown",
            "versionSource": "cli" if is_known else "unavailable",
        },
        "input": [_NOT_RECORDED],
        "result": {"status": status, "code": record.exit_code, "logPath": _NOT_RECORDED},
        "scope": record.subject.id,
        "assumptions": list(dict.fromkeys(filter(None, record.assumptions))) or [_NOT_RECORDED],
    }
