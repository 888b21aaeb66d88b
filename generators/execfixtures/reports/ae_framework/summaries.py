"""ae-framework's loop, verify-lite, conformance, security and benchmark summaries."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.ae_framework.formal import AT_COMMIT, EXIT_ZERO, FAILED, metadata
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

_NOT_PASSED = ("fail", "tool-error", "timeout")
_SUCCESS = t.PASSED.stating("assumptions", [EXIT_ZERO])
_WORDS = {
    "pass": t.PASSED,
    "fail": t.FAILED,
    "skip": t.DECLINED,
    "timeout": t.TIMED_OUT,
    "error": t.PROCESS_ERROR,
}
_FORMAT = "conformance-summary"
_FINDING = t.exactly("findings-reported")
_SECURITY_WORDS = (
    ("confirmed", r.OWN_WORD, _FINDING),
    ("out-of-scope", r.OWN_WORD, t.DECLINED),
    ("candidate", r.AMBIGUOUS, t.UNDECIDED),
    ("needs-human-review", r.AMBIGUOUS, t.UNDECIDED),
    ("waived", r.AMBIGUOUS, t.UNDECIDED),
    ("rejected", r.AMBIGUOUS, t.UNDECIDED),
    ("fixed", r.UNKNOWN_WORD, t.UNKNOWN),
)
_CHECKS = ("p95", "throughput", "errorRate", "peakRss", "p95Cv", "throughputCv", "checksum")
_RATIOS = dict.fromkeys(("p95Ratio", "throughputRatio", "coldStartRatio", "peakRssRatio"), 0.8)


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
    id: str, rule: str, actual: str, expected: t.ExpectedRecord, stated: str = "pass"
) -> Variant:
    validation = {"command": "make check", "expectedStatus": stated, "actualStatus": actual}
    return variant(id, rule, {"validation": validation}, expected.quoting(actual))


def _stop(result: str, expected: t.ExpectedRecord = t.INCOMPLETE) -> Variant:
    says = {AROUND: {"result": result}}
    return variant(result, r.BROKEN_RUN, says, expected.of_run().quoting(result), place="last")


def _verify_lite(samples: Sequence[SampleEntry], run: Json) -> str:
    entries, around = entries_of(samples, {"name": "$name"})
    steps = {entry.pop("name"): entry for entry in entries}
    head = {"schemaVersion": "1.0.0", "timestamp": run["stamp"], "metadata": metadata(run)}
    return as_json(head | {"flags": {"enforceLint": False}, "steps": steps} | around)


def _check_list(samples: Sequence[SampleEntry], run: Json) -> str:
    checks, around = entries_of(samples, {"name": "$name", "summary": "see the log"})
    result = "pass" if all(check["status"] == "pass" for check in checks) else "fail"
    head = {"schemaVersion": "verify-lite-run-summary/v1", "result": result}
    return as_json(head | {"checks": checks} | around)


def _step(
    id: str, rule: str, status: str, expected: t.ExpectedRecord, notes: str | None = None
) -> Variant:
    return variant(id, rule, {"status": status, "notes": notes}, expected.quoting(status))


def _unearned(step: str, expected: t.ExpectedRecord) -> Variant:
    says = {"name": step, "status": "success"}
    return variant(step, r.AMBIGUOUS, says, expected.named(step).quoting("success"), place="last")


def _traceability(rule: str, status: str, expected: t.ExpectedRecord) -> Variant:
    says = {AROUND: {"traceability": {"status": status, "missingCount": 0}}}
    expected = expected.named("traceability").quoting(status)
    return variant(f"traceability-{status}", rule, says, expected, place="last")


# fmt: off
_STEPS = (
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
    Dialect("verify-lite", "checks", "other", _check_list, always_timed=True, variants=(
        _step("pass", r.OWN_WORD, "pass", _SUCCESS),
        _step("fail", r.AMBIGUOUS, "fail", FAILED),
        _step("unknown-status", r.UNKNOWN_WORD, "warn", t.UNKNOWN),
        variant("failed-overall-only", r.BROKEN_RUN, {AROUND: {"result": "fail"}},
                t.CONTRADICTORY.of_run().quoting(None, "fail"), place="last"),
        NOTHING,
    )),
)




def _rule_results(samples: Sequence[SampleEntry], run: Json) -> str:
    context = {"environment": "production", "version": "2.2.0"}
    usual = {"ruleId": "$name", "timestamp": "$stamp", "duration": "$whole_ms", "context": context}
    results, hidden = entries_of(samples, usual)
    counts = Counter(result["status"] for result in results) + Counter(hidden)
    worst = next((word for word in ("error", "timeout", "fail", "pass") if counts[word]), "skip")
    totals = {"Passed": "pass", "Failed": "fail", "Skipped": "skip", "Error": "error"}
    return as_json(
        {
            "overall": worst,
            "results": results,
            "violations": [
                result["violation"]
                for result in results
                if "violation" in result and result["status"] != "pass"
            ],
            "summary": {f"rules{key}": counts[word] for key, word in totals.items()},
        }
    )


def _rule(
    id: str, rule: str, status: str, expected: t.ExpectedRecord, message: str = ""
) -> Variant:
    says: Json = {"status": status} | ({"violation": {"message": message}} if message else {})
    if status == "skip":
        says, expected = says | {"duration": 0}, expected.untimed()
    return variant(id, rule, says, expected.quoting(status))


def _report(samples: Sequence[SampleEntry], run: Json) -> str:
    usual = {"file": "$name", "timestamp": "$stamp", "environment": "production"}
    inputs, hidden = entries_of(samples, usual)
    counts = Counter(entry["status"] for entry in inputs)
    return as_json(
        {
            "schemaVersion": "1.0.0",
            "generatedAt": run["stamp"],
            "status": "failure" if counts["fail"] or counts["error"] else "success",
            "runsAnalyzed": len(inputs),
            "statusBreakdown": {word: counts[word] for word in _WORDS},
            "totals": {"rulesFailed": counts["fail"]} | hidden,
            "inputs": inputs,
        }
    )


def _single(samples: Sequence[SampleEntry], run: Json) -> str:
    return as_json(samples[0].said | {"timestamp": run["stamp"]})


def _trace(id: str, rule: str, *expectations: t.ExpectedRecord, **says: object) -> Variant:
    counts = {"input": "trace.json", "events": 4, "schemaErrors": 0, "invariantViolations": 0}
    return variant(
        id, rule, counts | says, *(expected.of_run() for expected in expectations), place="alone"
    )


def _pipeline(status: str, expected: t.ExpectedRecord, rule: str = r.OWN_WORD) -> Variant:
    return _trace(status, rule, t.PASSED, expected.quoting(status), trace={"status": status})


def _driver(id: str, rule: str, expected: t.ExpectedRecord, events: int, *violated: str) -> Variant:
    says = {"tool": "conformance-driver", "ran": True, "ok": not violated, "events": events}
    says["violatedInvariants"] = violated
    return variant(id, rule, says, expected.of_run(), place="alone")



# fmt: off
_CONFORMANCE = (
    Dialect(_FORMAT, "rules", "conformance", _rule_results, always_timed=True,
            fields={"durationMs": ("$whole_ms",)}, variants=(
        *(_rule(word, r.OWN_WORD, word, expected) for word, expected in _WORDS.items()),
        _rule("invalid-rule", r.MARKER, "fail", t.PROCESS_ERROR,
              "Rule validation error: no condition"),
        _rule("too-slow", r.MARKER, "error", t.TIMED_OUT,
              "Rule execution failed: Operation timeout"),
        _rule("mentions-timeout", r.MARKER, "fail", t.FAILED,
              "Rule violation: timeout is too long"),
        _rule("pass-with-a-violation", r.CONTRADICTION, "pass", t.CONTRADICTORY, "Rule violation"),
        _rule("unknown-status", r.UNKNOWN_WORD, "waived", t.UNKNOWN),
        variant("failure-only-counted", r.BROKEN_RUN, {AROUND: {"fail": 1}},
                t.CONTRADICTORY.of_run(),
            place="last"),
    )),
    Dialect(_FORMAT, "report", "conformance", _report, always_timed=True, variants=(
        *(variant(word, r.OWN_WORD, {"status": word}, expected.quoting(word)) for word,
          expected in _WORDS.items()),
        variant("unparsable", r.MARKER, {"status": "error", "environment": "unknown"},
            t.UNREADABLE.quoting("error")),
        variant("error-hides-failures", r.BROKEN_RUN,
                {"status": "error", AROUND: {"rulesFailed": 2}},
            t.PROCESS_ERROR.quoting("error"), t.CONTRADICTORY.of_run(), place="last"),
        NOTHING,
    )),
    Dialect(_FORMAT, "trace", "conformance", _single, always_timed=True, variants=(
        _trace("no-errors", r.OWN_WORD, t.PASSED),
        _trace("schema-errors", r.OWN_WORD, t.FAILED, schemaErrors=1),
        _trace("violations", r.OWN_WORD, t.FAILED, invariantViolations=2),
        _trace("zero-events", r.EVIDENCE, t.NO_CHECKS, events=0),
        _trace("only-replayed", r.EVIDENCE, t.one_of("pass", "skip"), ran=False),
        _trace("file-missing", r.MARKER, t.exactly("input-missing"), events=0, input="(missing)",
               details={"notes": ["input data missing"]}),
        _pipeline("valid", t.PASSED),
        _pipeline("invalid", t.FAILED),
        _pipeline("no_events", t.NO_CHECKS),
        _pipeline("missing_input", t.exactly("input-missing")),
        _pipeline("projection_failed", t.PROCESS_ERROR),
        _pipeline("error", t.PROCESS_ERROR),
        _pipeline("validation_failed", t.one_of("fail", "tool-error"), r.AMBIGUOUS),
    )),
    Dialect(_FORMAT, "driver", "conformance", _single, always_timed=True,
            fields={"tool.id": ("conformance-driver",)}, variants=(
        _driver("no-violation", r.OWN_WORD, t.PASSED, 3),
        _driver("violated", r.OWN_WORD, t.FAILED, 3, "stock_not_negative"),
        _driver("zero-events", r.EVIDENCE, t.one_of("skip", "invocation-error"), 0),
        variant("not-run", r.EVIDENCE, {"tool": "conformance-driver", "ran": False, "ok": None,
                                        "events": 3, "violatedInvariants": []},
                t.exactly("input-missing").of_run(), place="alone"),
    )),
)




def _listing(schema: str, key: str, usual: Json, samples: Sequence[SampleEntry], run: Json) -> str:
    entries, _ = entries_of(samples, usual)
    return as_json({"schemaVersion": schema, "generatedAt": run["stamp"], key: entries})


def _unversioned(key: str, usual: Json, samples: Sequence[SampleEntry], run: Json) -> str:
    entries, _ = entries_of(samples, {"name": "$name"} | usual)
    return as_json({"timestamp": run["stamp"], key: entries})


def _gate_timings(samples: Sequence[SampleEntry], run: Json) -> str:
    groups, around = entries_of(samples, {"name": "$name"})
    head = {"schemaVersion": "assurance-gate-cache-comparison/v1", "exactRef": run["commit"]}
    summary = {group.pop("name"): group for group in groups}
    return as_json(head | {"fixture": {"expectedResult": "pass"}, "summary": summary} | around)


def _decision(met: str, expected: t.ExpectedRecord) -> Variant:
    says = {AROUND: {"decision": {"functionalParity": True, "targetMet": met == "true"}}}
    expected = expected.named("decision").quoting(met)
    return variant(f"target-met-{met}", r.OWN_WORD, says, expected, place="last")


def _audits(samples: Sequence[SampleEntry], run: Json) -> str:
    entries, _ = entries_of(samples, {"name": "$name"})
    return as_json({"timestamp": run["stamp"], "audits": {e.pop("name"): e for e in entries}})


def _dialect(kind: str, schema: str, key: str, usual: Json, *variants: Variant) -> Dialect:
    write = partial(_listing, schema, key, usual)
    return Dialect(f"{kind}-summary", key, kind, write, variants, always_timed=True)


def _words(key: str) -> list[Variant]:
    return [variant(w, rule, {key: w}, record.quoting(w)) for w, rule, record in _SECURITY_WORDS]


def _candidate(
    id: str, rule: str, overall: str, expected: t.ExpectedRecord, *missed: str, **ratios: None
) -> Variant:
    checks = {check: check not in missed for check in _CHECKS}
    says = {"overall": overall, "checks": checks, "comparison": _RATIOS | ratios}
    return variant(id, rule, says, expected.quoting(overall))


# fmt: off
_REVIEWS = (
    _dialect(
        "security", "security-finding/v1", "findings", {"id": "$name", "title": "Unchecked owner"},
        *_words("status"),
        variant("from-a-fixture", r.ARTIFACT,
            {"status": "confirmed", "provenance": {"origin": "fixture"}},
            _FINDING.quoting("confirmed").stating("artifactStatus", "test-only")),
    ),
    _dialect(
        "security", "security-review/v1", "reviews",
        {"findingId": "$name", "gates": {"scope": {"result": "pass"}}, "reviewedAt": "$stamp"},
        *_words("result"),
    ),
    Dialect("security-summary", "audits", "security", _audits, always_timed=True, variants=(
        variant("passed", r.AMBIGUOUS, {"status": "passed"}, t.one_of().quoting("passed")),
        variant("warning", r.AMBIGUOUS, {"status": "warning"}, t.one_of().quoting("warning")),
        variant("failed", r.AMBIGUOUS, {"status": "failed"}, FAILED.quoting("failed")),
    )),
    _dialect(
        "benchmark", "bench-compare/v1", "candidates", {"name": "$name", "metrics": {"p95": "$ms"}},
        _candidate("pass", r.OWN_WORD, "pass", t.PASSED),
        *(_candidate(f"missed-{check}", r.OWN_WORD, "fail", t.exactly("threshold-exceeded"), check)
          for check in _CHECKS[:4]),
        _candidate("noisy", r.MEASUREMENT, "fail", t.UNDECIDED, "p95Cv"),
        _candidate("null-ratio", r.EVIDENCE, "pass", t.UNDECIDED, p95Ratio=None),
        _candidate("pass-but-missed", r.CONTRADICTION, "pass", t.CONTRADICTORY, "p95"),
        _candidate("unknown-overall", r.UNKNOWN_WORD, "faster", t.UNKNOWN),
    ),
    _dialect(
        "benchmark", "benchmark-report/v1", "summary", {"name": "$name", "meanMs": "$ms"},
        variant("measured", r.MEASUREMENT, {"errorRate": 0}, t.UNDECIDED),
    ),
    Dialect("benchmark-summary", "unversioned", "benchmark",
            partial(_unversioned, "summary", {"meanMs": "$ms", "hz": 10}), always_timed=True,
            variants=(variant("measured", r.MEASUREMENT, {"samples": 30}, t.UNDECIDED),)),
    Dialect("benchmark-summary", "baseline", "benchmark",
            partial(_unversioned, "results", {"category": "build", "memory": {"peak": 4}}),
            always_timed=True, variants=(
        variant("measured", r.MEASUREMENT, {"success": True}, t.UNDECIDED.quoting("true")),
        variant("command-failed", r.AMBIGUOUS, {"success": False}, FAILED.quoting("false")),
    )),
    Dialect("benchmark-summary", "gate-timings", "benchmark", _gate_timings, always_timed=True,
            fields=AT_COMMIT, variants=(
        variant("measured", r.MEASUREMENT, {"results": {"pass": 5, "error": 0}}, t.UNDECIDED),
        variant("errors", r.AMBIGUOUS, {"results": {"pass": 4, "error": 1}}, FAILED),
        _decision("true", t.PASSED),
        _decision("false", t.exactly("threshold-exceeded")),
        variant("samples-not-taken", r.BROKEN_RUN, {AROUND: {"collectionErrors": ["no clock"]}},
                t.INCOMPLETE.of_run(), place="last"),
    )),
)


DIALECTS = (*_STEPS, *_CONFORMANCE, *_REVIEWS)
