"""Runners' own formats: what the conformance cases do not reach."""

import json
import re

import pytest

import execmatrix
from execmatrix.consumers.gate.evaluate import gate
from report_helpers import read, recorded

GOOD = [
    "libtest-text-all-pass",
    "trx-all-pass",
    "nunit2-all-pass",
    "testng-xml-all-pass",
    "robot-xml-all-pass",
    "jest-json-all-pass",
    "playwright-json-all-pass",
    "rspec-json-all-pass",
    "cucumber-messages-all-pass",
]


def seen(report):
    return [(record.subject.id, record.reason.code) for record in read(report)]


@pytest.mark.parametrize("name", GOOD)
def test_no_cut_opens_the_gate(name):
    data = recorded(name)[0].rstrip()
    assert gate(read(data)).satisfied
    # What follows cargo's totals says nothing.
    last = data.rindex(b"measured") if name.startswith("libtest") else len(data)
    ends = {*range(0, last, len(data) // 150 + 1), *range(last - 30, last)}
    assert [end for end in ends if gate(read(data[:end])).satisfied] == []


@pytest.mark.parametrize("name", GOOD[1:])
def test_a_second_run_in_the_file_blocks(name):
    data = recorded(name)[0]
    assert not gate(read(data + b"\n" + data)).satisfied


@pytest.mark.parametrize("name", GOOD)
def test_a_banner_line_ends_and_utf16_change_nothing(name):
    text = recorded(name)[0].decode("utf-8-sig")
    logged = f"> demo@1.0.0 test\nconnecting to the database\n{text}"
    for variant in (logged, text.replace("\n", "\r\n"), text.encode("utf-16")):
        assert seen(variant) == seen(text)


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("robot-xml-all-pass", {"file": "/project/calc.robot", "line": 2}),
        ("jest-json-all-pass", {"file": "/project/test/calc.test.js"}),
        ("mocha-json-hook-error", {"file": "/project/test/calc.test.js"}),
        ("playwright-json-all-pass", {"file": "test/calc.test.js", "line": 2}),
        ("rspec-json-all-pass", {"file": "./spec/calc_spec.rb", "line": 3}),
        ("cucumber-messages-retry", {"file": "features/calc.feature", "line": 4}),
    ],
)
def test_a_record_has_its_file_and_line_and_an_id_without_the_checkout(name, place):
    record = read(recorded(name)[0])[0]
    assert record.configuration == place
    assert "/project" not in record.subject.id


def result(word, passed, failed=0, ignored=0):
    counts = f"{passed} passed; {failed} failed; {ignored} ignored; 0 measured; 0 filtered out"
    return f"\ntest result: {word}. {counts}; finished in 0.01s\n\n"


def test_quiet_cargo_names_only_failures():
    text = "running 4 tests\n..i 3/4\nb --- FAILED\n\nfailures:\n\nfailures:\n    b\n"
    assert seen(text + result("FAILED", 2, 1, 1)) == [
        ("b", "check-failed"),
        ("unnamed tests", "check-passed"),
        ("unnamed tests", "check-passed"),
        ("unnamed tests", "declined"),
    ]


def test_cargo_reads_verdicts_among_uncaptured_output_and_passes_over_empty_programs():
    text = "running 2 tests\nhellotest a ... ok\ntest b ... worldok\n" + result("ok", 2)
    text += "running 0 tests\n" + result("ok", 0)
    assert sorted(seen(text)) == [("a", "check-passed"), ("b", "check-passed")]


def test_cargo_blocks_on_a_program_that_died_before_a_good_one():
    good = "running 1 test\ntest b ... ok\n" + result("ok", 1)
    assert ("cargo-test run", "incomplete") in seen(f"running 2 tests\ntest a ... ok\n{good}")


def test_a_doctest_has_its_place():
    text = "running 1 test\ntest src/lib.rs - f (line 4) - compile ... ok\n" + result("ok", 1)
    assert read(text)[0].configuration == {"file": "src/lib.rs", "line": 4}


def test_one_large_jest_file_is_read_to_its_end():
    tests = [{"fullName": f"test {n}", "status": "passed"} for n in range(9000)]
    file = {"assertionResults": [*tests, {"fullName": "last", "status": "failed"}], "name": "/a.js"}
    records = seen(json.dumps({"numTotalTests": 9001, "testResults": [file]}))
    assert (len(records), records[-1]) == (9001, ("a.js::last", "check-failed"))


def test_one_run_in_two_formats_does_not_block(tmp_path):
    (tmp_path / "testng-results.xml").write_bytes(recorded("testng-xml-all-pass")[0])
    (tmp_path / "TEST-CalcTest.xml").write_text(
        '<testsuite name="CalcTest"><testcase classname="CalcTest" name="adds"/>'
        '<testcase classname="CalcTest" name="multiplies"/></testsuite>'
    )
    (tmp_path / "testng-failed.xml").write_text('<suite name="Failed suite"/>')
    records = list(execmatrix.adapt(tmp_path))
    assert gate(records).satisfied
    assert (len(records), len({record.subject.id for record in records})) == (4, 2)


def test_a_tap_log_of_node_blocks_on_a_late_exception_beside_a_failure():
    late = 'Error: Test "b" at a.js:1:1 generated asynchronous activity after the test ended.'
    assert seen(f"not ok 1 - a\nok 2 - b\n# {late}\n1..2\n")[2:] == [("tap run", "process-error")]


DOCTEST = (
    "running 1 test\ntest FILE - add (line 3) ... ok\n\n"
    "test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 1s\n"
)


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        (None, "FILE"),
        ("cucumber-messages-all-pass", r"[\w/.]+\.feature"),
        ("playwright-json-all-pass", "test/calc.test.js"),
        ("reported-sarif-kind-pass", r'(?<="uri": ")[^"]+'),
    ],
)
def test_a_report_from_windows_has_the_same_subjects_and_files(name, pattern):
    text = recorded(name)[0].decode() if name else DOCTEST

    def places(path):
        records = read(re.sub(pattern, lambda _: path, text))
        return [(record.subject.id, record.configuration.get("file")) for record in records]

    assert places("src\\\\a.x" if name else "src\\a.x") == places("src/a.x")
    assert any("src/a.x" in subject for subject, _ in places("src/a.x"))
