"""ae-framework's artifacts with execution evidence, which state timeouts, versions and answers."""

from collections.abc import Sequence

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.ae_framework.formal import (
    AT_COMMIT,
    CLEAN_EXIT,
    FAILED,
    metadata,
    of_runner,
)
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
from execfixtures.reports.solvers import COUNTEREXAMPLE, UNDECLARED, pan

_TOOLS = {"tla": "TLC", "smt": "z3", "spin": "SPIN", "csp": "cspx", "alloy": "Alloy"}
_STARTED = ("ok", "failed", "timeout", "tool-error")
_BROKEN = t.one_of("tool-error", "invocation-error")


def _evidence(runner: str, status: str, code: int | None, semantic: Json | None = None) -> Json:
    started = status in _STARTED
    return {
        "schemaVersion": "formal-runner-result/v1",
        "artifactStatus": "execution-report" if started else "not-executed",
        "producer": {"id": f"ae.formal.verify-{runner}", "version": "1.0.0"},
        "executionOccurred": started,
        "verificationKind": "model-check",
        "tool": {"name": _TOOLS[runner], "version": "$version", "versionStatus": "verified"},
        "input": ["spec/$name"],
        "result": {"status": status, "code": code, "logPath": "logs/output.txt"},
        "assumptions": ["The result covers only this model."],
    } | ({"semanticResult": semantic} if semantic else {})


def _answer(expected: str | None, actual: str | None, timeout: bool = False) -> Json:
    return {
        "domain": "smt",
        "parsed": actual is not None,
        "expectedResult": expected,
        "actualResult": actual,
        "matchesExpected": expected and expected == actual,
        "timeout": timeout,
    }


def _search(errors: int = 0, **changes: bool) -> Json:
    return {
        "domain": "spin",
        "parsed": True,
        "errors": errors,
        "trailPresent": errors > 0,
        "counterexamplePresent": errors > 0,
        "searchCompleted": not errors,
        "propertyMatched": True,
        "boundsMatched": True,
        "timeout": False,
    } | changes


def _by_tool(expected: t.ExpectedRecord, runner: str, code: int | None) -> t.ExpectedRecord:
    stated = of_runner(expected, runner, code, timed=False)
    return stated.stating("tool.id", _TOOLS[runner]).stating("tool.version", "$version")


# fmt: off
# The id, which starts with the runner; the rule; the status, code and semantic result; the truth.
_ENDINGS: tuple[tuple[str, str, str, int | None, Json | None, t.ExpectedRecord], ...] = (
    ("tla-ok", r.OWN_WORD, "ok", 0, None, CLEAN_EXIT),
    ("tla-failed", r.AMBIGUOUS, "failed", 12, None, FAILED),
    ("tla-timeout", r.OWN_WORD, "timeout", 124, None, t.TIMED_OUT),
    ("csp-tool-error", r.OWN_WORD, "tool-error", 2, None, t.PROCESS_ERROR),
    ("smt-as-expected", r.ANSWER, "ok", 0, _answer("unsat", "unsat"), t.PASSED),
    ("smt-other-answer", r.ANSWER, "failed", 0, _answer("unsat", "sat"), COUNTEREXAMPLE),
    ("smt-nothing-expected", r.ANSWER, "failed", 0, _answer(None, "unsat"), UNDECLARED),
    ("smt-unknown", r.GIVING_UP, "failed", 0, _answer("unsat", "unknown"), t.GAVE_UP),
    ("smt-timeout", r.OWN_WORD, "timeout", 124, _answer("unsat", None, True), t.TIMED_OUT),
    ("smt-ok-with-other-answer", r.CONTRADICTION, "ok", 0, _answer("unsat", "sat"),
     t.CONTRADICTORY),
    ("spin-verified", r.OWN_WORD, "ok", 0, _search(), t.PASSED),
    ("spin-violation", r.EVIDENCE, "failed", 0, _search(1), COUNTEREXAMPLE),
    ("spin-partial", r.GIVING_UP, "failed", 0, _search(searchCompleted=False), t.GAVE_UP),
    ("spin-other-property", r.GIVING_UP, "failed", 0, _search(propertyMatched=False), t.GAVE_UP),
    ("spin-ok-with-errors", r.CONTRADICTION, "ok", 0, _search(1), t.CONTRADICTORY),
)
# fmt: on


def _output(
    id: str,
    rule: str,
    status: str,
    code: int | None,
    semantic: Json | None,
    truth: t.ExpectedRecord,
) -> Variant:
    runner = id.partition("-")[0]
    expected = _by_tool(truth, runner, code).named("$name").quoting(status)
    return variant(id, rule, _evidence(runner, status, code, semantic), expected, place="alone")


def _write_output(samples: Sequence[SampleEntry], run: Json) -> str:
    evidence = samples[0].said
    head = {"schemaVersion": "formal-runner-output/v1", "contractId": "formal-runner-output.v1"}
    return as_json(
        head | {"artifactStatus": evidence["artifactStatus"], "executionEvidence": evidence}
    )


def _result(
    id: str,
    rule: str,
    status: str,
    code: int | None,
    semantic: Json | None,
    truth: t.ExpectedRecord,
    in_evidence: str | None = None,
) -> Variant:
    runner = id.partition("-")[0]
    says = {"name": runner, "status": status, "artifactStatus": "execution-report", "code": code}
    evidence = _evidence(runner, in_evidence or status, code, semantic)
    expected = _by_tool(truth, runner, code).quoting(status)
    return variant(id, rule, says | {"executionEvidence": evidence}, expected)


def _write_summary(samples: Sequence[SampleEntry], run: Json) -> str:
    results, _ = entries_of(samples, {"durationMs": None, "logPath": None, "reason": None})
    statuses = {result["status"] for result in results}
    troubles = (word for word in ("failed", "tool-error", "timeout") if word in statuses)
    status = next(troubles, min(statuses) if len(statuses) == 1 else "unknown")
    head = {"schemaVersion": "formal-summary/v1", "tool": "aggregate", "status": status}
    return as_json(head | {"ok": status == "ok", "metadata": metadata(run), "results": results})


def _tool_summary(
    id: str, rule: str, status: str, semantic: Json, output: str, truth: t.ExpectedRecord
) -> Variant:
    runner = id.partition("-")[0]
    key, tool = ("solver", "z3") if runner == "smt" else ("tool", "spin")
    says = {key: tool, "ran": True, "status": "ran", "ok": status == "ok", "exitCode": 0}
    says |= {"output": output, "timestamp": "$stamp", "semanticResult": semantic}
    says["runnerResult"] = {"executionEvidence": _evidence(runner, status, 0, semantic)}
    return variant(id, rule, says, _by_tool(truth, runner, 0).quoting("ran"), place="alone")


def _model(
    id: str, rule: str, status: str, code: int | None, truth: t.ExpectedRecord, **more: object
) -> Variant:
    runner = id.partition("-")[0]
    entry: Json = {
        "module" if runner == "tla" else "file": "$name",
        "ok": status == "ok",
        "code": code,
    }
    entry["executionStatus"] = "executed" if status in ("ok", "failed") else status
    entry |= {"evidence": _evidence(runner, status, code), **more}
    expected = truth if status == "tool-error" else _by_tool(truth, runner, code).named("$name")
    says = {"list": ["tlc" if runner == "tla" else runner, "results"], "entry": entry}
    return variant(id, rule, says, expected.quoting(None, status, "ok", "executed"))


def _listed(id: str, rule: str, place: str, entry: object, truth: t.ExpectedRecord) -> Variant:
    return variant(id, rule, {"list": place.split("."), "entry": entry}, truth)


def _write_model_checks(samples: Sequence[SampleEntry], run: Json) -> str:
    said, around = entries_of(samples, {})
    lists: Json = {key: {"results": [], "skipped": [], "errors": []} for key in ("tlc", "alloy")}
    for each in said:
        backend, name = each["list"]
        lists[backend][name].append(each["entry"])
    results = lists["tlc"]["results"] + lists["alloy"]["results"]
    errors = lists["tlc"]["errors"] + lists["alloy"]["errors"]
    ok = not errors and all(result["ok"] for result in results) if results else None
    status = "executed" if ok else "failed" if results else "tool-error" if errors else "not-run"
    head = {"schemaVersion": "model-check-report/v1", "status": status, "ok": ok}
    totals = {"generatedAtUtc": run["stamp"], "detectedInputs": len(said)}
    return as_json(head | totals | lists | around)


# fmt: off
DIALECTS = (
    Dialect("formal-evidence", "runner-output", "model-check", _write_output, always_timed=True,
            variants=(
        *(_output(*ending) for ending in _ENDINGS),
        _output("tla-skipped", r.AMBIGUOUS, "skipped", None, None,
                t.one_of("skip", "unsupported", "invocation-error")),
        _output("tla-missing", r.OWN_WORD, "missing", None, None, t.exactly("input-missing")),
        _output("tla-unknown-status", r.UNKNOWN_WORD, "proved", None, None, t.UNKNOWN),
    )),
    Dialect("formal-evidence", "model-check", "model-check", _write_model_checks, always_timed=True,
            variants=(
        _model("tla-ok", r.OWN_WORD, "ok", 0, CLEAN_EXIT),
        _model("tla-failed", r.AMBIGUOUS, "failed", 12, FAILED),
        _model("tla-timeout", r.OWN_WORD, "timeout", None, t.TIMED_OUT),
        _model("tla-ok-after-timeout", r.CONTRADICTION, "timeout", 0, t.CONTRADICTORY, ok=True),
        _model("tla-no-java", r.MARKER, "tool-error", None, t.exactly("executable-missing"),
               error="spawn java ENOENT"),
        _model("tla-java-denied", r.MARKER, "tool-error", None, t.exactly("spawn-denied"),
               error="spawn java EACCES"),
        _model("tla-not-started", r.AMBIGUOUS, "tool-error", None, _BROKEN, error="spawn EMFILE"),
        _model("alloy-ok", r.AMBIGUOUS, "ok", 0, t.one_of("pass", "fail")),
        _listed("no-config", r.MARKER, "tlc.skipped", "$name (spec/a.tla): no .cfg found",
                t.exactly("input-missing")),
        _listed("no-jar", r.MARKER, "alloy.skipped", "$name: no Alloy jar available",
                t.exactly("executable-missing")),
        _listed("error", r.AMBIGUOUS, "tlc.errors", {"file": "$name", "error": "curl exit 6"},
                _BROKEN),
        variant("inputs-left-out", r.BROKEN_RUN, {AROUND: {"detectedInputs": 500}},
                t.INCOMPLETE.of_run(), place="last"),
        variant("failed-overall-only", r.BROKEN_RUN, {AROUND: {"status": "failed", "ok": False}},
                t.CONTRADICTORY.of_run().quoting(None, "failed"), place="last"),
        NOTHING,
    )),
    Dialect("formal-summary", "evidence", "model-check", _write_summary, fields=AT_COMMIT,
            always_timed=True, variants=(
        *(_result(*ending) for ending in _ENDINGS),
        _result("tla-ok-but-timed-out", r.CONTRADICTION, "ok", 0, None, t.CONTRADICTORY, "timeout"),
        variant("skipped-without-reason", r.AMBIGUOUS,
                {"name": "tla", "status": "skipped", "artifactStatus": "not-executed",
                 "executionEvidence": _evidence("tla", "skipped", None)},
                _by_tool(t.one_of("skip", "unsupported", "invocation-error"), "tla", None)
                .quoting("skipped")),
    )),
    Dialect("formal-tool-summary", "evidence", "model-check",
            lambda samples, _: as_json(samples[0].said), always_timed=True, variants=(
        _tool_summary("smt-as-expected", r.ANSWER, "ok", _answer("unsat", "unsat"), "unsat\n",
                      t.PASSED),
        _tool_summary("smt-other-answer", r.ANSWER, "failed", _answer("unsat", "sat"), "sat\n",
                      COUNTEREXAMPLE),
        _tool_summary("smt-output-differs", r.CONTRADICTION, "failed", _answer("unsat", "sat"),
                      "unsat\n", t.CONTRADICTORY),
        _tool_summary("spin-output-cut", r.EVIDENCE, "ok", _search(), pan() + "\nunreached" * 400,
                      t.PASSED),
        _tool_summary("spin-other-property", r.GIVING_UP, "failed", _search(propertyMatched=False),
                      pan(), t.GAVE_UP),
    )),
)
# fmt: on
