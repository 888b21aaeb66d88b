"""One formal runner's own summary, which also holds the tool's output."""

from collections.abc import Sequence
from typing import Literal

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import Dialect, SampleEntry, Variant, as_json, variant
from execfixtures.reports.legacy.formal import CLEAN_EXIT, EXIT_ZERO, FAILED, of_runner
from execfixtures.reports.solvers import COUNTEREXAMPLE, EXHAUSTED, UNDECLARED, pan

# The key by which each runner's summary is known, with the tool that it names.
_RUNNERS: dict[str, tuple[str, str | None]] = {
    "tla": ("engine", "tlc"),
    "smt": ("solver", "z3"),
    "alloy": ("temporal", None),
    "lean": ("tool", "lean4"),
    **{runner: ("tool", runner) for runner in ("spin", "apalache", "csp", "kani", "conformance")},
}


def _write(samples: Sequence[SampleEntry], run: Json) -> str:
    return as_json(samples[0].said | {"timestamp": run["stamp"]})


def _summary(
    id: str,
    rule: str,
    status: str,
    truth: t.ExpectedRecord,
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
    truth = of_runner(truth, runner, code, timed).quoting(status).stating("tool.id", *tools)
    if "$version" in (output or ""):
        truth = truth.stating("tool.version", None, "$version")
    return variant(id, rule, says, truth, place="alone")


def _dialect(id: str, expected: Literal["unsat"] | None, *variants: Variant) -> Dialect:
    return Dialect(
        "formal-tool-summary",
        id,
        "model-check",
        _write,
        variants,
        expect_answer=expected,
        always_timed=True,
    )


_VIOLATION = "Error: Invariant NoOverdraft is violated.\n"
_ANY_END = t.one_of("pass", "fail", "tool-error", "invocation-error")
_CSPX = {"backend": "cspx:assertions"}

# fmt: off
DIALECTS = (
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
