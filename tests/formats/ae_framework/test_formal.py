import pytest

from execmatrix.support.errors import InputError
from formats.json_samples import COMMIT, formal, per_tool, read, said, says, trace

FAILED = "fail|invocation-error|tool-error"
FAILED_SMT = "fail|invocation-error|pass|tool-error"
NO_START = "invocation-error|tool-error"
SEARCH = "Full statespace search for:\n\nState-vector 28 byte, depth reached 12, errors: 0\n"
VERIFIED = f"(Spin Version 6.5.2 -- 6 December 2019)\n{SEARCH}\npan: elapsed time 0 seconds\n"
VIOLATED = "pan:1: assertion violated (n==0) (at depth 3)\n" + VERIFIED.replace(
    "errors: 0", "errors: 1"
)
TLC_VIOLATION = "Error: Invariant Safe is violated.\n"


@pytest.mark.parametrize(
    ("name", "status", "reason", "code", "duration", "expected"),
    [
        ("tla", "ok", None, 0, 5, "check-passed"),
        ("apalache", "ok", None, 0, 5, "check-passed"),
        ("tla", "ok", None, None, 5, "fail|pass"),
        ("tla, code 0", "ok", None, 0, 5, "fail|pass"),
        ("tla", "ok", "timeout", 0, 5, "contradictory"),
        ("apalache", "ok", None, 124, 5, "contradictory"),
        ("smt", "ok", None, 0, 5, "fail|pass|skip"),
        ("spin", "ok", None, 0, 5, "fail|pass|tool-error"),
        ("lean", "ok", None, 0, 5, "fail|pass"),
        ("csp", "ok", None, 0, 5, FAILED_SMT),
        ("conformance", "ok", None, None, 0, "invocation-error|pass|skip"),
        ("tla", "failed", "failed", 12, 5, FAILED),
        ("tla", "failed", None, 12, 5, FAILED),
        ("apalache", "failed", "ran", 12, 5, FAILED),
        ("smt", "failed", "ok=false", 1, 5, FAILED_SMT),
        ("spin", "failed", "compile_failed", None, 5, NO_START),
        ("csp", "failed", "out_of_memory", 5, 5, "resource-exhausted"),
        ("csp", "failed", "unsupported", 3, 5, "capability-unavailable"),
        ("alloy", "skipped", "run_cmd_unsupported", None, None, "capability-unavailable"),
        ("smt", "unknown", "timeout", 124, 5, "deadline-exceeded"),
        ("apalache", "failed", "timeout", 124, 5, "deadline-exceeded"),
        ("apalache", "failed", "timeout", 126, 5, "any"),
        ("smt", "skipped", "solver_not_available", None, None, "executable-missing"),
        ("smt", "skipped", "solver_not_available", None, 0, NO_START),
        ("tla", "missing", "jar_not_found", None, None, "executable-missing"),
        ("tla", "failed", "invalid_input", None, None, "input-missing"),
        ("kani", "skipped", "detected", None, None, "disabled"),
        ("kani", "missing", "summary_not_found", None, None, "any"),
        ("alloy", "unknown", "ran_without_ok", None, None, "any"),
        ("tla", "skipped", "tired", None, None, "unknown-value"),
        ("tla", "passed", None, 0, 5, "unknown-value"),
    ],
)  # fmt: skip
def test_summary_words(name, status, reason, code, duration, expected):
    result = {"name": name, "status": status, "reason": reason, "code": code}
    (record,) = read(formal(result | {"durationMs": duration}))
    assert (said(record), record.subject.revision, record.origin.value) == (
        expected,
        COMMIT,
        status,
    )


@pytest.mark.parametrize(
    ("result", "kept"),
    [
        ({"name": "tla", "status": "ok", "code": 0}, (0, 7)),
        ({"name": "smt", "status": "failed", "code": 1}, (1, 7)),
        ({"name": "smt", "status": "unknown", "reason": "timeout", "code": 124}, (None, 7)),
        ({"name": "spin", "status": "ok", "code": 0}, (0, None)),
        ({"name": "csp", "status": "ok", "code": 0}, (None, None)),
        ({"name": "tla", "status": "failed", "code": 127}, (None, None)),
        ({"name": "smt", "status": "skipped", "reason": "solver_not_available"}, (None, None)),
    ],
)
def test_made_up_facts_are_dropped(result, kept):
    (record,) = read(formal(result | {"durationMs": 7}, generatedAtUtc="2031-05-06T07:08:09Z"))
    assert (record.exit_code, record.duration_ms) == kept
    assert "2031" not in repr((record.started_at, record.completed_at))
    assert "build-host" not in repr(record)


@pytest.mark.parametrize(
    ("status", "overall", "contradicts"),
    [
        ("ok", {"status": "ok", "ok": True}, False),
        ("ok", {"status": "ok", "ok": False}, True),
        ("ok", {"status": "failed", "ok": False}, True),
        ("unknown", {"status": "ok", "ok": True}, True),
        ("unknown", {"status": "failed", "ok": False}, True),
        ("unknown", {"status": "unknown", "ok": False}, False),
    ],
)
def test_the_overall_status_only_shows_a_contradiction(status, overall, contradicts):
    outcomes = says(formal({"name": "tla", "status": status, "code": 0}, **overall))
    assert outcomes[1:] == ["contradictory"] * contradicts


def test_a_later_version_is_refused():
    with pytest.raises(InputError, match="formal-summary/v3"):
        read(formal(schemaVersion="formal-summary/v3"))


def ended(code, status="failed", **keys):
    return per_tool(status, exitCode=code, **keys)


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        (per_tool(solver="z3", output="unsat\n"), "check-passed"),
        (per_tool(solver="cvc5", output="sat\n"), "counterexample-found"),
        (per_tool(solver="z3", output="unknown\n"), "inconclusive"),
        (per_tool(solver="z3", output=""), "no-checks"),
        (per_tool(solver="z3", output="unsat\n" + " " * 3994), "incomplete"),
        ({"solver": "z3", "ran": True, "status": "ran", "timestamp": ""}, "fail|pass|skip"),
        (
            ended(
                1, solver="z3", output='unsat\n(error "line 5 column 10: model is not available")\n'
            ),
            "check-passed",
        ),
        (ended(None, solver="z3", output="unsat\n"), FAILED_SMT),
        (ended(124, "timeout", solver="z3", output="unsat\n"), "deadline-exceeded"),
        (ended(None, "solver_not_available", solver="z3", output="z3 (EACCES)."), "spawn-denied"),
        (
            ended(None, "solver_not_available", solver="z3", output="z3 (ENOBUFS)."),
            "resource-exhausted",
        ),
        (ended(None, "solver_not_available", solver="z3", timeMs=None), "executable-missing"),
        (ended(126, solver="z3", output="timeout: failed to run command 'z3'"), "spawn-denied"),
        (per_tool(tool="spin", output=VERIFIED), "check-passed"),
        (
            per_tool(tool="spin", output="error: max search depth too small\n" + VERIFIED),
            "inconclusive",
        ),
        (per_tool(tool="spin", output=VERIFIED + " " * 4000), "incomplete"),
        (ended(None, tool="spin", output=VERIFIED), FAILED),
        (ended(None, "gen_failed", tool="spin"), "setup-error"),
        (ended(None, "compile_failed", tool="spin", output="spawnSync gcc EACCES"), "spawn-denied"),
        (per_tool(engine="tlc"), "check-passed"),
        (per_tool(engine="tlc", output=TLC_VIOLATION), "contradictory"),
        (ended(12, engine="tlc", output=TLC_VIOLATION), "counterexample-found"),
        (ended(150, engine="tlc", output="Parse Error"), FAILED),
        (per_tool(tool="apalache"), "check-passed"),
        (ended(12, "ran", tool="apalache", output="The outcome is: Error"), "counterexample-found"),
        (ended(255, "ran", tool="apalache"), FAILED),
        (ended(None, "ran", tool="apalache"), FAILED_SMT),
        (per_tool(tool="lean4", output="Build completed successfully."), "check-passed"),
        (per_tool(tool="lean4", output="warning: declaration uses 'sorry'"), "fail|pass"),
        (per_tool(tool="lean4", output="\U0001f600" * 2000), "incomplete"),
        (per_tool(tool="lean4", output=None), "fail|pass"),
        (per_tool(temporal={}), "fail|pass"),
        (per_tool(tool="csp", backend="cspx:typecheck", resultStatus="pass"), FAILED_SMT),
        (per_tool(tool="csp", backend="cspx:assertions", resultStatus="pass"), "check-passed"),
        (
            ended(1, tool="csp", backend="cspx:assertions", resultStatus="fail"),
            "counterexample-found",
        ),
        (ended(None, "detected", tool="kani"), "disabled"),
        (per_tool("n/a", tool="spin"), "unknown-value"),
    ],
)
def test_per_tool_summaries(summary, expected):
    assert says(summary, expect_answer="unsat") == [expected]


def test_a_spin_violation_is_a_failure_although_the_summary_says_ok():
    assert [r.outcome for r in read(per_tool(tool="spin", output=VIOLATED))] == ["fail"]


@pytest.mark.parametrize(
    ("output", "answer"),
    [("unsat\n", None), ('(error "line 2 column 9: unknown constant y")\nunsat\n', "unsat")],
)
def test_an_undeclared_answer_or_one_after_an_error_is_no_pass(output, answer):
    records = read(per_tool(solver="z3", output=output), expect_answer=answer)
    assert {record.outcome for record in records} <= {"unresolved", "tool-error"}


def test_a_cut_output_keeps_its_failure_but_no_pass():
    summary = per_tool(solver="z3", output="unsat\nsat\n" + " " * 3990)
    assert says(summary, expect_answer="unsat") == ["counterexample-found", "incomplete"]


def test_a_bundle_has_a_record_for_each_runner():
    present = {"conformance": True, "tla": True, "lean": False}
    bundle = {"timestamp": "", "present": present, "conformance": trace(), "lean": None}
    records = read(bundle | {"tla": per_tool(engine="tlc"), "metadata": {"gitCommit": COMMIT}})
    assert [(r.subject.id, r.subject.kind, r.tool.id, said(r)) for r in records] == [
        ("conformance:t.json", "conformance", None, "check-passed"),
        ("tla:spec/a", "model-check", "tlc", "check-passed"),
        ("lean", "proof", None, "any"),
    ]
    assert {record.subject.revision for record in records} == {COMMIT}
