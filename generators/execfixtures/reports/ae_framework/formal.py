"""ae-framework's formal summaries: v1, v2 and each runner's own. A check is named by its runner."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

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
from execfixtures.reports.solvers import COUNTEREXAMPLE, EXHAUSTED, UNDECLARED, pan

AT_COMMIT = {"subject.revision": ("$commit",)}
EXIT_ZERO = "exit-zero-means-pass"
CLEAN_EXIT = t.PASSED.stating("assumptions", [EXIT_ZERO, "the-model-names-an-invariant"])
FAILED = t.one_of("fail", "tool-error", "invocation-error")
_KINDS = {"lean": "proof", "conformance": "conformance", "$name": "other"}
_REJECTED = t.one_of("tool-error", "invocation-error")
# The key by which each runner's summary is known, with the tool that it names.
_RUNNERS: dict[str, tuple[str, str | None]] = {
    "tla": ("engine", "tlc"),
    "smt": ("solver", "z3"),
    "alloy": ("temporal", None),
    "lean": ("tool", "lean4"),
    **{runner: ("tool", runner) for runner in ("spin", "apalache", "csp", "kani", "conformance")},
}
_VIOLATION = "Error: Invariant NoOverdraft is violated.\n"
_ANY_END = t.one_of("pass", "fail", "tool-error", "invocation-error")
_CSPX = {"backend": "cspx:assertions"}


def metadata(run: Json) -> Json:
    """Of all this, only the commit is a fact about the checks."""
    return {
        "generatedAtUtc": run["stamp"],
        "generatedAtLocal": run["stamp"].replace("Z", "+00:00"),
        "timezoneOffset": "+00:00",
        "gitCommit": run["commit"],
        "branch": "main",
        "runner": {"name": run["host"], "os": "linux", "arch": "x64", "ci": True},
        "toolVersions": {"node": f"v{run['version']}"},
    }


def of_runner(
    expected: t.ExpectedRecord, runner: str, code: int | None, timed: bool
) -> t.ExpectedRecord:
    """With the facts that can be believed: the runners make some codes and durations up."""
    made_up = code in range(124, 128) or (code == 0 and runner in ("csp", "conformance"))
    exit_code = None if made_up else code
    durations: tuple[str | None, ...] = (None,)
    if timed and runner != "spin":
        surely_ran = expected.fields["ran"] == (True,) or exit_code is not None
        durations = ("$whole_ms",) if surely_ran else (None, "$whole_ms")
    return (
        expected.named(runner)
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
    expected: t.ExpectedRecord,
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
        of_runner(expected, runner, code, timed).quoting(status, *filter(None, [reason])),
    )


_ABSENT, _NO_INPUT = t.exactly("executable-missing"), t.exactly("input-missing")

# fmt: off
_VARIANTS = (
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
_SUMMARIES = (
    Dialect("formal-summary", "v2", "model-check", partial(_write, 2), _VARIANTS, AT_COMMIT,
            always_timed=True),
    Dialect("formal-summary", "v1", "model-check", partial(_write, 1),
            (_VARIANTS[0], _VARIANTS[2], _VARIANTS[10]), AT_COMMIT, always_timed=True),
)




def _write_tool_summary(samples: Sequence[SampleEntry], run: Json) -> str:
    return as_json(samples[0].said | {"timestamp": run["stamp"]})


def _summary(
    id: str,
    rule: str,
    status: str,
    expected: t.ExpectedRecord,
    code: int | None = None,
    output: str | None = "",
    **more: str,
) -> Variant:
    """The id starts with the runner's name. `ran` and `ok` are as the runners make them up."""
    runner = id.partition("-")[0]
    key, tool = _RUNNERS[runner]
    timed = code is not None or bool(output)
    says: Json = {key: tool, "ran": code is not None, "status": status, "ok": code == 0, **more}
    says |= {"exitCode": code, "timeMs": "$whole_ms" if timed else None, "output": output}
    tools = ("cspx", "csp") if more else (tool,)
    expected = of_runner(expected, runner, code, timed).quoting(status).stating("tool.id", *tools)
    if "$version" in (output or ""):
        expected = expected.stating("tool.version", None, "$version")
    return variant(id, rule, says, expected, place="alone")


def _dialect(id: str, expected: Literal["unsat"] | None, *variants: Variant) -> Dialect:
    return Dialect(
        "formal-tool-summary",
        id,
        "model-check",
        _write_tool_summary,
        variants,
        expect_answer=expected,
        always_timed=True,
    )



# fmt: off
_TOOL_SUMMARIES = (
    _dialect(
        "expecting-unsat", "unsat",
        _summary("tla-clean", r.OWN_WORD, "ran", CLEAN_EXIT, 0, "No error has been found.\n"),
        _summary("tla-violation", r.MARKER, "failed", COUNTEREXAMPLE, 12, _VIOLATION),
        _summary("tla-violation-and-exit-zero", r.CONTRADICTION, "ran", t.CONTRADICTORY, 0,
                 _VIOLATION),
        _summary("tla-failed", r.AMBIGUOUS, "failed", FAILED, 150, "Parsing failed.\n"),
        _summary("tla-timeout", r.OWN_WORD, "timeout", t.TIMED_OUT, 124),
        _summary("tla-no-jar", r.OWN_WORD, "jar_not_set", t.exactly("executable-missing")),
        _summary("tla-no-file", r.OWN_WORD, "file_not_found", t.exactly("input-missing")),
        _summary("tla-unknown-status", r.UNKNOWN_WORD, "proved", t.UNKNOWN),
        _summary("apalache-clean", r.OWN_WORD, "ran", CLEAN_EXIT, 0, "The outcome is: NoError\n"),
        _summary("apalache-ran-badly", r.AMBIGUOUS, "ran", FAILED, 255, "Typing input error\n"),
        _summary("apalache-no-code", r.AMBIGUOUS, "ran", _ANY_END),
        _summary("apalache-says-timeout", r.AMBIGUOUS, "timeout", t.one_of(), 0, "timeout: 30\n"),
        _summary("smt-no-query", r.EVIDENCE, "ran", t.NO_CHECKS, 0),
        _summary("smt-no-output", r.AMBIGUOUS, "ran", t.one_of("pass", "fail", "skip"), 0, None),
        _summary("smt-absent-but-timed", r.AMBIGUOUS, "solver_not_available",
                 t.one_of("tool-error", "invocation-error"), None, "Failed to execute solver."),
        _summary("spin-no-output", r.AMBIGUOUS, "ran", t.one_of("pass", "fail", "tool-error"), 0,
                 None),
        _summary("csp-unsupported", r.OWN_WORD, "unsupported", t.exactly("capability-unavailable")),
        _summary("conformance-ran", r.AMBIGUOUS, "ran",
                 t.one_of("pass", "skip", "invocation-error"), 0),
        _summary("smt-unsat", r.ANSWER, "ran", t.PASSED, 0, "unsat\n"),
        _summary("smt-sat", r.ANSWER, "ran", COUNTEREXAMPLE, 0, "sat\n"),
        _summary("smt-unknown", r.GIVING_UP, "ran", t.GAVE_UP, 0, "unknown\n"),
        _summary("smt-denied", r.MARKER, "solver_not_available", t.exactly("spawn-denied"), None,
                 "Failed to execute solver 'z3' (EACCES)."),
        _summary("smt-overflow", r.MARKER, "solver_not_available", EXHAUSTED, None,
                 "Failed to execute solver 'z3' (ENOBUFS)."),
        _summary("spin-verified", r.OWN_WORD, "ran", t.PASSED, 0, pan()),
        _summary("spin-violation", r.EVIDENCE, "ran", COUNTEREXAMPLE, 0,
                 pan("pan:1: invalid end state", 1)),
        _summary("spin-too-shallow", r.GIVING_UP, "ran", t.GAVE_UP, 0,
                 pan("error: max search depth too small")),
        _summary("spin-output-cut", r.EVIDENCE, "ran", t.INCOMPLETE, 0,
                 pan() + "\nunreached" * 400),
        _summary("spin-rejected", r.OWN_WORD, "gen_failed", t.SETUP_ERROR, 1, "syntax error"),
        _summary("lean-no-sorry", r.OWN_WORD, "ran", t.PASSED.stating("assumptions", [EXIT_ZERO]),
                 0, "Build completed.\n"),
        _summary("lean-sorry", r.EVIDENCE, "ran", t.one_of("pass", "fail"), 0,
                 "warning: declaration uses 'sorry'\n"),
        _summary("alloy-ran", r.AMBIGUOUS, "ran", t.one_of("pass", "fail"), 0, "Executing Check\n"),
        _summary("alloy-refused", r.OWN_WORD, "run_cmd_unsupported",
                 t.exactly("capability-unavailable", "planned")),
        _summary("csp-type-check", r.AMBIGUOUS, "ran", _ANY_END, 0),
        _summary("csp-free-of-deadlock", r.MARKER, "ran", t.PASSED, 0, **_CSPX,
                 resultStatus="pass"),
        _summary("csp-deadlock", r.MARKER, "failed", COUNTEREXAMPLE, 1, **_CSPX,
                 resultStatus="fail"),
        _summary("csp-error", r.OWN_WORD, "error", t.PROCESS_ERROR, 2),
        _summary("kani-detected", r.OWN_WORD, "detected", t.exactly("disabled")),
    ),
    _dialect("undeclared", None, _summary("smt-unsat", r.ANSWER, "ran", UNDECLARED, 0, "unsat\n")),
)


DIALECTS = (*_SUMMARIES, *_TOOL_SUMMARIES)
