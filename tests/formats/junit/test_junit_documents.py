"""What stands before, between and beside JUnit documents, and where their tests are."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import execmatrix
from execmatrix.contract.records import ENCODER
from execmatrix.formats.junit.pytest_names import subject_id
from report_helpers import named, read, reasons, valid

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
GOOD = '<testsuite name="s" tests="1"><testcase classname="c" name="é"/></testsuite>'
BAD = '<testsuites><testsuite><testcase name="bad"><failure/></testcase></testsuite></testsuites>'
SKIP = '<testsuite><testcase name="later"><skipped/></testcase></testsuite>'
CTRF = json.dumps({"results": {"tests": [{"name": "t", "status": "failed"}]}})
PASSED, FAILED, UNREADABLE = "check-passed", "check-failed", "unreadable-source"
OTHER_REPORTS = [
    "1..1\nnot ok 1 - b\n",
    CTRF,
    f"> demo test\n> {CTRF}\n",
    '{"Action":"fail","Package":"p"}\n',
    "--- FAIL: TestB (0.00s)\nFAIL\n",
    'log\n<TestRun id="1"><Results/></TestRun>',
    'ame="t"><failure/></testcase></testsuite>\n',
    "> demo\0\0\0\0\n",
    "\0" * 4096,
]


def summary(result="null", message="", **counts):
    body = "".join(f"<{key}>{count}</{key}>" for key, count in ({"completed": 1} | counts).items())
    body += f"<failureMessage>{message}</failureMessage>"
    return f'<failsafe-summary result="{result}" timeout="false">{body}</failsafe-summary>'


def engine(id, name):
    output = (
        f"<system-out><![CDATA[\nunique-id: [engine:{id}]\ndisplay-name: {name}\n]]></system-out>"
    )
    return f'<testsuite name="{name}" tests="0" errors="0"><properties/>{output}</testsuite>'


VINTAGE = engine("junit-vintage", "JUnit Vintage")
CRASHED = '<testsuite name="shop.CartTest" tests="0"/>'


@pytest.mark.parametrize("head", ["", DECLARATION, "\ufeff" + DECLARATION])
@pytest.mark.parametrize(
    "between", ["", "\r\n", "<!-- x -->\n", "\n\x1b[32m Running\x1b[0m tests/a.rs (deps/a)\n"]
)
def test_every_document_of_a_stream_is_read(head, between):
    stream = between.join(head + document for document in (GOOD, BAD, GOOD))
    assert named(stream) == [("c::é", PASSED), ("bad", FAILED), ("c::é", PASSED)]


def test_documents_longer_than_a_block_and_in_other_encodings():
    cases = '<testcase name="t"><system-out>\x1b[0m\x01</system-out></testcase>' * 3000
    long = f"<testsuite>{cases}</testsuite>".encode()
    latin = ('<?xml version="1.0" encoding="latin-1"?>' + GOOD).encode("latin-1")
    found = named(long + latin + long + BAD.encode())
    assert (len(found), found[3000], found[-1]) == (6002, ("c::é", PASSED), ("bad", FAILED))


def test_damage_in_a_later_document_is_named_by_its_line():
    stream = f"banner\n{GOOD}\n\n{GOOD}\nbanner\n{DECLARATION}\n<testsuite></oops>"
    assert "line 7:" in read(stream)[-1].reason.message


@pytest.mark.parametrize("other", OTHER_REPORTS, ids=lambda text: ascii(text[:12]))
@pytest.mark.parametrize("form", ["{0}{1}", "{1}{0}", "{1}{0}{1}"])
@pytest.mark.parametrize(
    ("format", "report"),
    [("junit", DECLARATION + GOOD), ("ctrf", CTRF.replace("failed", "passed"))],
    ids=["junit", "ctrf"],
)
def test_no_other_report_or_zeroed_block_is_dropped(format, report, form, other):
    for given in (format, None):
        assert set(reasons(form.format(other, report), format=given)) - {PASSED}


@pytest.mark.parametrize("tail", [DECLARATION, "<?xm", "<testsuite>", "<coverage/>", "ite>\n"])
def test_what_is_no_whole_report_after_a_document_blocks(tail):
    first, last = reasons(GOOD + tail)
    assert (first, last in ("incomplete", UNREADABLE)) == (PASSED, True)


@pytest.mark.parametrize(
    "banner",
    [
        "> demo@1.0.0 test\n> jest --ci > out.xml\n",
        "[INFO] Running 3 tests for Ann <ann@example.com>\n",
        '{"level":"info","msg":"listening"}\n',
        "WARNING: <unknown>:1: GET http://localhost/ -> ok\n",
    ],
)
def test_a_banner_is_harmless(banner):
    assert reasons(banner + DECLARATION + GOOD) == [PASSED]


BESIDE = [
    ([GOOD, VINTAGE], [PASSED]),
    ([engine("archunit", "ArchUnit"), GOOD, VINTAGE], [PASSED]),
    ([VINTAGE], ["no-checks"]),
    ([GOOD, CRASHED], [PASSED, "no-checks"]),
    ([GOOD, VINTAGE.replace('errors="0"', 'errors="1"')], [PASSED, "contradictory"]),
    ([GOOD, summary()], [PASSED]),
    ([summary("255", failures=1, skipped=1), BAD, SKIP], [FAILED, "declined"]),
    ([summary()], ["incomplete"]),
    ([GOOD, summary(skipped=1)], [PASSED, "incomplete"]),
    ([BAD, summary("255", failures=1, errors=1)], [FAILED, "incomplete"]),
    ([BAD, summary("255", "the fork died", failures=1)], [FAILED, "process-error"]),
    ([GOOD, summary("255")], [PASSED, "process-error"]),
    ([GOOD, summary(errors="many")], [PASSED, UNREADABLE]),
]


@pytest.mark.parametrize(("documents", "expected"), BESIDE)
def test_a_document_without_tests_is_judged_by_the_others(documents, expected):
    assert reasons("\n".join(documents), format="junit") == expected


@pytest.mark.parametrize(
    ("suite", "attributes", "expected"),
    [
        ("", 'file="a.cc" line="5"', {"file": "a.cc", "line": 5}),
        ("", 'file="a.rb" lineno="5"', {"file": "a.rb", "line": 5}),
        ("", 'file="a.cc" line="0"', {"file": "a.cc"}),
        ("", 'file="a.cc" line="5.5"', {"file": "a.cc"}),
        ("", 'file="" line="5"', {}),
        ('file="a.js"', "", {"file": "a.js"}),
        ('name="mypy" skips="0"', 'file="mypy" line="1"', {}),
        ('name="mypy" skips="0"', 'file="a.py" line="1"', {"file": "a.py"}),
    ],
)
def test_file_and_line_are_kept(suite, attributes, expected):
    cases = f'<testcase name="t" {attributes}/>'
    cases += f'<testcase name="u" {attributes}><flakyFailure/></testcase>'
    assert [r.configuration for r in valid(read(f"<testsuite {suite}>{cases}</testsuite>"))] == [
        expected,
        expected | {"attempt": 1},
        expected | {"attempt": 2},
    ]


def test_real_pytest_gives_the_plugins_ids_and_the_line_of_each_def(tmp_path):
    (tmp_path / "test_login.py").write_text("def test_login(): pass\n")
    (tmp_path / "[id]").mkdir()
    (tmp_path / "[id]/test_a.py").write_text("\nclass TestB:\n    def test_c(self): pass\n")
    options = ["--junitxml=r.xml", "-o", "junit_family=xunit1"]
    subprocess.run([sys.executable, "-m", "pytest", *options], cwd=tmp_path, capture_output=True)
    assert {r.subject.id: r.configuration for r in execmatrix.adapt(tmp_path / "r.xml")} == {
        "test_login::test_login": {"file": "test_login.py", "line": 1},
        subject_id("[id]/test_a.py::TestB::test_c"): {"file": "[id]/test_a.py", "line": 3},
    }


def test_older_pytest_splits_an_id_at_a_bracket_in_its_path():
    case = '<testcase classname="" name="app.[id]/test_a.py::test_c[1]"/>'
    assert named(f'<testsuite name="pytest">{case}</testsuite>') == [
        (subject_id("app/[id]/test_a.py::test_c[1]"), PASSED)
    ]


def test_a_property_named_fail_is_only_playwrights():
    properties = '<properties><property name="fail" value=""/></properties>'
    cases = [f'<testcase name="t" classname="{c}">{properties}</testcase>' for c in ("a.ts", "A")]
    assert reasons(f"<testsuite>{''.join(cases)}</testsuite>") == ["expected-failure", PASSED]


def test_a_secret_across_the_cut_of_a_long_message_is_masked():
    message = "x" * 1970 + " https://user:" + "s3cret" * 9 + "@example.com/"
    (record,) = read(BAD.replace("<failure/>", f'<failure message="{message}"/>'))
    assert "s3cret" not in record.reason.message


def test_an_export_has_the_failure_as_content_and_opens_without_it(tmp_path):
    records = read(BAD.replace("<failure/>", '<failure message="1 &lt; 2&#10;]]&gt;"/>'))
    with (path := tmp_path / "export.xml").open("wb") as stream:
        execmatrix.export(records, "junit", stream)
    tree = ElementTree.parse(path)
    failure = tree.find(".//failure")
    assert failure.text == failure.get("message") == "fail / check-failed: 1 < 2\n]]>"
    assert read(path.read_bytes()) == records
    failure.text = None  # As release 0.1.0 wrote it.
    assert read(ElementTree.tostring(tree.getroot())) == records


def in_folder(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    records = valid(list(execmatrix.adapt(folder)))
    with (stored := folder / "stored.jsonl").open("wb") as stream:
        stream.write(ENCODER.encode_lines(records))
    assert list(execmatrix.adapt(stored)) == records
    return sorted(record.reason.code for record in records)


@pytest.mark.parametrize(("documents", "expected"), BESIDE)
def test_a_file_without_tests_is_judged_by_those_beside_it(tmp_path, documents, expected):
    files = {f"TEST-{number}.xml": text for number, text in enumerate(documents)}
    assert in_folder(tmp_path, files) == sorted(expected)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a/1.xml": VINTAGE, "a/2.xml": engine("junit-jupiter", "J")}, ["no-checks"] * 2),
        ({"a/1.xml": GOOD, "b/1.xml": VINTAGE}, [PASSED, "no-checks"]),
        ({"a/1.xml": GOOD, "b/1.xml": summary()}, [PASSED, "incomplete"]),
        ({"a/1.xml": GOOD, "b/1.xml": summary("254", completed=0)}, [PASSED]),
        ({"a/1.xml": GOOD, "a/2.xml": summary("254", completed=0)}, [PASSED, "no-checks"]),
    ],
)
def test_another_folders_tests_excuse_only_a_module_without_any(tmp_path, files, expected):
    assert in_folder(tmp_path, files) == expected
