"""The JUnit and TAP exports: lossless for us, and never greener for their ordinary readers."""

import io
import json
import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from junitparser import JUnitXml
from msgspec.structs import replace

from execmatrix.consumers.gate.evaluate import gate
from execmatrix.contract.records import Reason
from execmatrix.contract.vocabulary import OUTCOME_OF_REASON
from execmatrix.formats.registry import export
from helpers import ROOT, make_record, need_tool, save_records
from report_helpers import read, reasons

PIECES = ["# SKIP", " # TODO", "\\", "\nok 9", "\r", "\t", " ", "{", "'", '"', "]]>", "<a>&#27;[0m",
          "\x00", "\x1b[31m", "\x85", "\u2028", "\ufeff", "\uffff", "é😀", "\n  ...\n", "- ", "|",
          "Bail out!", "# time=1ms"]  # fmt: skip
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(min_size=1), min_size=1, max_size=4).map("".join)
FORMATS = pytest.mark.parametrize("format", ["junit", "tap"])


def worded(code, text, **facts):
    return replace(make_record(code, text, **facts), reason=Reason(code, text))


def exported(records, format):
    stream = io.BytesIO()
    export(records, format, stream)
    return stream.getvalue()


EVERY_KIND = [
    *(worded(code, f"a{''.join(PIECES)}{{") for code in OUTCOME_OF_REASON),
    make_record(artifact_status="synthetic"),
    make_record("check-failed", required=False, duration_ms=0.0123456),
]


def looks(record):
    if record.outcome in ("skip", "unsupported") or record.reason.code == "expected-failure":
        return "skip"
    return "pass" if (record.outcome, record.artifact_status) == ("pass", "real") else "fail"


@FORMATS
@given(st.lists(st.builds(worded, st.sampled_from(list(OUTCOME_OF_REASON)), TEXTS), min_size=1))
@example(EVERY_KIND)
def test_reading_an_export_gives_the_same_records(format, records):
    assert read(exported(records, format)) == records


def test_a_plain_entry_among_carried_ones_comes_last_and_so_guards_the_end():
    records = [make_record("check-failed", "a"), make_record("declined", "c")]
    first, _, second = exported(records, "junit").partition(b"</testcase>")
    found = read(first + b'</testcase><testcase name="b"/>' + second)
    assert (found[:2], found[2].origin.locator, len(found)) == (records, "testcase 2", 3)


def test_a_large_plain_suite_merged_with_an_export_is_whole(cli, tmp_path):
    cases = "".join(f'<testcase name="t{number}"/>' for number in range(1800))
    export = exported([make_record()], "junit").decode()
    merged = export.replace("<testsuite ", f"<testsuite>{cases}</testsuite><testsuite ", 1)
    (tmp_path / "merged.xml").write_text(merged.replace('tests="1"', 'tests="1801"', 1))
    result = cli("gate", "merged.xml")
    assert (result.returncode, "1,801 pass" in result.stdout) == (0, True)


@FORMATS
def test_no_cut_of_an_export_opens_the_gate(format):
    data = exported([make_record(), make_record("declined")], format)
    assert not any(gate(read(data[:end])).satisfied for end in range(len(data)))


@pytest.mark.parametrize(
    ("format", "reason", "old", "new"),
    [
        ("junit", "check-passed", b"</testcase>", b"<failure/></testcase>"),
        ("junit", "check-passed", b'name="unit"', b'name="unit" status="failed"'),
        ("junit", "check-passed", b'name="unit"', b'name="other"'),
        ("junit", "check-passed", b'"ran":true', b'"ran":false'),
        ("junit", "deadline-exceeded", b"error", b"warning"),
        ("junit", "check-failed", b"</failure>", b", or not</failure>"),
        ("tap", "check-passed", b"\nok", b"\nnot ok"),
        ("tap", "check-failed", b"not ok", b"ok"),
        ("tap", "check-failed", b"- unit", b"- unit # TODO"),
    ],
)
def test_an_edited_entry_is_contradictory(format, reason, old, new):
    assert reasons(exported([make_record(reason)], format).replace(old, new)) == ["contradictory"]


@FORMATS
def test_the_commands_round_trip(cli, tmp_path, format):
    save_records(tmp_path / "before", *EVERY_KIND)
    export = cli("export", "--to", format, "before", input=b"")
    assert (export.returncode, b"lost in" in export.stderr) == (0, True)
    (tmp_path / "after").write_bytes(cli("adapt", "-", input=export.stdout).stdout)
    assert cli("compare", "before", "after").returncode == 0


def test_junitparser_sees_nothing_greener_and_may_rewrite_the_file():
    report = JUnitXml.fromstring(exported(EVERY_KIND, "junit"))
    seen = [
        "skip" if case.is_skipped else "pass" if case.is_passed else "fail"
        for suite in report
        for case in suite
    ]
    assert seen == list(map(looks, EVERY_KIND))
    assert read(report.tostring()) == EVERY_KIND


@pytest.mark.integration
def test_tap_parser_sees_nothing_greener():
    command = [need_tool("node"), ROOT / "tests/node/node_modules/.bin/tap-parser", "--json"]
    output = subprocess.run(command, input=exported(EVERY_KIND, "tap"), capture_output=True).stdout
    points = [event[1] for event in json.loads(output) if event[0] == "assert"]
    seen = ["skip" if p["skip"] or p["todo"] else "pass" if p["ok"] else "fail" for p in points]
    assert seen == list(map(looks, EVERY_KIND))
    assert all("execmatrix" in point["diag"] for point in points)


@pytest.mark.integration
def test_prove_sees_nothing_greener(tmp_path):
    (tmp_path / "a.tap").write_bytes(exported(EVERY_KIND, "tap"))
    command = [need_tool("prove"), "--exec", "cat", "a.tap"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert (
        f"Tests: {len(EVERY_KIND)} Failed: {list(map(looks, EVERY_KIND)).count('fail')})" in output
    )
    assert "Parse errors" not in output
