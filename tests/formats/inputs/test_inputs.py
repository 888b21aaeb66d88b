import pytest

from execmatrix.formats.inputs.reader import Inputs
from helpers import json_lines, make_record, outcome_of, save_records
from report_helpers import recorded

PASSING = recorded("pytest-all-pass")[0]
UNRELATED = {
    "coverage.xml": '<?xml version="1.0"?><!-- by a tool --><coverage/>',
    "package.json": '{"name": "demo"}',
    "events.jsonl": '{"level": 1}\n{"level": 2}\n',
    "build.log": "[INFO] building\nok  \tdemo 0.1s\n",
    "empty.log": "",
    "index.html": "<html>",
    "README.md": "1..1\nok 1\n",
    ".0123.tmp": '{"resultId": ',
}


def test_a_folder_passes_over_what_is_unrelated_and_says_so(tmp_path):
    (tmp_path / "job").mkdir()
    (tmp_path / "job/report").write_bytes(PASSING)
    (tmp_path / "job/loop").symlink_to(tmp_path)
    for name, content in UNRELATED.items():
        (tmp_path / name).write_text(content)
    inputs = Inputs([tmp_path])
    assert [record.outcome for record in inputs] == ["pass"] * 4
    assert not inputs.problems
    assert "passed over 8 unrelated or ignored files" in inputs.remarks()[0]


@pytest.mark.parametrize(
    ("name", "content", "unreadable"),
    [
        ("a.xml", "", False),
        ("a.json", "[]", False),
        ("a.xml", "<testsui", True),
        ("a.xml", "\0\0\0", True),
        ("a.xml", '<results><testcase name="a"><failure/></testcase></results>', True),
        ("a.sarif", '{"error": "rate limit"}', True),
        ("a.trx", "<TestLog></TestLog>", True),
        ("a.json", '{"resul', True),
        ("a.jsonl", '{"resultId": "a", "schemaVersion": "execution-result/v2"}', True),
        ("a.txt", "<testsuites><testcase", True),
    ],
)
def test_a_folder_never_passes_over_a_damaged_report(tmp_path, name, content, unreadable):
    (tmp_path / "good.xml").write_bytes(PASSING)
    (tmp_path / name).write_text(content)
    inputs = Inputs([tmp_path])
    assert [record.outcome for record in inputs].count("unresolved") == 1
    assert ([p.name for p in inputs.problems], inputs.unreadable) == (
        [str(tmp_path / name)],
        unreadable,
    )


def test_an_empty_folder_is_a_problem(tmp_path):
    inputs = Inputs([tmp_path])
    assert [record.outcome for record in inputs] == ["unresolved"]
    assert (len(inputs.problems), inputs.unreadable) == (1, False)


@pytest.mark.parametrize("content", [PASSING, PASSING[:-30], b"", b"1..2\nok 1\n"])
def test_the_same_bytes_count_once_whatever_their_name(tmp_path, content):
    for name in ("a", "b"):
        (tmp_path / name).write_bytes(content)
    alone = list(Inputs([tmp_path / "b"]))
    saved = save_records(tmp_path / "c", *alone)
    assert list(Inputs([tmp_path / "a", tmp_path / "b", saved])) == alone


def test_one_id_on_two_records_is_a_problem(tmp_path):
    paths = [
        save_records(tmp_path / reason, make_record(reason, result_id="same"))
        for reason in ("check-passed", "check-failed")
    ]
    inputs = Inputs(paths)
    assert "unresolved" in [record.outcome for record in inputs]
    assert inputs.unreadable


def test_adapt_keeps_what_it_could_read_and_exits_2(cli):
    result = cli("adapt", "-", input=PASSING[:-5].decode())
    assert list(map(outcome_of, json_lines(result.stdout))) == ["pass"] * 4 + ["unresolved"]
    assert (result.returncode, "<stdin>:1: is cut off" in result.stderr) == (2, True)


def test_adapt_adds_what_the_user_knows(cli):
    result = cli("adapt", "--exit-code", 1, "--revision", "abc", "-", input=PASSING.decode())
    last = json_lines(result.stdout)[-1]
    assert (result.returncode, last["reason"]["code"]) == (0, "contradictory")
    assert (last["exitCode"], last["subject"]["revision"]) == (1, "abc")


def test_a_missing_file_keeps_a_pipe_into_the_gate_blocked(cli):
    result = cli("adapt", "absent.xml", "-", input=PASSING.decode())
    assert (result.returncode, "absent.xml: cannot be read" in result.stderr) == (2, True)
    assert list(map(outcome_of, json_lines(result.stdout))) == ["unresolved"] + ["pass"] * 4
    verdict = cli("gate", "-", input=result.stdout)
    assert (verdict.returncode, "absent.xml" in verdict.stdout) == (1, True)


@pytest.mark.parametrize(
    "report", ["1..1\nnot ok 1\n", '{"Action":"fail","Package":"p","Test":"T"}\n']
)
def test_a_line_of_json_before_a_report_does_not_hide_it(tmp_path, report):
    (tmp_path / "output.log").write_text('{"level": 30}\n' + report)
    inputs = Inputs([tmp_path])
    assert (next(iter(inputs)).outcome, inputs.problems) == ("fail", [])
