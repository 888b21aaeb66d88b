"""The event stream of `go test -json`."""

import json
from collections.abc import Sequence

from execfixtures.case import Json
from execfixtures.reports import expected as t
from execfixtures.reports import rules as r
from execfixtures.reports.dialect import TIMED, Dialect, Place, SampleEntry, Variant, variant

_PACKAGE = "example.com/stock"
_RUN = {"Time": "$start", "Action": "run", "Test": "$name"}
_END = {"Time": "$end", "Test": "$name", "Elapsed": "$seconds"}
# Among a variant's events, this one stands for a stream that ends before the package does.
_CUT: Json = {}


def _write(samples: Sequence[SampleEntry], run: Json) -> str:
    events = [event for sample in samples for event in sample.said]
    if not any(map(_ends_package, events)):
        failed = any(event["Action"] == "fail" for event in events)
        events.append({"Action": "fail" if failed else "pass", "Elapsed": 99.5})
    usual = {"Time": run["stamp"], "Action": "start", "Package": _PACKAGE}
    lines = [usual, *(e if "ImportPath" in e else usual | e for e in events if e != _CUT)]
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)


def _ends_package(event: Json) -> bool:
    return event.keys() <= {"Action", "FailedBuild"}


def _output(text: str, test: str | None = "$name") -> Json:
    return {"Action": "output", "Output": f"{text}\n"} | ({"Test": test} if test else {})


def _timed(expected: t.ExpectedRecord) -> t.ExpectedRecord:
    """The times of a test's events may be taken for its own."""
    return expected.stating("startedAt", None, "$start").stating("completedAt", None, "$end")


def _test(id: str, rule: str, action: str, expected: t.ExpectedRecord, *output: str) -> Variant:
    end = _END | {"Action": action}
    return variant(id, rule, [_RUN, *map(_output, output), end], _timed(expected).quoting(action))


def _unfinished(id: str, rule: str, expected: t.ExpectedRecord, *events: Json) -> Variant:
    expected = _timed(expected).untimed().quoting(None, "run", "fail")
    return variant(id, rule, [_RUN, *events], expected, place="last")


def _package(id: str, expected: t.ExpectedRecord, *events: Json, place: Place = "last") -> Variant:
    expected = (
        expected.of_run().stating("durationMs", None, 99_500).quoting(None, "fail", "build-fail")
    )
    return variant(id, r.BROKEN_RUN, list(events), expected, place=place)


_FAIL = {"Action": "fail"}
_SIGNALS = (
    ("SIGSEGV", "segmentation fault (core dumped)", t.CRASHED),
    ("SIGABRT", "aborted", t.CRASHED),
    ("SIGTERM", "terminated", t.TERMINATED),
    ("SIGINT", "interrupt", t.TERMINATED),
)
_BUILD = f"{_PACKAGE} [{_PACKAGE}.test]"
_OTHER = {"Package": "example.com/empty"}
_EARLY = {"Package": "example.com/db"}

# fmt: off
DIALECTS = (
    Dialect("go-test", "plain", "test", _write, fields={**TIMED, "tool.id": (None, "go")},
            variants=(
        _test("pass", r.OWN_WORD, "pass", t.PASSED),
        _test("fail", r.OWN_WORD, "fail", t.FAILED, "    a_test.go:9: expected 1, got 2"),
        _test("skip", r.OWN_WORD, "skip", t.DECLINED, "    a_test.go:9: not ready"),
        _test("benchmark", r.MEASUREMENT, "bench", t.GAVE_UP),
        _test("unknown-action", r.UNKNOWN_WORD, "quarantine", t.UNKNOWN),
        _test("logs-a-timeout", r.MARKER, "fail", t.FAILED,
              "    a_test.go:9: panic: test timed out after 1s"),
        _test("prints-a-failure", r.NO_ENTRY, "pass", t.PASSED, "--- FAIL: TestOld (0.00s)"),
        _test("panic", r.MARKER, "fail", t.CRASHED, "panic: runtime error: index out of range"),
        variant("package-without-tests", r.NO_ENTRY,
            [_OTHER | {"Action": "start"},
             _OTHER | _output("?   \texample.com/empty\t[no test files]", None),
             _OTHER | {"Action": "skip"}]),
        _unfinished("timeout", r.MARKER,
                    t.TIMED_OUT.stating("resourceLimits.timeoutMs", None, 1000),
                    _output("panic: test timed out after 1s"), _FAIL),
        _unfinished("fatal-error", r.MARKER, t.CRASHED, _output("fatal error: stack overflow"),
                    _FAIL),
        _unfinished("killed", r.STOPPED, t.TERMINATED.stating("signal", None, "SIGKILL"),
                    _output("signal: killed"), _FAIL),
        *(_unfinished(f"signal-{name.lower()}", r.MARKER, expected.stating("signal", None, name),
                      _output(f"signal: {words}"), _FAIL) for name, words, expected in _SIGNALS),
        _test("passes-and-prints-a-panic", r.MARKER, "pass", t.PASSED, "panic: recovered"),
        _test("skips-and-prints-a-signal", r.MARKER, "skip", t.DECLINED, "signal: killed"),
        variant("paused", r.OWN_WORD,
            [_RUN, _RUN | {"Action": "pause"}, _RUN | {"Action": "cont"},
             _END | {"Action": "pass"}],
            _timed(t.PASSED).quoting("pass")),
        variant("retried", r.ATTEMPTS, [_RUN, _END | _FAIL, _RUN, _END | {"Action": "pass"}],
            _timed(t.FAILED).quoting("fail").in_attempt(1),
            _timed(t.PASSED).quoting("pass").in_attempt(2), place="last"),
        _unfinished("exits-mid-test", r.BROKEN_RUN, t.INCOMPLETE, _FAIL),
        _package("package-never-ends", t.INCOMPLETE, _CUT),
        _package("test-main-fails", t.PROCESS_ERROR, _FAIL),
        variant("test-main-fails-beside-a-test", r.BROKEN_RUN,
            [_RUN, _END | _FAIL, _output("FAIL", None), _output("exit status 3", None), _FAIL],
            _timed(t.FAILED).quoting("fail"), t.PROCESS_ERROR.of_run().quoting(None, "fail"),
            place="last"),
        variant("exits-before-its-tests", r.BROKEN_RUN,
            [_EARLY | {"Action": "start"}, _EARLY | _output("ok  \texample.com/db\t0.004s", None),
             _EARLY | {"Action": "pass"}],
            t.INCOMPLETE.of_run().quoting(None, "pass"), place="last"),
        _package("build-error", t.SETUP_ERROR,
                 {"ImportPath": _BUILD, "Action": "build-output",
                  "Output": "a.go:3:9: undefined: x\n"},
                 {"ImportPath": _BUILD, "Action": "build-fail"}, _FAIL | {"FailedBuild": _BUILD},
                 place="alone"),
        _package("no-tests-to-run", t.NO_CHECKS,
                 _output(f"ok  \t{_PACKAGE}\t0.002s [no tests to run]", None),
                 place="alone"),
    )),
)
