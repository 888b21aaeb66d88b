"""`run` above unittest, Django, Robot Framework, tox and nox."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from execmatrix import gate, load_policy, write_baseline
from execmatrix.consumers.gate.text import describe
from helpers import EXECMATRIX

UNITTEST = [sys.executable, "-m", "unittest"]
LINE = shlex.join(UNITTEST)
PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {shlex.quote(sys.executable)} -m pytest"
TOOLS = Path(__file__).parents[3] / ".nox/tools"
HEAD = """import os, subprocess, sys, unittest
class T(unittest.TestCase):
 def test_a(self): pass
 def test_z(self): pass
"""
FAILING = " def test_m(self): self.assertEqual(1, 2)\n"
A, Z, FAILS = "test_a check-passed", "test_z check-passed", "test_m assertion-failed"
PASSED, FAILED, BROKEN = "unit check-passed", "unit check-failed", "unit ambiguous-value"
UNREACHED = ["test_a not-reached", "test_z not-reached"]


def write(body):
    Path("test_it.py").write_text(HEAD + body)


def told(records):
    return [f"{r.subject.id.rpartition('::')[2]} {r.reason.code}" for r in records]


def subtests(statement):
    return f" def test_m(s):\n  for n in 0, 1:\n   with s.subTest(n): n or {statement}"


@pytest.mark.parametrize(
    ("body", "arguments", "expected"),
    [
        (FAILING, "-f", [A, FAILS, "test_z not-reached", FAILED]),
        (subtests("s.fail()"), "", [A, FAILS, Z, FAILED]),
        (subtests("s.skipTest('')"), "", [A, "test_m declined", Z, PASSED]),
        (" @unittest.expectedFailure\n" + FAILING, "", [A, "test_m expected-failure", Z, PASSED]),
        (" @unittest.expectedFailure\n def test_m(s): 0", "-k _m", ["test_m check-failed", FAILED]),
        (" async def test_m(s): assert 0", "", [A, "test_m declined", Z, PASSED]),
        (" def test_m(s): yield", "", [A, "test_m declined", Z, PASSED]),
        (
            "class U(unittest.IsolatedAsyncioTestCase):\n async def test_m(s): pass",
            "-k _m",
            ["test_m check-passed", PASSED],
        ),
        (" def setUp(s): assert 0", "-k _a", ["test_a setup-error", BROKEN]),
        ("def setUpModule(): 1 / 0", "", ["setUpModule setup-error", *UNREACHED, BROKEN]),
        (
            " @classmethod\n def setUpClass(c): raise unittest.SkipTest",
            "",
            ["test_a declined", "test_z declined", "unit no-checks"],
        ),
        ("import absent", "", ["test_it setup-error", BROKEN]),
        ("sys.exit(0)", "test_it", ["unittest run incomplete", "unit no-checks"]),
        ("", "-k nothing", ["unit no-checks"]),
        ("", "--help", ["unit no-checks"]),
        (
            f" def test_m(s): subprocess.run({[*UNITTEST, '-k', '_a']})",
            "-k _m",
            ["test_m check-passed", PASSED],
        ),
    ],
)
def test_unittest(run, body, arguments, expected):
    write(body)
    assert told(run([*UNITTEST, *arguments.split()], subject="unit")) == expected


def test_tolerating_the_test_is_enough_only_where_the_command_is_the_runner(run):
    write(FAILING)
    name = Path(sys.executable).name
    policy = load_policy(None, ["fail:*test_m"])
    *tests, own = records = run(UNITTEST)
    assert (own.subject.id, own.subject.kind, own.outcome) == (name, "other", "fail")
    assert tests[0].subject.id == "test_it.T::test_a"
    assert not gate(records)
    assert gate(records, policy=policy)
    Path("stored.toml").write_text(f'baseline.expect-lines = "{name}"')
    assert gate(records, policy=load_policy("stored.toml", ["fail:*test_m"]))
    assert not gate(run(f"{LINE} && echo more"), policy=policy)


@pytest.mark.parametrize(
    ("script", "options", "is_said"),
    [("true", {}, True), ("true", {"pass_exit": [0]}, False), (LINE, {}, False)],
)
def test_the_verdict_says_when_only_an_exit_code_was_seen(run, script, options, is_said):
    write("")
    text = describe(gate(run(script, **options)))
    assert ("only an exit code was seen" in text.splitlines()[0]) == is_said
    assert ("--report" in text) == is_said


@pytest.mark.parametrize("script", ["{} | tee log", "{} || true", "{0} -k _m; {0} -k _a"])
def test_a_swallowed_failure_blocks(run, script):
    write(FAILING)
    assert not gate(run(script.format(LINE)))


def test_an_empty_run_beside_another_runner_does_not_block(run):
    write("")
    assert told(run(f"{LINE} -k nothing; {PYTEST}", subject="unit")) == [A, Z, PASSED]


@pytest.mark.parametrize(
    ("script", "is_flaky"),
    [
        ("{0} || {0} --lf", True),
        ("{0}; {0}", False),
        ("{0} --maxfail=1 || {0} --lf", False),
    ],
)
def test_only_a_run_of_the_last_failures_is_a_retry(run, script, is_flaky):
    write(" def test_m(s): assert os.path.exists('flag') or os.mkdir('flag')")
    Path("flaky.toml").write_text("flaky = true")
    records = run(script.format(PYTEST))
    assert not gate(records)
    assert bool(gate(records, policy=load_policy("flaky.toml"))) == is_flaky


@pytest.mark.parametrize("command", [PYTEST, [sys.executable, "-m", "pytest"]])
def test_a_clean_attempt_makes_up_for_a_run_that_ended_early(run, command):
    write(
        " def test_m(s): os.path.exists('f') or os.mkdir('f') or __import__('pytest').exit('', 1)"
    )
    Path("flaky.toml").write_text("flaky = true")
    records = run(command, attempts=2)
    assert not gate(records)
    assert gate(records, policy=load_policy("flaky.toml"))


@pytest.mark.parametrize(
    ("after", "options", "is_satisfied"),
    [("; exit 3", {}, False), (" && lint", {}, False), ("", {"fail_exit": [1]}, True)],
)
def test_a_report_does_not_excuse_the_wrapper_around_its_runner(run, after, options, is_satisfied):
    script, policy = f"{PYTEST} --junitxml=r.xml{after}", load_policy(None, ["fail:*test_m"])
    write(FAILING)
    red = run(script, report="r.xml", **options)
    assert gate(red, policy=policy).satisfied == is_satisfied
    write(" def test_m(s): pass")
    assert gate(run(f"{PYTEST} --junitxml=r.xml", report="r.xml"), against=red)


def test_a_report_excuses_the_runner_itself(run):
    write(FAILING)
    records = run([sys.executable, "-m", "pytest", "--junitxml=r.xml"], report="r.xml")
    assert gate(records, policy=load_policy(None, ["fail:*test_m"]))


@pytest.mark.parametrize("command", [LINE, PYTEST, [sys.executable, "-m", "pytest"]])
@pytest.mark.parametrize("fault", ["import absent", "def setUpModule(): 1 / 0"])
def test_the_repair_of_a_broken_base_passes(run, command, fault):
    Path("test_other.py").write_text(HEAD)
    write(fault)
    passing = run([*UNITTEST, "test_other"], job="other")
    base = [*passing, *run(command, job="own")]
    write("")
    assert not gate(base)
    assert gate([*passing, *run(command, job="own")], against=base)


@pytest.mark.parametrize("command", [LINE, PYTEST])
def test_a_skipped_subtest_does_not_excuse_its_test(run, command):
    skipping = subtests("s.skipTest('no')")
    write(skipping)
    write_baseline(base := run(command), "p.toml")
    for body, is_satisfied in [
        (skipping, True),
        (subtests("0"), True),
        (" @unittest.skip('no')\n" + skipping, False),
        ("", False),
    ]:
        write(body)
        records = run(command)
        assert gate(records, against=base).satisfied == is_satisfied
        assert gate(records, policy=load_policy("p.toml")).satisfied == is_satisfied


def test_a_late_exit_of_pytest_does_not_hide_behind_a_failure(run):
    write(FAILING)
    Path("conftest.py").write_text("import pytest\ndef pytest_sessionfinish(): pytest.exit('', 1)")
    assert told(run(PYTEST, subject="unit")) == [A, FAILS, Z, "pytest run incomplete", FAILED]


TOX = """[tox]
skip_missing_interpreters = true
env_list = one, gone
[testenv]
skip_install = true
set_env = PYTHONPATH = src
commands = python -m unittest
[testenv:gone]
base_python = python3.99
"""
NOX = """import nox
@nox.session(venv_backend="none")
def one(session): session.run("python", "-m", "unittest", env={"PYTHONPATH": "src"})
@nox.session(venv_backend="none")
def gone(session): session.skip("not here")
"""
MANAGE = """import os
from django.core.management import execute_from_command_line
os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
if __name__ == "__main__": execute_from_command_line()
"""
FILES = {
    "tox.ini": TOX,
    "noxfile.py": NOX,
    "manage.py": MANAGE,
    "settings.py": "SECRET_KEY = 'for tests only'",
    "torn.robot": "*** Settings ***\nSuite Teardown  Fail\n*** Test Cases ***\ntest_a\n  Log  a\n",
    "it.robot": "*** Test Cases ***\ntest_a\n  No Operation\ntest_m\n  Fail  no\n",
}
JOBS = [A, FAILS, Z, "one check-failed", "gone declined", FAILED]
_TIMES = r"(in )?(a|[\d.]+) seconds?|\d+\.\d+|pid=\d+"


UNPREPARED_TOX = """[tox]
skip_missing_interpreters = false
env_list = gone, broken, empty
[testenv]
skip_install = true
[testenv:gone]
base_python = python3.99
[testenv:broken]
deps = absent
install_command = python -c "exit(3)" {packages}
[testenv:empty]
allowlist_externals = pytest
# On a CI service tox runs `pip freeze` here, and these environments have no pip.
list_dependencies_command = python -c pass
commands = pytest -k nothing
"""
UNPREPARED_NOX = """import nox
nox.options.error_on_missing_interpreters = True
@nox.session(python="3.99")
def gone(session): pass
@nox.session(venv_backend="none")
def broken(session): session.install()
@nox.session(venv_backend="none")
def empty(session): session.run("pytest", "-k", "nothing")
"""


@pytest.mark.integration
@pytest.mark.parametrize("tool", ["tox", "nox"])
def test_a_job_that_ran_no_test_says_why(run, monkeypatch, tool):
    if not (TOOLS / "new/env").exists():
        pytest.skip("the runners are not installed")
    monkeypatch.setenv("CI", "true")
    monkeypatch.setenv("VIRTUALENV_NO_SEED", "1")
    Path("tox.ini").write_text(UNPREPARED_TOX)
    Path("noxfile.py").write_text(UNPREPARED_NOX)
    records = run(["sh", "-c", '. "$0"; exec "$@"', str(TOOLS / "new/env"), tool])
    assert told(records[:3]) == ["gone executable-missing", "broken setup-error", "empty no-checks"]
    assert "3.99" in records[0].reason.message


@pytest.mark.integration
@pytest.mark.parametrize("release", ["old", "new"])
@pytest.mark.parametrize(
    ("script", "is_refused"),
    [
        ("tox --no-such-option", True),
        ("nox -s typo", True),
        ("tox -l; tox --version; nox -l", False),
    ],
)
def test_a_swallowed_refusal_to_start_any_job_blocks(run, release, script, is_refused):
    if not (TOOLS / release / "env").exists():
        pytest.skip("the runners are not installed")
    Path("tox.ini").write_text(TOX)
    Path("noxfile.py").write_text(NOX)
    records = run(["sh", "-c", f'. "$0"; {script} | cat', str(TOOLS / release / "env")])
    assert told(records) == [f"{script[:3]} run setup-error"] * is_refused + ["sh check-passed"]


@pytest.mark.integration
@pytest.mark.parametrize("release", ["old", "new"])
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python -W error -m unittest -v", [A, FAILS, Z, FAILED]),
        ("python manage.py test", [A, FAILS, Z, FAILED]),
        ("robot --xunit x.xml it.robot", [A, "test_m check-failed", FAILED]),
        ("robot torn.robot", [A, "Suite Teardown setup-error", BROKEN]),
        ("tox", JOBS),
        ("nox", JOBS),
    ],
)
def test_a_runner_says_the_same_with_and_without_us(saved, release, command, expected):
    if not (TOOLS / release / "env").exists():
        pytest.skip("the runners are not installed")
    write(FAILING)
    for name, text in FILES.items():
        Path(name).write_text(text)
    within = ["sh", "-c", '. "$0"; exec "$@"', TOOLS / release / "env"]
    plain = subprocess.run([*within, *command.split()], capture_output=True, text=True)
    shutil.rmtree(".tox", ignore_errors=True)
    within += [*EXECMATRIX, "run", "--subject", "unit", "-o", "out.jsonl", "--"]
    hooked = subprocess.run([*within, *command.split()], capture_output=True, text=True)
    for stream in ("stdout", "stderr"):
        ours, theirs = (re.sub(_TIMES, "", getattr(one, stream)) for one in (hooked, plain))
        assert ours.split("Gate blocked")[0].split() == theirs.split()
    records = saved()
    assert told(records) == expected
    assert records[-1].exit_code == plain.returncode
    assert records[0].configuration.get("job") == ("one" if expected is JOBS else None)
