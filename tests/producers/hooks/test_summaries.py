"""`run` above runners that no hook gets into."""

import shlex
import sys
from pathlib import Path

import pytest

from execmatrix import gate
from execmatrix.producers.hooks.summaries import Summaries

PYTHON = f"PYTHONPATH=src PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {shlex.quote(sys.executable)}"
TESTS = """import unittest
class T(unittest.TestCase):
 def test_good(self): pass
 def test_bad(self): self.fail()
"""
NONE = "sh no-checks"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("{} -m pytest --color=yes", ["pytest run check-failed", NONE]),
        ("{} -m pytest -q -k nothing", [NONE]),
        ("{} -S -m pytest", ["pytest run executable-missing", NONE]),
        ("{} -m unittest", ["unittest run check-failed", NONE]),
        ("{} -m unittest absent", ["unittest run ambiguous-value", NONE]),
        ("PATH=/absent jest", ["jest run executable-missing", NONE]),
        ("{0} -m unittest -k nothing; {0} -m unittest -k good", ["sh check-passed"]),
        (
            f"{{}} -m unittest; {shlex.quote(sys.executable)} -m unittest -k good",
            ["test_it.T::test_good check-passed", "sh check-passed"],
        ),
    ],
)
def test_a_bad_run_blocks_by_its_summary(run, script, expected):
    Path("test_it.py").write_text(TESTS)
    records = run(f"({script.format(PYTHON)}) | cat")
    assert [f"{one.subject.id} {one.reason.code}" for one in records] == expected
    assert bool(gate(records)) == (NONE not in expected)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("== 3 passed, 1 warning, 2 errors in 61.20s (0:01:01) ==\r", "pytest summary-error"),
        ("1 failed, 2 subtests passed in 0.1s", "pytest summary-failed"),
        ("1 passed, 1 xfailed in 0.1s", ""),
        ("FAILED (failures=1, errors=1)", "unittest summary-failed"),
        ("OK (expected failures=1)", ""),
        ("Tests:       1 failed, 1 passed, 2 total", "jest summary-failed"),
        ("      Tests  1 failed | 1 passed (2)", "vitest summary-failed"),
        ("  1 failing", "mocha summary-error"),
        ("make: pytest: No such file or directory", "pytest missing"),
        ("sh: 1: eslint: not found", ""),
        ("yesterday: 1 failed in 0.1s", ""),
    ],
)
def test_only_a_whole_line_of_a_runner_counts(line, expected):
    summaries = Summaries()
    summaries.listen(f"\n{line}\n".encode())
    assert "".join(f"{start.runner} {e.word}" for start, e, _ in summaries.runs()) == expected


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_each_skip_in_a_summary_has_a_record(run, runner):
    Path("test_it.py").write_text(
        "import unittest\n"
        "class T(unittest.TestCase):\n"
        "    def test_good(self): pass\n"
        "    def test_one(self): self.skipTest('no')\n"
        "    def test_two(self): self.skipTest('no')\n"
    )
    records = run(f"{PYTHON} -m {runner}")
    expected = [f"{runner} run declined", f"{runner} run declined", "sh check-passed"]
    assert [f"{one.subject.id} {one.reason.code}" for one in records] == expected
    assert len(run(f"{PYTHON} -m {runner}; {PYTHON} -m {runner}")) == 5
