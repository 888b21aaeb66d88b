import subprocess
import sys

import pytest

from execmatrix.formats.base import pending
from execmatrix.formats.junit.pytest_names import subject_id
from report_helpers import attempts, named, read, reasons


def suite(body, attributes=""):
    return f"<testsuite {attributes}>{body}</testsuite>"


def case(body="", attributes='classname="c" name="t"'):
    return f"<testcase {attributes}>{body}</testcase>"


def failure(text="", attributes=""):
    return f"<failure {attributes}>{text}</failure>"


NODE_FILE = 'type="testCodeFailure" message="test failed"'
CTEST = 'name="t" classname="t" status="fail"'


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        (case("<oddity/>"), "unknown-value"),
        (case("<skipped/><oddity/>"), "unknown-value"),
        (case("", 'name="t" status="wobbly"'), "unknown-value"),
        (case("", 'name="t" status="ERRORED"'), "process-error"),
        (case("", 'name="t" status="Failed"'), "check-failed"),
        (case("<failure/>", 'name="t" status="passed"'), "contradictory"),
        (case("<skipped/>", 'name="t" status="failed"'), "contradictory"),
        (case("", 'name="t" ignored="true"'), "declined"),
        (case("", 'name="t" failures="2"'), "check-failed"),
        (case("", 'name="t" skipped="false" failures="0"'), "check-passed"),
        (case("<failure/>", 'name="t" skipped="true"'), "contradictory"),
        (case("<system-out>\x08&#0;&#x1F;&#27;[0m</system-out>"), "check-passed"),
        (case("\0" * 9), "unreadable-source"),
        (case(failure("", 'message="SIGHUP"'), CTEST), "terminated"),
        (case(failure("no lib", 'type="failure"'), 'name="" classname="a.bats"'), "setup-error"),
        (
            case(failure("A::b\nException in A::b", r'type="PHPUnit\Framework\SyntheticError"')),
            "setup-error",
        ),
        (case('<error type="java.lang.Error"/>', 'name="" classname="A"'), "setup-error"),
        (case("<failure/><error/>"), "contradictory"),
        (case("<failure/><failure/>"), "check-failed"),
        (case('<skipped type="todo"/>'), "expected-failure"),
        (case(failure("", 'message="BAD_COMMAND"'), CTEST), "spawn-failed"),
        (case(failure("", 'message="Timeout"')), "check-failed"),
        (case(failure("", 'type="test timeout"')), "deadline-exceeded"),
        (
            case(
                failure("", 'type="test abort" message="process aborted with signal 6 (SIGABRT)"')
            ),
            "crashed",
        ),
        (case(failure("", 'type="testTimeoutFailure"')), "deadline-exceeded"),
        (
            case(failure("{ cause: 'test failed', exitCode: 1, signal: null }", NODE_FILE)),
            "process-error",
        ),
        (
            case(failure("{ cause: 'test failed', exitCode: null, signal: 'SIGKILL' }", NODE_FILE)),
            "terminated",
        ),
        (case(failure("=== RUN t\npanic: runtime error: x", 'message="Failed"')), "crashed"),
        (case(failure("=== RUN t\nsignal: killed", 'message="Failed"')), "terminated"),
        (case(failure("=== RUN t\n    a.go:1: panic: no", 'message="Failed"')), "check-failed"),
        (
            case(failure("(from function `setup' in test file a.bats, line 1)", 'type="failure"')),
            "setup-error",
        ),
        (
            case(failure("(in test file a)\n\nReceived SIGINT, aborting ...", 'type="failure"')),
            "cancelled",
        ),
        (
            case(
                failure("(in test file a)\n  `echo failed due to timeout' failed", 'type="failure"')
            ),
            "check-failed",
        ),
        (case(failure("", 'message="Test timed out in 5ms. Or so I say"')), "check-failed"),
        (
            case(failure("", 'message="no such file"'), 'name="a.test.ts" classname="a.test.ts"'),
            "setup-error",
        ),
        (case(failure("x = 'Failed: Timeout (>1.0s) from pytest-timeout.'")), "check-failed"),
        (
            case(
                '<error message="failed on setup with '
                "&quot;worker 'gw0' crashed while running 'a'&quot;\"/>"
            ),
            "crashed",
        ),
    ],
)
def test_one_entry(entry, reason):
    assert reasons(suite(entry)) == [reason]


def test_another_tools_marker_is_a_users_message():
    entry = case(failure("Timeout of 200ms exceeded."))
    assert reasons(suite(entry, 'name="Mocha Tests"')) == ["deadline-exceeded"]
    assert reasons(suite(entry, 'name="pytest"')) == ["check-failed"]


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        (suite(case(), 'failures="1"'), ["check-passed", "contradictory"]),
        (suite(case(), 'skipped="1"'), ["check-passed", "contradictory"]),
        (suite(case(), 'skip="1"'), ["check-passed", "contradictory"]),
        (suite(case(), 'failures="1.0"'), ["check-passed", "contradictory"]),
        (suite(suite(case(), 'errors="1"'), 'errors="1"'), ["check-passed", "contradictory"]),
        (suite(case(), 'tests="0"'), ["contradictory"]),
        (suite(case() + "<!-- pass 0 -->"), ["contradictory"]),
        (suite("", 'tests="3"'), ["incomplete"]),
        (suite(case() + "<error/>", 'errors="1"'), ["check-passed", "process-error"]),
        (suite(case() + "<!-- fail 1 -->"), ["check-passed", "contradictory"]),
        (suite(case()) + suite(case("<failure/>")), ["check-passed", "check-failed"]),
        (f"<testsuite>{case()}{case()}<testc", ["check-passed", "check-passed", "incomplete"]),
        (f'<testsuite>{case()}<testcase name="u">', ["check-passed", "incomplete"]),
    ],
)
def test_signs_of_a_broken_run(report, expected):
    assert reasons(report) == expected


def test_only_uncounted_repeats_are_attempts():
    assert attempts(suite(case() * 2, 'tests="1"')) == [("unresolved", 1), ("pass", 2)]
    assert attempts(suite(case() * 2, 'tests="2"')) == [("pass", None)] * 2
    flaky = case("<flakyError/>", 'name="u"')
    expected = [("pass", None), ("pass", None), ("tool-error", 1), ("pass", 2)]
    assert attempts(suite(case() * 2 + flaky, 'tests="3"')) == expected


@pytest.mark.parametrize("tests", [0, 1])
def test_surefire_counts_too_few_for_nested_classes_and_shared_names(tests):
    schema = 'xmlns:x="x" x:noNamespaceSchemaLocation="xsd/surefire-test-report.xsd"'
    assert attempts(suite(case() * 2, f'tests="{tests}" {schema}')) == [("pass", None)] * 2


def test_the_bytes_outrank_a_declaration_of_utf16():
    report = '<?xml version="1.0" encoding="utf-16"?>' + suite(case("", 'name="é"'))
    assert named(report) == [("é", "check-passed")]


def test_attempts_are_found_across_entries_that_wait_on_disk(monkeypatch):
    between = "".join(case("", f'name="t{number}"') for number in range(6000))
    report = suite(case() + between + case(), 'name="pytest" tests="6001"')
    in_memory = read(report)
    monkeypatch.setattr(pending, "_MAX_BYTES_HELD", 1000)
    assert read(report) == in_memory
    assert [in_memory[0].outcome, in_memory[-1].configuration] == ["unresolved", {"attempt": 2}]


@pytest.mark.parametrize(
    ("time", "duration"),
    [
        ("1.001", 1001),
        ("0", 0),
        ("4.1e-05", 0.041),
        ("1,234.5", 1234500),
        ("1.234,5", 1234500),
        ("-0.000", None),
        ("NaN", None),
        ("inf", None),
        ("1e999", None),
        ("9" * 400, None),
        ("", None),
    ],
)
def test_durations(time, duration):
    assert read(suite(case("", f'name="t" time="{time}"')))[0].duration_ms == duration


@pytest.mark.parametrize(
    ("report", "cause"),
    [
        ("<testsuite>" * 100_000, "nested deeper"),
        ("<testsuite><testcase>" + "<a>" * 1_000_000, "past the limit"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><testsuite name="&b;"/>', "DOCTYPE"),
        ('<!DOCTYPE a [<!ENTITY b SYSTEM "other.xml">]><testsuite>&b;</testsuite>', "DOCTYPE"),
        ('<?xml version="1.0" encoding="nonsense"?><testsuite/>', "encoding"),
        ("<coverage/>", "<coverage>"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals_name_their_cause(report, cause):
    assert cause in read(report)[-1].reason.message


PYTEST_MODULE = """
import os, time, pytest
calls = []
@pytest.mark.flaky(reruns=2)
def test_flaky():
    calls.append(1)
    assert len(calls) > 1
@pytest.mark.timeout(0.1)
def test_slow(): time.sleep(60)
@pytest.mark.skip
def test_skipped(): pass
class TestGroup:
    @pytest.mark.parametrize("text", ["a::b/c.py"])
    def test_text(self, text): pass
def test_crash(): os._exit(1)
"""


def run_pytest(folder, *options):
    (folder / "sub").mkdir()
    (folder / "sub/test_a.py").write_text(PYTEST_MODULE)
    # These claim the same marker as pytest-rerunfailures.
    rivals = ["-pno:flaky", "-pno:pytest-retry"]
    command = [sys.executable, "-m", "pytest", *rivals, "--junitxml=r.xml", *options]
    subprocess.run(command, cwd=folder, capture_output=True)
    return (folder / "r.xml").read_bytes()


def test_pytest_under_xdist(tmp_path):
    assert named(run_pytest(tmp_path, "-n1")) == [
        (subject_id(f"sub/test_a.py::{name}"), reason)
        for name, reason in [
            ("test_flaky", "ambiguous-value"),
            ("test_flaky", "check-passed"),
            ("test_slow", "deadline-exceeded"),
            ("test_skipped", "declined"),
            ("TestGroup::test_text[a::b/c.py]", "check-passed"),
            ("test_crash", "crashed"),
        ]
    ]


def test_pytest_setup_only_passes_nothing_even_beside_a_skip(tmp_path):
    assert set(reasons(run_pytest(tmp_path, "--setup-only"))) == {"contradictory", "declined"}
