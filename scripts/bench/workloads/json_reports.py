"""Reports in JSON, with the keys that their tools write."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from scripts.bench.workloads.entries import (
    FAILURE,
    REASON,
    TIME,
    TRACE,
    Entry,
    entries,
    groups,
    totals,
    with_commas,
)

_compact = partial(json.dumps, separators=(",", ":"))
_ERROR = {"message": FAILURE, "stack": f"Error: {FAILURE}\n{TRACE}"}


def _array(items: Iterable[Any], indent: int | None = None) -> Iterator[str]:
    yield "["
    yield from with_commas(json.dumps(i, indent=indent) if indent else _compact(i) for i in items)
    yield "]"


def sarif(count: int) -> Iterator[str]:
    def result(n: int) -> dict[str, Any]:
        place = {
            "artifactLocation": {"uri": f"src/m{n // 20}.py"},
            "region": {"startLine": n % 900 + 1},
        }
        return {
            "ruleId": f"R{n % 40}",
            "level": "error",
            "message": {"text": f"The name item_{n} is never used."},
            "locations": [{"physicalLocation": place}],
        }

    driver = {"name": "scanner", "version": "1.2.0", "rules": [{"id": f"R{n}"} for n in range(40)]}
    yield f'{{"version": "2.1.0", "runs": [{{"tool": {json.dumps({"driver": driver})}, "results": ['
    yield from with_commas(json.dumps(result(n)) for n in range(count))
    yield "]}]}"


def jest(count: int) -> Iterator[str]:
    def test(e: Entry) -> dict[str, Any]:
        return {
            "ancestorTitles": [e.group], "duration": e.number % 997, "failing": False,
            "failureDetails": [], "failureMessages": [_ERROR["stack"]] * (e.word == "fail"),
            "fullName": f"{e.group} {e.name}", "invocations": 1, "location": None,
            "numPassingAsserts": 1, "retryReasons": [],
            "status": e.choose("passed", "failed", "pending"), "title": e.name,
        }  # fmt: skip

    def file(group: str, tests: list[Entry]) -> dict[str, Any]:
        return {
            "assertionResults": list(map(test, tests)), "endTime": 1893499201000, "message": "",
            "name": f"/project/{group}.test.js", "startTime": 1893499200000,
            "status": "failed" if any(e.word == "fail" for e in tests) else "passed",
        }  # fmt: skip

    _, failed, skipped = totals(count)
    yield f'{{"numFailedTests":{failed},"numPendingTests":{skipped},"numRuntimeErrorTestSuites":0,'
    yield f'"numTotalTests":{count},"startTime":1893499200000,"success":false,"testResults":'
    yield from _array(file(*group) for group in groups(count))
    yield ',"wasInterrupted":false}'


def mocha(count: int) -> Iterator[str]:
    def test(e: Entry) -> dict[str, Any]:
        return {
            "title": e.name, "fullTitle": f"{e.group} {e.name}",
            "file": f"/project/{e.group}.test.js", "duration": e.number % 997, "currentRetry": 0,
            "speed": "fast", "err": _ERROR if e.word == "fail" else {},
        }  # fmt: skip

    passed, failed, skipped = totals(count)
    stats = {"suites": 1, "tests": count, "passes": passed, "pending": skipped, "failures": failed}
    yield f'{{\n  "stats": {json.dumps(stats)}'
    for key, word in (("tests", ""), ("pending", "skip"), ("failures", "fail"), ("passes", "pass")):
        yield f',\n  "{key}": '
        yield from _array((test(e) for e in entries(count) if word in e.word), 2)
    yield "\n}"


def playwright(count: int) -> Iterator[str]:
    def spec(e: Entry) -> dict[str, Any]:
        result = {
            "workerIndex": 0, "parallelIndex": 0, "status": e.choose("passed", "failed", "skipped"),
            "duration": e.number % 997, "errors": [], "stdout": [], "stderr": [], "retry": 0,
            "startTime": f"{TIME[:23]}Z", "annotations": [], "attachments": [],
        } | ({"error": _ERROR} if e.word == "fail" else {})  # fmt: skip
        test = {
            "timeout": 30000, "annotations": [],
            "expectedStatus": e.choose("passed", "passed", "skipped"), "projectId": "",
            "projectName": "", "results": [result],
            "status": e.choose("expected", "unexpected", "skipped"),
        }  # fmt: skip
        return {
            "title": e.name, "ok": e.word != "fail", "tags": [], "tests": [test], "id": e.uuid(1),
            "file": f"{e.group}.spec.js", "line": e.line, "column": 1,
        }  # fmt: skip

    def file(group: str, tests: list[Entry]) -> dict[str, Any]:
        name = f"{group}.spec.js"
        return {"title": name, "file": name, "line": 0, "specs": list(map(spec, tests))}

    passed, failed, skipped = totals(count)
    yield '{\n  "config": {"rootDir": "/project", "version": "1.66.1"},\n  "suites": '
    yield from _array((file(*group) for group in groups(count)), 2)
    stats = {"expected": passed, "skipped": skipped, "unexpected": failed, "flaky": 0}
    yield f',\n  "errors": [],\n  "stats": {json.dumps(stats)}\n}}'


def rspec(count: int) -> Iterator[str]:
    def example(e: Entry) -> dict[str, Any]:
        file = f"./spec/{e.group}_spec.rb"
        exception = {"class": "Error", "message": FAILURE, "backtrace": TRACE.splitlines()}
        return {
            "id": f"{file}[1:{e.number % 40 + 1}]", "description": e.name,
            "full_description": f"{e.group} {e.name}",
            "status": e.choose("passed", "failed", "pending"), "file_path": file,
            "line_number": e.line, "run_time": e.seconds,
            "pending_message": e.choose("", "", REASON) or None,
        } | ({"exception": exception} if e.word == "fail" else {})  # fmt: skip

    _, failed, skipped = totals(count)
    yield '{"version":"3.12.0","examples":'
    yield from _array(map(example, entries(count)))
    summary = {"example_count": count, "failure_count": failed, "pending_count": skipped}
    yield f',"summary":{_compact(summary)},"summary_line":"{count} examples"}}'


def cucumber(count: int) -> Iterator[str]:
    return (_compact({kind: body}) + "\n" for kind, body in _cucumber_messages(count))


def _cucumber_messages(count: int) -> Iterator[tuple[str, dict[str, Any]]]:
    """A scenario has one step. Its ids are numbered by purpose."""
    scenario, step, pickle, pickle_step, case, case_step, start = range(1, 8)
    now = {"timestamp": {"seconds": 1893499200, "nanos": 0}}
    yield "meta", {"protocolVersion": "27.2.0", "implementation": {"name": "cucumber-js"}}
    for group, tests in groups(count):
        uri = f"features/{group}.feature"
        children = [{"scenario": {
            "id": e.uuid(scenario), "tags": [], "location": {"line": e.line}, "name": e.name,
            "keyword": "Scenario", "examples": [],
            "steps": [{"id": e.uuid(step), "keyword": "Given ", "text": "a right sum"}],
        }} for e in tests]  # fmt: skip
        yield "gherkinDocument", {"uri": uri, "feature": {"name": group, "children": children}}
        for e in tests:
            steps = [{"id": e.uuid(pickle_step), "text": "a sum", "astNodeIds": [e.uuid(step)]}]
            yield "pickle", {
                "id": e.uuid(pickle), "uri": uri, "astNodeIds": [e.uuid(scenario)], "tags": [],
                "name": e.name, "language": "en", "location": {"line": e.line}, "steps": steps,
            }  # fmt: skip
    yield "testRunStarted", now
    for e in entries(count):
        steps = [{"id": e.uuid(case_step), "pickleStepId": e.uuid(pickle_step)}]
        yield "testCase", {"pickleId": e.uuid(pickle), "id": e.uuid(case), "testSteps": steps}
    for e in entries(count):
        running = {"testCaseStartedId": e.uuid(start)} | now
        result = {
            "duration": {"seconds": 0, "nanos": e.number % 997},
            "status": e.choose("PASSED", "FAILED", "SKIPPED"),
        } | ({"message": FAILURE} if e.word == "fail" else {})
        in_step = running | {"testStepId": e.uuid(case_step)}
        yield (
            "testCaseStarted",
            {"attempt": 0, "testCaseId": e.uuid(case), "id": e.uuid(start)} | now,
        )
        yield "testStepStarted", in_step
        yield "testStepFinished", in_step | {"testStepResult": result}
        yield "testCaseFinished", running | {"willBeRetried": False}
    yield "testRunFinished", now | {"success": False}
