"""Text reports with something else in the same file: a second report, zeros or chatter."""

import bz2
import gzip
import json
import lzma

import pytest

from execfixtures.adapter import check
from execfixtures.reports import DIALECTS
from execfixtures.reports.report import write_report
from execfixtures.seeded_random import SeededRandom
from execmatrix.consumers.gate.evaluate import gate
from execmatrix.contract.records import ENCODER
from execmatrix.formats.inputs.reader import adapt
from report_helpers import RECORDED, named, read, reasons, recorded

HOSTS = {
    "tap": "perl-all-pass",
    "go-test": "go-test-all-pass",
    "z3": "z3-unsat-expected",
    "spin": "spin-verified",
}
FAILING_TAP = "1..1\nnot ok 1 - b\n"
FAILING_XML = '<testsuite><testcase name="it"><failure/></testcase></testsuite>'
SECOND_REPORTS = {
    "XML": FAILING_XML.encode(),
    "TRX": b'<?xml version="1.0"?>\n<TestRun id="1">\n</TestRun>',
    "records": ENCODER.encode_lines(read(FAILING_XML)),
    "Jest": b'{"numFailedTests":1,"success":false}',
    "Mocha": json.dumps({"stats": {"passes": 0, "failures": 1}}, indent=2).encode(),
    "ShellCheck": b'[{"file":"a.sh","line":1,"level":"error","code":2086,"message":"quote"}]',
    "libtest": b'{ "type": "test", "name": "a", "event": "failed" }\n',
    "go text": b"--- FAIL: TestB (0.00s)\nFAIL\n",
    "go package": b"FAIL\tq\t0.1s\n",
    "cargo": b"test result: FAILED. 1 passed; 1 failed; 0 ignored\n",
    "pytest": b"==== 1 failed, 2 passed in 0.12s ====\n",
    "pytest -q": b"1 failed in 0.12s\n",
    "unittest": b"FAILED (failures=1)\n",
    "Jest text": b"Tests:       1 failed, 1 total\n",
    "Mocha text": b"  1 failing\n",
    "RSpec": b"2 examples, 1 failure\n",
    "Maven": b"[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0\n",
    "UTF-16": FAILING_TAP.encode("utf-16"),
    "UTF-16 BE": FAILING_TAP.encode("utf-16-be"),
    "gzip": gzip.compress(FAILING_TAP.encode()),
    "bzip2": bz2.compress(FAILING_TAP.encode()),
    "xz": lzma.compress(FAILING_TAP.encode()),
}
CHATTER = """> demo@1.0.0 test
[INFO] FAIL: could not connect, trying again
warning: no <testsuite> in old.xml
{"level":"error","status":"failed","results":3,"tests":4,"body":"<b><testsuite/></b>"}
{"file":"a.go","line":3,"level":"warn","code":7,"message":"slow"}
{"uuid":"7","name":"Ada","status":"active"}
<?xml version="1.0"?><order id="7"/>
<html><body>502 Bad Gateway</body></html>
All files |   91.3 |
"""


def host(format):
    return recorded(HOSTS[format])[0]


def opens(data, format):
    return gate(read(data, format=format, expect_answer="unsat")).satisfied


def assert_blocks_on_either_side(second, format, name=None):
    assert opens(host(format), format)
    assert not opens(host(format) + second, format), name
    assert not opens(second + host(format), format), name


@pytest.mark.parametrize("format", HOSTS)
@pytest.mark.parametrize("second", SECOND_REPORTS)
def test_a_second_report_blocks(format, second):
    assert_blocks_on_either_side(SECOND_REPORTS[second], format)


@pytest.mark.parametrize("format", HOSTS)
def test_a_report_of_any_format_that_we_read_is_noticed(format):
    akin = {format, "cvc5"} if format == "z3" else {format}
    for dialect in (dialect for dialect in DIALECTS if dialect.format not in akin):
        rng = SeededRandom(1, dialect.id)
        report = write_report(dialect, [check(rng, dialect.variants[0])], rng)
        assert_blocks_on_either_side(report.text.encode(), format, (dialect.format, dialect.id))


def test_every_recorded_report_is_noticed_beside_tap():
    for name, case in RECORDED.items():
        if case["format"] != "tap" and (data := recorded(name)[0]).strip():
            assert_blocks_on_either_side(data, "tap", name)


def test_the_checks_are_kept_and_the_message_names_the_place():
    records = read(f"1..1\nok 1 - a\n{FAILING_XML}\n")
    assert [record.outcome for record in records] == ["pass", "unresolved"]
    assert "line 3: holds a second report, in XML" in records[1].reason.message
    kept = reasons("unsat\n\0\0", format="z3", expect_answer="unsat")
    assert kept == ["check-passed", "unreadable-source"]


@pytest.mark.parametrize("format", HOSTS)
def test_a_zeroed_block_anywhere_blocks(format):
    data = host(format)
    for start in range(0, len(data), 1 if len(data) < 100 else 13):
        assert not opens(data[:start] + bytes(4) + data[start + 4 :], format), start
    assert not opens(data + bytes(4096), format)


@pytest.mark.parametrize("format", HOSTS)
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_is_read_and_hides_nothing(format, encoding):
    wide = f"\ufeff{host(format).decode()}检查上面的结果.\n".replace("\n", "\r\n").encode(encoding)
    options = {"format": format, "expect_answer": "unsat"}
    assert named(wide, **options) == named(host(format), **options)
    assert named(wide[2:], **options) == named(host(format), **options)
    narrow = [data for name, data in SECOND_REPORTS.items() if not name.startswith("UTF")]
    for second in (*narrow, FAILING_TAP.encode(), bytes(512), FAILING_XML.encode("utf-16")):
        assert not opens(wide + second, format), second


@pytest.mark.parametrize("format", ["tap", "go-test"])
def test_utf16_files_are_recognised_and_checked_as_they_are(format, tmp_path):
    path, wide = tmp_path / "report", host(format).decode().encode("utf-16")
    path.write_bytes(wide)
    assert gate(list(adapt(path))).satisfied
    path.write_bytes(wide + FAILING_XML.encode())
    assert not gate(list(adapt(path))).satisfied


def test_a_byte_order_mark_of_a_joined_file_hides_no_line():
    assert not opens("1..1\nok 1\n\ufeffnot ok 2\n".encode(), "tap")
    assert opens(host("go-test") + "\ufeff".encode() + host("go-test"), "go-test")


@pytest.mark.parametrize("format", ["tap", "go-test"])
def test_chatter_is_harmless(format):
    lines = host(format).decode().splitlines(keepends=True)
    chatter = CHATTER + ('{\n  "port": 80,\n  "tests": [\n  ]\n}\n' if format == "tap" else "")
    assert opens(chatter + chatter.join(lines) + chatter, format)


@pytest.mark.parametrize(
    "between",
    [
        f"# {FAILING_XML}\n",
        f"  ---\n  got: |\n    {FAILING_XML}\n    FAILED (failures=1)\n  ...\n",
        "# printed a\0b\n",
        '{"source":"a.css","warnings":0}\n',
        "  1 failing\nsat\n",
    ],
)
def test_what_a_test_prints_is_no_second_report(between):
    assert opens(f"1..2\nok 1\n{between}ok 2\n", "tap")


@pytest.mark.parametrize("length", [980, 1980])
def test_no_reader_cuts_a_message_inside_a_credential(length):
    message = "x" * length + " https://ci:hunter2hunter2hunter2@example.com/"
    events = [("output", message), ("fail", "")]
    go = "".join(json.dumps({"Action": a, "Test": "T", "Output": o}) + "\n" for a, o in events)
    for report in (f"1..1\nnot ok 1\n# {message}\n", '{"Action":"run","Test":"T"}\n' + go):
        assert "https://***" in read(report)[0].reason.message
