import pytest

from formats.json_samples import (
    COMMIT,
    conformance_report,
    findings,
    loop,
    read,
    rule_results,
    said,
    says,
    trace,
    verify_lite,
)

PASS, FAIL, FAILED = "check-passed", "check-failed", "fail|invocation-error|tool-error"


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (loop("pass", "fail", "warn"), [PASS, "fail|timeout|tool-error", "fail|pass"]),
        (loop("not-run", "green"), ["invocation-error|skip|unsupported", "unknown-value"]),
        (loop("fail", expected="fail"), ["expected-failure"]),
        (loop("pass", result="max-iterations"), [PASS, "incomplete"]),
        (loop("pass", result="done"), [PASS, "unknown-value"]),
        (loop(), ["no-checks"]),
    ],
)
def test_a_loop_is_synthetic(document, expected):
    assert says(document) == expected
    assert {record.artifact_status for record in read(document)} == {"synthetic"}


@pytest.mark.parametrize(
    ("name", "step", "expected"),
    [
        ("build", {"status": "success"}, [PASS]),
        ("mutationQuick", {"status": "success"}, ["pass|skip|timeout"]),
        ("conformanceReport", {"status": "success"}, ["pass|skip"]),
        ("lint", {"status": "failure"}, [FAILED]),
        ("lint", {"status": "skipped", "notes": None}, ["disabled"]),
        (
            "lint",
            {"status": "skipped", "notes": "skipped-after-validation-failure;x"},
            ["not-reached"],
        ),
        ("lint", {"status": "pending"}, ["incomplete"]),
        ("lint", {"status": "unknown"}, ["incomplete"]),
        ("lint", "success", ["unreadable-source"]),
        ("install", {"status": "success", "retried": True}, [FAILED, PASS]),
    ],
)
def test_verify_lite_steps(name, step, expected):
    records = read(verify_lite({name: step}))
    assert list(map(said, records)) == expected
    assert {(r.subject.id, r.subject.revision) for r in records} == {(name, COMMIT)}
    assert all(r.assumptions == ("exit-zero-means-pass",) for r in records if r.outcome == "pass")


@pytest.mark.parametrize(
    ("status", "expected"),
    [("success", "inconclusive"), ("failure", "malformed-output"), ("skipped", "disabled")],
)
def test_verify_lite_traceability(status, expected):
    assert says(verify_lite({}, traceability={"status": status})) == [expected]


def driver(events, *violated):
    return {"tool": "conformance-driver", "events": events, "violatedInvariants": violated}


def violation(status, message):
    return rule_results({"status": status, "violation": {"message": message}}, overall=status)


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (trace(), [PASS]),
        (trace(schemaErrors=1), [FAIL]),
        (trace(0, invariantViolations=1), [FAIL]),
        (trace(0), ["no-checks"]),
        (trace(0, details={"notes": ["schema missing"]}), ["input-missing"]),
        (trace(schemaErrors=None), ["unreadable-source"]),
        (trace(trace={"status": "valid"}), [PASS, PASS]),
        (trace(trace={"status": "invalid"}), [PASS, FAIL]),
        (trace(trace={"status": "no_events"}), [PASS, "no-checks"]),
        (trace(trace={"status": "missing_input"}), [PASS, "input-missing"]),
        (trace(trace={"status": "error"}), [PASS, "process-error"]),
        (trace(trace={"status": "validation_failed"}), [PASS, "fail|tool-error"]),
        (driver(3), [PASS]),
        (driver(3) | {"ok": False}, ["contradictory"]),
        (driver(0), ["invocation-error|skip"]),
        (driver(3, "stock", {"id": 2}), [FAIL]),
        (rule_results({"status": "pass"}, {"status": "skip"}), [PASS, "declined"]),
        (violation("timeout", ""), ["deadline-exceeded"]),
        (violation("fail", "Rule violation: Rule validation error:"), [FAIL]),
        (violation("fail", "Rule validation error: x is not defined"), ["process-error"]),
        (violation("error", "Rule execution failed: Operation timeout"), ["deadline-exceeded"]),
        (violation("pass", "Rule violation"), ["contradictory"]),
        (rule_results({"status": "pass"}, overall="error"), [PASS, "contradictory"]),
        (rule_results({"status": "pass"}, violations=[{}]), [PASS, "contradictory"]),
        (rule_results({"status": "pass"}, summary={"rulesSkipped": 1}), [PASS, "contradictory"]),
        (rule_results(overall="skip"), ["no-checks"]),
        (conformance_report(status="skipped"), ["no-checks"]),
        (conformance_report({"status": "skip"}, status="success"), ["declined"]),
        (conformance_report({"status": "error", "environment": "unknown"}), ["unreadable-source"]),
        (
            conformance_report({"status": "error"}, totals={"rulesFailed": 2}),
            ["process-error", "contradictory"],
        ),
        (conformance_report({"status": "fail"}, totals={"rulesFailed": 2}), [FAIL]),
        (conformance_report({"status": "pass"}, runsAnalyzed=2), [PASS, "contradictory"]),
    ],
)
def test_conformance(document, expected):
    assert says(document) == expected


def test_a_disabled_invariant_is_a_limitation():
    (record,) = read(trace(details={"options": {"disable": ["onhand"]}}))
    assert record.limitations == ("the invariant onhand was disabled",)


def test_a_skipped_rule_has_no_duration():
    records = read(rule_results({"status": "pass"}, {"status": "skip"}))
    assert [record.duration_ms for record in records] == [0, None]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("confirmed", "findings-reported"),
        ("out-of-scope", "declined"),
        *((w, "inconclusive") for w in ("candidate", "needs-human-review", "waived", "rejected")),
        ("pass", "unknown-value"),
    ],
)
def test_security_words(word, expected):
    review = {"findingId": "SEC-1", "result": word, "gates": {"scope": {"result": "pass"}}}
    assert says(findings({"status": word})) == [expected]
    assert says({"schemaVersion": "security-review/v1", "reviews": [review]}) == [expected]


def test_no_security_artifact_shows_a_pass():
    assert says(findings()) == ["unreadable-source"]
    assert says({"summary": {}, "audits": {"secrets": {"status": "passed"}}}) == ["any"]


def test_a_finding_from_a_fixture_is_test_only():
    (record,) = read(findings({"status": "confirmed", "provenance": {"origin": "fixture"}}))
    assert record.artifact_status == "test-only"
