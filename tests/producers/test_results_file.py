"""The file of `run -o`: what it may replace, and what it holds if the run cannot start."""

import json
from pathlib import Path

import pytest

from execmatrix.contract.records import ENCODER
from execmatrix.support.errors import ExecmatrixError
from helpers import make_record, save_records

LINE = ENCODER.encode(make_record()) + b"\n"


@pytest.mark.parametrize(
    "words",
    [
        "-o out.jsonl --policy absent.toml true",
        "-o out.jsonl --timeout= -- true",
        "-o out.jsonl --",
        "-o out.jsonl --checks absent.toml",
        "-o out.jsonl --checks c.toml --kind test",
        "-o out.jsonl --input out.jsonl true",
        "-o out.jsonl --revision unknown true",
        "-o out.jsonl --timeout",
        "--timeot 5 --output=out.jsonl -- true",
        "--kind nice -oout.jsonl true",
        "--timeout -o out.jsonl -- true",
        "--subject -o out.jsonl -- true",
        "--input -o out.jsonl -- true",
        "--policy -o out.jsonl -- true",
    ],
)
def test_a_run_that_cannot_start_leaves_no_earlier_pass(cli, saved, words):
    save_records("out.jsonl", make_record())
    assert cli("run", *words.split()).returncode == 2
    assert [record.reason.code for record in saved()] == ["incomplete"]


@pytest.mark.parametrize("words", ["-o out.jsonl --help", "--kind nice -- cc -o out.jsonl"])
def test_help_and_the_tools_own_option_leave_a_file_alone(cli, words):
    Path("out.jsonl").write_bytes(LINE)
    cli("run", *words.split())
    assert Path("out.jsonl").read_bytes() == LINE


def test_a_usage_error_destroys_no_other_file(cli):
    Path("lint.sh").write_text("exit 0")
    assert "nice" in cli("run", "-o", "lint.sh", "--kind", "nice", "true").stderr
    assert Path("lint.sh").read_text() == "exit 0"


@pytest.mark.parametrize(
    "content",
    [
        b"print(1)\n",
        b"<testsuite/>",
        b'{"schemaVersion":2}\n',
        b'{"name":"a"}\n{"name":"b"}\n',
        b'{"records":[%s]}' % LINE.strip(),
        b"An example:\n```\n%s```\n" % LINE,
        bytes(600_000) + b"\x01CD001",
    ],
    ids=range(7),
)
def test_a_file_that_holds_no_records_is_not_replaced(run, content):
    Path("mine").write_bytes(content)
    with pytest.raises(ExecmatrixError, match="mine holds no records"):
        run("touch launched", output="mine")
    assert (Path("mine").read_bytes(), Path("launched").exists()) == (content, False)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\n",
        LINE[:9],
        LINE[:-30],
        bytes(600_000),
        bytes(100) + LINE[100:] + LINE,
        b"\xef\xbb\xbf\r\n" + LINE,
        LINE.decode().encode("utf-16"),
        b"a banner\n" + LINE,
        json.dumps([json.loads(LINE)], indent=2, sort_keys=True).encode(),
    ],
    ids=range(10),
)
def test_a_file_of_records_is_replaced_even_if_it_is_damaged(run, saved, content):
    Path("out.jsonl").write_bytes(content)
    assert run(["true"], output="out.jsonl") == saved()


def test_text_after_records_is_not_destroyed(run):
    run(["true"], output="mine")
    text = Path("mine").read_text() + "my notes\n"
    Path("mine").write_text(text)
    with pytest.raises(ExecmatrixError, match="other text after its records"):
        run(["true"], output="mine")
    assert Path("mine").read_text() == text


def test_what_the_tool_wrote_under_the_same_name_is_kept(run):
    with pytest.raises(ExecmatrixError, match="holds no records"):
        run("echo precious > out.txt", output="out.txt")
    assert Path("out.txt").read_text() == "precious\n"
