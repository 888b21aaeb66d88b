"""Test runners on Windows give the subjects and files that they give on every other system."""

import os
from pathlib import Path

import pytest

from helpers import ROOT, json_lines, outcome_of

# These releases have no native code, so the host's copy serves.
NODE_MODULES = ROOT / ".nox/tools/old/node_modules"
PYTEST = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
PYTHON_TESTS = """\
import unittest
class TestStock(unittest.TestCase):
    def test_größe(self): pass
    def test_wrong(self): assert 1 == 2
"""
PYTEST_RECORDS = [
    ("tests.unit.test_a.TestStock::test_größe", "pass", "tests/unit/test_a.py"),
    ("tests.unit.test_a.TestStock::test_wrong", "fail", "tests/unit/test_a.py"),
]


def shown(records):
    return [(r["subject"]["id"], outcome_of(r), r["configuration"].get("file")) for r in records]


@pytest.fixture
def python_project(write, monkeypatch):
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    monkeypatch.delenv("PYTEST_CURRENT_TEST", raising=False)
    write("tests/unit/test_a.py", PYTHON_TESTS)


def test_pytest_behind_a_launcher_that_hides_its_exit_code(run, write, python_project):
    write("test.cmd", "@python -m pytest -q tests\\unit\n@exit /b 0")
    done, records = run("--", ".\\test.cmd", env=PYTEST)
    assert shown(records) == [*PYTEST_RECORDS, ("test", "pass", None)]
    assert done.returncode == 1


def test_the_plugin_replaces_its_file(python_project, run, write, tmp_path):
    write("out/p.jsonl", "")
    plugin = ["-p", "execmatrix.producers.pytest.plugin", "--execmatrix=out\\p.jsonl"]
    report = ["--junitxml=j.xml", "-o", "junit_family=xunit1"]
    _, records = run("--", "python.exe", "-m", "pytest", *plugin, *report, env=PYTEST)
    assert shown(records) == PYTEST_RECORDS
    assert shown(json_lines((tmp_path / "out/p.jsonl").read_text("utf-8"))) == PYTEST_RECORDS
    copy = "import sys; sys.stdout.buffer.write(open('j.xml', 'rb').read())"
    assert "tests\\unit" in (tmp_path / "j.xml").read_text("utf-8")
    _, records = run("--format", "junit", "--", "python", "-S", "-c", copy)
    assert shown(records) == PYTEST_RECORDS


def test_unittest(run, python_project):
    _, records = run("--", "python", "-m", "unittest", "tests\\unit\\test_a.py")
    assert [row[:2] for row in shown(records)] == [
        *(row[:2] for row in PYTEST_RECORDS),
        ("python", "fail"),
    ]


@pytest.mark.parametrize(
    ("script", "imports", "prefix"),
    [
        (NODE_MODULES / "jest/bin/jest.js", "", "test/unit/a.test.js::"),
        (NODE_MODULES / "mocha/bin/mocha", "", "test/unit/a.test.js::"),
        ("--test", "const { it } = require('node:test');", ""),
    ],
    ids=["jest", "mocha", "node"],
)
def test_node_runners_behind_a_launcher(run, write, script, imports, prefix):
    write("package.json", "{}")
    write("test/unit/a.test.js", f"{imports} it('größe', () => {{}}); it('bad', () => {{ x(); }});")
    write("node_modules/.bin/runner.cmd", f'@node "{script}" %*')
    _, records = run("--", "node_modules/.bin/runner", "test/unit/a.test.js")
    assert shown(records) == [
        (f"{prefix}größe", "pass", "test/unit/a.test.js"),
        (f"{prefix}bad", "fail", "test/unit/a.test.js"),
        ("runner", "fail", None),
    ]


def test_a_file_that_node_cannot_load_is_named_with_slashes(run, write):
    write("test/unit/a.test.js", "throw new Error('broken');")
    _, records = run("--", "node", "--test")
    assert shown(records)[0] == ("test/unit/a.test.js", "tool-error", "test/unit/a.test.js")


def test_a_runner_that_needs_a_shim_is_seen_by_its_output_or_said_to_be_unseen(
    run, write, tmp_path
):
    lines = [
        r"     Running unittests src\lib.rs (target\debug\deps\shop-0123456789abcdef.exe)",
        "running 1 test",
        "test adds ... ignored",
        "test result: ok. 0 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out",
    ]
    write("cargo.txt", "\n".join([*lines, ""]))
    write("bin/cargo.cmd", "@type cargo.txt")
    write("bin/dotnet.cmd", "@echo 8.0.1")
    write("c.toml", "[[check]]\ncommand = 'dotnet test'\n[[check]]\ncommand = 'cargo test'\n")
    path = os.pathsep.join([str(tmp_path / "bin"), os.environ["PATH"]])
    done, records = run("--checks", "c.toml", env={"PATH": path})
    assert [row[:2] for row in shown(records)[:2]] == [("dotnet", "pass"), ("shop::adds", "skip")]
    assert records[0]["assumptions"] == ["exit-zero-means-pass"]
    assert b"only an exit code was seen" in done.stderr


def test_an_earlier_report_can_be_replaced_and_is_stale_if_not(run, write, tmp_path):
    report = '<testsuite><testcase name="{}"/></testsuite>'
    replace = f"import os; open('t', 'w').write('{report.format('new')}'); os.replace('t', 'a.xml')"
    write("replace.py", replace)
    write("a.xml", report.format("old"))
    written = write("b.xml", report.format("old")).stat().st_mtime_ns
    write(
        "checks.toml",
        "[[check]]\nid = 'a'\ncommand = 'python -S replace.py'\nreport = 'a.xml'\n"
        "[[check]]\nid = 'b'\ncommand = 'python -S -c pass'\nreport = 'b.xml'\n",
    )
    _, records = run("--checks", "checks.toml")
    assert shown(records) == [("new", "pass", None), ("b", "tool-error", None)]
    assert Path(tmp_path, "b.xml").stat().st_mtime_ns == written
