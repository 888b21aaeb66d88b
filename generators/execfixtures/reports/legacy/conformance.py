"""The four shapes of a conformance summary."""

from collections import Counter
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

_WORDS = {
    "pass": t.PASSED,
    "fail": t.FAILED,
    "skip": t.DECLINED,
    "timeout": t.TIMED_OUT,
    "error": t.PROCESS_ERROR,
}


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


def _rule(id: str, rule: str, status: str, truth: t.ExpectedRecord, message: str = "") -> Variant:
    says: Json = {"status": status} | ({"violation": {"message": message}} if message else {})
    if status == "skip":
        says, truth = says | {"duration": 0}, truth.untimed()
    return variant(id, rule, says, truth.quoting(status))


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
        id, rule, counts | says, *(truth.of_run() for truth in expectations), place="alone"
    )


def _pipeline(status: str, truth: t.ExpectedRecord, rule: str = r.OWN_WORD) -> Variant:
    return _trace(status, rule, t.PASSED, truth.quoting(status), trace={"status": status})


def _driver(id: str, rule: str, truth: t.ExpectedRecord, events: int, *violated: str) -> Variant:
    says = {"tool": "conformance-driver", "ran": True, "ok": not violated, "events": events}
    return variant(id, rule, says | {"violatedInvariants": violated}, truth.of_run(), place="alone")


_FORMAT = "conformance-summary"

# fmt: off
DIALECTS = (
    Dialect(_FORMAT, "rules", "conformance", _rule_results, always_timed=True,
            fields={"durationMs": ("$whole_ms",)}, variants=(
        *(_rule(word, r.OWN_WORD, word, truth) for word, truth in _WORDS.items()),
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
        *(variant(word, r.OWN_WORD, {"status": word}, truth.quoting(word)) for word,
          truth in _WORDS.items()),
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
    )),
)
