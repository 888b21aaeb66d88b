"""Formal summaries, v1 and v2. A check's name is its runner's."""

from collections.abc import Sequence
from functools import partial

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

EXIT_ZERO = "exit-zero-means-pass"
CLEAN_EXIT = t.PASSED.stating("assumptions", [EXIT_ZERO, "the-model-names-an-invariant"])
FAILED = t.one_of("fail", "tool-error", "invocation-error")
_KINDS = {"lean": "proof", "conformance": "conformance", "$name": "other"}


def of_runner(
    truth: t.ExpectedRecord, runner: str, code: int | None, timed: bool
) -> t.ExpectedRecord:
    """With the facts that can be believed: the runners make some codes and durations up."""
    made_up = code in range(124, 128) or (code == 0 and runner in ("csp", "conformance"))
    exit_code = None if made_up else code
    durations: tuple[str | None, ...] = (None,)
    if timed and runner != "spin":
        surely_ran = truth.fields["ran"] == (True,) or exit_code is not None
        durations = ("$whole_ms",) if surely_ran else (None, "$whole_ms")
    return (
        truth.named(runner)
        .stating("subject.kind", _KINDS.get(runner, "model-check"))
        .stating("exitCode", exit_code)
        .stating("durationMs", *durations)
    )


def _write(version: int, samples: Sequence[SampleEntry], run: Json) -> str:
    results, around = entries_of(samples, {"durationMs": None, "logPath": None})
    statuses = {result["status"] for result in results}
    alike = len(statuses) == 1 and statuses <= {"ok", "missing", "skipped"}
    status = "failed" if "failed" in statuses else min(statuses) if alike else "unknown"
    document = {
        "schemaVersion": f"formal-summary/v{version}",
        "tool": "aggregate",
        "status": status,
        "ok": status == "ok",
        "generatedAtUtc": run["stamp"],
        "metadata": metadata(run),
        "results": results,
    }
    return as_json(document | around | ({"contractId": "formal-summary.v2"} if version > 1 else {}))


def _result(
    rule: str,
    runner: str,
    status: str,
    reason: str | None,
    truth: t.ExpectedRecord,
    code: int | None = None,
    timed: bool = False,
) -> Variant:
    timed = timed or code is not None
    says = {"name": runner, "status": status, "code": code, "reason": reason}
    words = (runner.strip("$"), status, reason, code, "timed" if timed and code is None else None)
    return variant(
        "-".join(str(word) for word in words if word is not None),
        rule,
        says | ({"durationMs": "$whole_ms"} if timed else {}),
        of_runner(truth, runner, code, timed).quoting(status, *filter(None, [reason])),
    )


_ABSENT, _NO_INPUT = t.exactly("executable-missing"), t.exactly("input-missing")
_REJECTED = t.one_of("tool-error", "invocation-error")

# fmt: off
_WAYS = (
    _result(r.OWN_WORD, "tla", "ok", None, CLEAN_EXIT, 0),
    _result(r.OWN_WORD, "apalache", "ok", None, CLEAN_EXIT, 0),
    _result(r.AMBIGUOUS, "smt", "ok", None, t.one_of("pass", "fail", "skip"), 0),
    _result(r.AMBIGUOUS, "spin", "ok", None, t.one_of("pass", "fail", "tool-error"), 0),
    *(_result(r.AMBIGUOUS, runner, "ok", None, t.one_of("pass", "fail"), 0)
      for runner in ("alloy", "lean", "$name")),
    _result(r.AMBIGUOUS, "csp", "ok", None,
            t.one_of("pass", "fail", "tool-error", "invocation-error"), 0),
    _result(r.AMBIGUOUS, "conformance", "ok", None, t.one_of("pass", "skip", "invocation-error")),
    _result(r.CONTRADICTION, "apalache", "ok", None, t.CONTRADICTORY, 124),
    _result(r.AMBIGUOUS, "tla", "failed", "failed", FAILED, 12),
    _result(r.AMBIGUOUS, "apalache", "failed", "ran", FAILED, 12),
    _result(r.AMBIGUOUS, "conformance", "failed", "ok=false", FAILED),
    _result(r.AMBIGUOUS, "smt", "failed", "failed",
            t.one_of("pass", "fail", "tool-error", "invocation-error"), 1),
    _result(r.AMBIGUOUS, "spin", "failed", "gen_failed", _REJECTED),
    _result(r.AMBIGUOUS, "spin", "failed", "compile_failed", _REJECTED),
    _result(r.OWN_WORD, "csp", "failed", "error", t.PROCESS_ERROR, 2),
    _result(r.OWN_WORD, "csp", "failed", "out_of_memory", t.exactly("resource-exhausted"), 5),
    _result(r.OWN_WORD, "csp", "failed", "unsupported", t.exactly("capability-unavailable")),
    _result(r.OWN_WORD, "alloy", "skipped", "run_cmd_unsupported",
            t.exactly("capability-unavailable", "planned")),
    _result(r.OWN_WORD, "tla", "unknown", "timeout", t.TIMED_OUT, 124),
    _result(r.OWN_WORD, "csp", "failed", "timeout", t.TIMED_OUT, timed=True),
    _result(r.OWN_WORD, "apalache", "unknown", "timeout", t.TIMED_OUT, 124),
    _result(r.AMBIGUOUS, "apalache", "unknown", "timeout", t.one_of(), 0),
    _result(r.OWN_WORD, "lean", "skipped", "tool_not_available", _ABSENT),
    _result(r.OWN_WORD, "smt", "skipped", "solver_not_available", _ABSENT),
    _result(r.OWN_WORD, "alloy", "skipped", "java_not_available", _ABSENT),
    _result(r.OWN_WORD, "spin", "skipped", "compile_not_available", _ABSENT),
    _result(r.OWN_WORD, "tla", "skipped", "jar_not_set", _ABSENT),
    _result(r.OWN_WORD, "tla", "missing", "jar_not_found", _ABSENT),
    _result(r.AMBIGUOUS, "smt", "skipped", "solver_not_available", _REJECTED, timed=True),
    _result(r.OWN_WORD, "smt", "missing", "file_not_found", _NO_INPUT),
    _result(r.OWN_WORD, "lean", "skipped", "project_not_found", _NO_INPUT),
    _result(r.OWN_WORD, "tla", "missing", "config_not_found", _NO_INPUT),
    _result(r.OWN_WORD, "tla", "failed", "invalid_input", _NO_INPUT),
    _result(r.OWN_WORD, "smt", "skipped", "no_file", t.exactly("disabled")),
    _result(r.OWN_WORD, "kani", "skipped", "detected", t.exactly("disabled")),
    _result(r.AMBIGUOUS, "csp", "missing", "summary_not_found", t.one_of()),
    _result(r.AMBIGUOUS, "conformance", "unknown", None, t.one_of()),
    _result(r.UNKNOWN_WORD, "tla", "proved", None, t.UNKNOWN),
    _result(r.UNKNOWN_WORD, "kani", "skipped", "over_budget", t.UNKNOWN),
    variant("failed-overall-only", r.BROKEN_RUN, {AROUND: {"status": "failed", "ok": False}},
        t.CONTRADICTORY.of_run().quoting(None, "failed"), place="last"),
    NOTHING,
)
DIALECTS = (
    Dialect("formal-summary", "v2", "model-check", partial(_write, 2), _WAYS, AT_COMMIT,
            always_timed=True),
    Dialect("formal-summary", "v1", "model-check", partial(_write, 1),
            (_WAYS[0], _WAYS[2], _WAYS[10]), AT_COMMIT, always_timed=True),
)
