"""Loop and verify-lite summaries, which both list the steps of a script."""

from collections.abc import Sequence

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import (
    AROUND,
    NOTHING,
    Dialect,
    SampleEntry,
    Variant,
    as_json,
    entries_of,
    variant,
)
from execfixtures.reports.legacy import AT_COMMIT, metadata
from execfixtures.reports.legacy.formal import EXIT_ZERO, FAILED


def _loop(samples: Sequence[SampleEntry], run: Json) -> str:
    usual = {"id": "$name", "phase": "verify", "observability": {"elapsedSeconds": 0}}
    iterations, around = entries_of(samples, usual)
    head = {
        "schemaVersion": "loop-run-summary/v1",
        "generatedAt": run["stamp"],
        "result": "success",
    }
    return as_json(head | around | {"iterations": iterations})


def _iteration(
    id: str, rule: str, actual: str, truth: t.ExpectedRecord, expected: str = "pass"
) -> Variant:
    validation = {"command": "make check", "expectedStatus": expected, "actualStatus": actual}
    return variant(id, rule, {"validation": validation}, truth.quoting(actual))


def _stop(result: str, truth: t.ExpectedRecord = t.INCOMPLETE) -> Variant:
    says = {AROUND: {"result": result}}
    return variant(result, r.BROKEN_RUN, says, truth.of_run().quoting(result), place="last")


def _verify_lite(samples: Sequence[SampleEntry], run: Json) -> str:
    entries, around = entries_of(samples, {"name": "$name"})
    steps = {entry.pop("name"): entry for entry in entries}
    head = {"schemaVersion": "1.0.0", "timestamp": run["stamp"], "metadata": metadata(run)}
    return as_json(head | {"flags": {"enforceLint": False}, "steps": steps} | around)


def _step(
    id: str, rule: str, status: str, truth: t.ExpectedRecord, notes: str | None = None
) -> Variant:
    return variant(id, rule, {"status": status, "notes": notes}, truth.quoting(status))


def _unearned(step: str, truth: t.ExpectedRecord) -> Variant:
    says = {"name": step, "status": "success"}
    return variant(step, r.AMBIGUOUS, says, truth.named(step).quoting("success"), place="last")


def _traceability(rule: str, status: str, truth: t.ExpectedRecord) -> Variant:
    says = {AROUND: {"traceability": {"status": status, "missingCount": 0}}}
    truth = truth.named("traceability").quoting(status)
    return variant(f"traceability-{status}", rule, says, truth, place="last")


_NOT_PASSED = ("fail", "tool-error", "timeout")
_SUCCESS = t.PASSED.stating("assumptions", [EXIT_ZERO])

# fmt: off
DIALECTS = (
    Dialect("loop-summary", "v1", "other", _loop, always_timed=True,
            fields={"artifactStatus": ("synthetic",)}, variants=(
        _iteration("pass", r.ARTIFACT, "pass", t.PASSED),
        _iteration("fail", r.AMBIGUOUS, "fail", t.one_of(*_NOT_PASSED)),
        _iteration("fail-as-expected", r.EXPECTED_FAILURE, "fail",
                   t.one_of(*_NOT_PASSED, reason="expected-failure"), "fail"),
        _iteration("warn", r.AMBIGUOUS, "warn", t.one_of("pass", "fail")),
        _iteration("not-run", r.AMBIGUOUS, "not-run",
                   t.one_of("skip", "unsupported", "invocation-error")),
        _iteration("unknown-status", r.UNKNOWN_WORD, "waived", t.UNKNOWN),
        *map(_stop,
             ("blocked", "max-iterations", "validation-failed", "unsafe-action", "human-required")),
        NOTHING,
    )),
    Dialect("verify-lite", "v1", "other", _verify_lite, always_timed=True, fields=AT_COMMIT,
            variants=(
        _step("success", r.OWN_WORD, "success", _SUCCESS),
        _step("failure", r.AMBIGUOUS, "failure", FAILED),
        _step("skipped", r.OWN_WORD, "skipped", t.exactly("disabled"), "skipped (preinstalled)"),
        _step("not-reached", r.MARKER, "skipped", t.exactly("not-reached"),
              "skipped-after-validation-failure"),
        _step("pending", r.AMBIGUOUS, "pending", t.INCOMPLETE),
        _step("unknown", r.AMBIGUOUS, "unknown", t.INCOMPLETE),
        _step("unknown-status", r.UNKNOWN_WORD, "cached", t.UNKNOWN),
        variant("retried", r.ATTEMPTS, {"status": "success", "retried": True},
            FAILED.quoting(None, "retried").in_attempt(1),
            _SUCCESS.quoting("success").in_attempt(2)),
        _unearned("mutationQuick", t.one_of("pass", "skip", "timeout")),
        _unearned("conformanceReport", t.one_of("pass", "skip")),
        _traceability(r.AMBIGUOUS, "success", t.UNDECIDED),
        _traceability(r.OWN_WORD, "failure", t.exactly("malformed-output")),
        _traceability(r.OWN_WORD, "skipped", t.exactly("disabled")),
        NOTHING,
    )),
)
