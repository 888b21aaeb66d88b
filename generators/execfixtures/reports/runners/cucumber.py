"""Cucumber messages, as cucumber-js writes them."""

import json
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
    entries_of,
    variant,
    whole_run,
)


def _announcement(test: Json, case: str) -> list[Json]:
    steps = [
        {"id": f"{case}-{place}", "hookId" if place == test.get("hook") else "pickleStepId": "1"}
        for place in range(test.get("steps", len(test["attempts"][0]) if test["attempts"] else 1))
    ]
    pickle = {"id": f"pickle-{case}", "uri": "features/stock.feature", "name": test["name"]}
    test_case = {"id": case, "pickleId": pickle["id"], "testSteps": steps}
    return [{"pickle": pickle}, {"testCase": test_case}]


def _attempts(test: Json, case: str) -> list[Json]:
    messages: list[Json] = []
    for number, statuses in enumerate(test["attempts"]):
        start = {"id": f"{case}/{number}", "testCaseId": case, "attempt": number}
        messages.append({"testCaseStarted": start})
        for place, status in enumerate(statuses):
            step = {"testCaseStartedId": start["id"], "testStepId": f"{case}-{place}"}
            error = (
                {"message": test.get("error", "expected 1, got 2")} if status == "FAILED" else {}
            )
            result = {"testStepResult": {"status": status, **error}}
            messages += [{"testStepStarted": step}, {"testStepFinished": step | result}]
        is_retried = number + 1 < len(test["attempts"])
        end = {"testCaseStartedId": start["id"], "willBeRetried": is_retried}
        messages.append({"testCaseFinished": end})
    return messages


def _write(samples: Sequence[SampleEntry], run: Json) -> str:
    tests, around = entries_of(samples, {"name": "$name"})
    tool = {"name": "cucumber-js", "version": run["version"]}
    messages: list[Json] = [{"meta": {"protocolVersion": "27.2.0", "implementation": tool}}]
    announced = [_announcement(test, str(case)) for case, test in enumerate(tests)]
    messages += [pickle for pickle, _ in announced]
    messages += [{"testRunStarted": {}}, *(case for _, case in announced)]
    messages += (each for case, test in enumerate(tests) for each in _attempts(test, str(case)))
    if "exits" in around:
        messages.pop()
    else:
        messages += around.get("messages", [])
        messages.append({"testRunFinished": {"success": not around, **around.get("end", {})}})
    return "".join(json.dumps(message, ensure_ascii=False) + "\n" for message in messages)


def _scenario(
    id: str, rule: str, expected: t.ExpectedRecord, *statuses: str, **more: object
) -> Variant:
    return variant(id, rule, {"attempts": [statuses], **more}, expected.quoting(None, *statuses))


_FIELDS = {"tool.id": ("cucumber-js",), "tool.version": ("$version",)}
_HOOK = {"testRunHookFinished": {"result": {"status": "FAILED", "message": "no database"}}}

# fmt: off
DIALECTS = (
    Dialect("cucumber", "plain", "test", _write, fields=_FIELDS, variants=(
        _scenario("passed", r.OWN_WORD, t.PASSED, "PASSED", "PASSED"),
        _scenario("failed", r.OWN_WORD, t.FAILED, "PASSED", "FAILED", "SKIPPED", hook=0),
        _scenario("skipped", r.OWN_WORD, t.DECLINED, "PASSED", "SKIPPED"),
        _scenario("pending", r.AMBIGUOUS, t.one_of("fail", "skip"), "PENDING", "SKIPPED"),
        _scenario("undefined", r.OWN_WORD, t.SETUP_ERROR, "UNDEFINED"),
        _scenario("unknown-status", r.UNKNOWN_WORD, t.UNKNOWN, "QUARANTINED", "PASSED"),
        _scenario("hook-broke", r.MARKER, t.SETUP_ERROR, "PASSED", "FAILED", hook=1),
        _scenario("timeout", r.MARKER, t.TIMED_OUT, "FAILED",
                  error="Error: function timed out, ensure the promise resolves within 5 millis"),
        _scenario("only-a-hook", r.EVIDENCE, t.NO_CHECKS, "PASSED", hook=0),
        _scenario("step-without-result", r.EVIDENCE, t.INCOMPLETE, "PASSED", steps=2),
        variant("never-started", r.STOPPED, {"attempts": []}, t.NOT_REACHED),
        variant("retry", r.ATTEMPTS, {"attempts": [["FAILED"], ["PASSED"]]},
                t.FAILED.quoting("FAILED").in_attempt(1), t.PASSED.quoting("PASSED").in_attempt(2)),
        variant("exits", r.BROKEN_RUN, {"attempts": [["PASSED"]], AROUND: {"exits": True}},
                t.INCOMPLETE, place="last"),
        whole_run("after-all-broke", t.SETUP_ERROR.quoting(None, "FAILED"), messages=[_HOOK]),
        whole_run("parse-error", t.SETUP_ERROR, messages=[{"parseError": {"message": "(3:1)"}}]),
        whole_run("exception", t.PROCESS_ERROR, end={"exception": {"message": "boom"}}),
        whole_run("failed-without-cause", t.CONTRADICTORY, end={}),
        NOTHING,
    )),
)
