"""Small reports in each JSON format, and the way these tests read them."""

import io
import json

from execmatrix.contract.records import ENCODER
from execmatrix.contract.validate import parse_records
from execmatrix.formats.adapt import read_report
from execmatrix.formats.base.source import AdaptOptions
from execmatrix.formats.registry import export
from execmatrix.support.errors import InputError

COMMIT = "5d1c0ffee5d1c0ffee5d1c0ffee5d1c0ffee5d1c"


def read_as_far_as_possible(document, **options):
    """The records, which must be valid, and the error that ended them, if one did."""
    data = document if isinstance(document, bytes | str) else json.dumps(document)
    stream = io.BytesIO(data.encode() if isinstance(data, str) else data)
    records, problem = [], None
    try:
        records.extend(read_report(stream, "report.json", AdaptOptions(**options)))
    except InputError as error:
        problem = error
    if records:
        assert len(list(parse_records(ENCODER.encode_lines(records), "records"))) == len(records)
    return records, problem


def read(document, **options):
    records, problem = read_as_far_as_possible(document, **options)
    if problem:
        raise problem
    return records


def exported(to, *records):
    stream = io.BytesIO()
    export(records, to, stream)
    return json.loads(stream.getvalue())


def said(record):
    """The reason code, which names the outcome; for an ambiguous word, its candidates."""
    if record.reason.code == "ambiguous-value":
        return "any" if len(record.candidates) == 7 else "|".join(record.candidates)
    return record.reason.code


def says(document, **options):
    return [said(record) for record in read(document, **options)]


def ctrf(*tests, tool="runner", **results):
    tests = [{"name": "adds", "duration": 3} | t if isinstance(t, dict) else t for t in tests]
    return {"reportFormat": "CTRF", "results": {"tool": {"name": tool}, **results, "tests": tests}}


def sarif(*results, tool="scan", **run):
    run = {"tool": {"driver": {"name": tool, "version": "1.2"}}, "results": list(results)} | run
    return {"version": "2.1.0", "runs": [run]}


def finding(rule="R1", line=4, **keys):
    place = {"artifactLocation": {"uri": "src/app.py"}, "region": {"startLine": line}}
    return {
        "ruleId": rule,
        "message": {"text": "eval"},
        "locations": [{"physicalLocation": place}],
    } | keys


def formal(*results, **keys):
    blank = {"code": None, "durationMs": None, "logPath": None, "reason": None}
    return {
        "schemaVersion": "formal-summary/v2",
        "metadata": {"gitCommit": COMMIT, "runner": {"name": "build-host"}},
        "results": [blank | result for result in results],
    } | keys


def per_tool(status="ran", **keys):
    facts = {"file": "spec/a", "ran": True, "ok": True, "exitCode": 0, "timeMs": 9, "output": ""}
    return facts | {"status": status, "timestamp": "2031-05-06T07:08:09Z"} | keys


def loop(*statuses, result="success", expected="pass"):
    steps = [
        {"id": f"step-{word}", "validation": {"expectedStatus": expected, "actualStatus": word}}
        for word in statuses
    ]
    return {"schemaVersion": "loop-run-summary/v1", "result": result, "iterations": steps}


def verify_lite(steps, **keys):
    metadata = {"gitCommit": COMMIT}
    return {"schemaVersion": "1.0.0", "metadata": metadata, "flags": {}, "steps": steps} | keys


def trace(events=2, **keys):
    return {"input": "t.json", "events": events, "schemaErrors": 0, "invariantViolations": 0} | keys


def rule_results(*results, overall="pass", **keys):
    results = [{"ruleId": "stock", "duration": 0} | result for result in results]
    return {"overall": overall, "results": results, "violations": []} | keys


def conformance_report(*inputs, **keys):
    inputs = [{"file": "run.json", "environment": "production"} | entry for entry in inputs]
    return {"runsAnalyzed": len(inputs), "statusBreakdown": {}, "inputs": inputs} | keys


def findings(*entries):
    entries = [{"id": "SEC-1"} | entry for entry in entries]
    return {"schemaVersion": "security-finding/v1", "findings": entries}


def comparison(overall, checks=(), **ratios):
    names = ("p95Ratio", "throughputRatio", "coldStartRatio", "peakRssRatio")
    candidate = {"name": "rust", "overall": overall, "checks": dict(checks)}
    candidate["comparison"] = dict.fromkeys(names, 0.5) | ratios
    return {"schemaVersion": "bench-compare/v1", "candidates": [candidate]}


def hyperfine(mean=0.25, **keys):
    return {"results": [{"command": "make all", "mean": mean, "exit_codes": [0, 0]} | keys]}


def pytest_benchmark(mean=0.25, **keys):
    entry = {"name": "test_sum", "fullname": "test_a.py::test_sum", "stats": {"mean": mean}}
    return {
        "machine_info": {"node": "build-host"},
        "benchmarks": [entry],
        "version": "5.3.1",
    } | keys


# One for each shape; all hold something that is no pass, after any passes.
TROUBLED = {
    "ctrf": ctrf({"status": "passed"}, {"status": "failed", "retries": 1}, summary={"tests": 2}),
    "sarif": sarif(finding(kind="pass"), finding(), invocations=[{"executionSuccessful": True}]),
    "broken-sarif": sarif(invocations=[{"executionSuccessful": False}]),
    "hyperfine": hyperfine(exit_codes=[0, 1]),
    "pytest-benchmark": pytest_benchmark(),
    "formal": formal({"name": "tla", "status": "ok", "code": 0}, {"name": "smt", "status": "ok"}),
    "per-tool": per_tool(solver="z3", output="unknown\n"),
    "bundle": {"present": {"tla": True, "smt": False}, "tla": per_tool(engine="tlc"), "smt": None},
    "loop": loop("pass", "warn"),
    "verify-lite": verify_lite({"build": {"status": "success"}, "lint": {"status": "failure"}}),
    "trace": trace(trace={"status": "invalid"}),
    "driver": {"tool": "conformance-driver", "events": 3, "violatedInvariants": ["stock"]},
    "rules": rule_results({"status": "pass"}, {"status": "fail"}, overall="fail"),
    "report": conformance_report({"status": "pass"}, totals={"rulesFailed": 1}),
    "findings": findings({"status": "confirmed"}),
    "audits": {
        "summary": {},
        "audits": {"secrets": {"status": "passed"}, "deps": {"status": "failed"}},
    },
    "comparison": comparison("fail", {"p95": False}),
}
