"""`run` above real pytest, named and wrapped, and above a runner that is a shell script.

HOOKED_PYTHON names another environment's Python, to try the listener on its pytest and plugins.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from helpers import EXECMATRIX

PYTHON = os.environ.get("HOOKED_PYTHON", sys.executable)
PYTEST = [PYTHON, "-m", "pytest", "-q"]
LINE = shlex.join(PYTEST)
NAMED = {"subject": "unit"}
HEAD = "import os, pathlib, subprocess, sys, time, unittest, pytest\ndef test_a(): pass\n"
KNOWN = "def test_known(): assert 0\n"
LAST = "\ndef test_z(): pass\n"
A, FAILS, Z = "test_a check-passed", "test_known assertion-failed", "test_z check-passed"
UNREACHED = "test_z not-reached"


@pytest.fixture(autouse=True)
def only_the_plugins_asked_for(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def write(body, name="test_it.py"):
    Path(name).write_text(HEAD + body, "utf-8")


def told(records):
    return [f"{r.subject.id.rpartition('::')[2]} {r.reason.code}" for r in records]


def at_last_test(statement):
    return f"def pytest_runtest_logstart(nodeid):\n if 'test_z' in nodeid: {statement}"


@pytest.mark.parametrize(
    ("conftest", "arguments", "expected"),
    [
        ("", "", [Z]),
        ("", "-x", [UNREACHED]),
        ("", "-x -k 'not test_z'", []),
        ("", "-x -k 'not test_z' -p xdist.plugin -n1", []),
        (at_last_test("raise KeyboardInterrupt"), "", [UNREACHED, "unit cancelled"]),
        (at_last_test("pytest.exit('', 1)"), "", [UNREACHED, "unit incomplete"]),
        (at_last_test("raise OSError"), "", [UNREACHED, "unit process-error"]),
        (at_last_test("os._exit(1)"), "", [UNREACHED, "unit incomplete"]),
        ("def pytest_sessionfinish(): raise OSError", "", [Z, "unit process-error"]),
        (
            "def pytest_sessionfinish(session): session.exitstatus = 9",
            "",
            [Z, "unit contradictory"],
        ),
        ("import atexit; atexit.register(os._exit, 9)", "", [Z, "unit contradictory"]),
        ("def unused():\n pass", "-p pytest_cov.plugin --cov=. --cov-fail-under=5", [Z]),
        (
            "def unused():\n pass",
            "-p pytest_cov.plugin --cov=. --cov-fail-under=100",
            [Z, "unit threshold-exceeded"],
        ),
    ],
)
def test_a_failure_explains_only_itself(run, conftest, arguments, expected):
    write(KNOWN + LAST)
    write(conftest, "conftest.py")
    assert told(run([*PYTEST, *shlex.split(arguments)], **NAMED)) == [A, FAILS, *expected]


def test_a_session_timeout_has_a_record(run):
    write("")
    records = run([*PYTEST, "-p", "pytest_timeout", "--session-timeout=1e-9"], **NAMED)
    assert told(records) == [A, "unit deadline-exceeded"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], ["test_a not-reached", "unit setup-error"]),
        (["--continue-on-collection-errors"], [A]),
        (["--continue-on-collection-errors", "-x"], ["unit setup-error"]),
    ],
)
def test_a_collection_error(run, arguments, expected):
    write("")
    write("import no_such_module", "test_broken.py")
    assert told(run([*PYTEST, *arguments], **NAMED)) == ["test_broken setup-error", *expected]


def test_a_named_report_gets_what_it_cannot_say(run):
    write(KNOWN + LAST)
    records = run(f"{LINE} -x --junitxml=j.xml", report="j.xml")
    assert [(record.outcome, bool(record.origin)) for record in records] == [
        ("pass", True),
        ("fail", True),
        ("fail", False),
        ("invocation-error", False),
    ]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("{} -k test_a", [A, "unit check-passed"]),
        ("{} || true", [A, FAILS, "unit check-passed"]),
        ("{}", [A, FAILS, "unit check-failed"]),
        ("{}; exit 127", [A, FAILS, "unit ambiguous-value"]),
        ("{} -k test_a; exit 1", [A, "unit ambiguous-value"]),
        ("{} -k nothing", ["unit no-checks"]),
        ("{} -k nothing | cat", ["unit no-checks"]),
        ("{0} -k nothing; {0} -k test_a", [A, "unit check-passed"]),
        ("{} --no-such-option; true", ["pytest run setup-error", "unit no-checks"]),
        ("{0} --version; {0} --help; {0} --collect-only", ["unit check-passed"]),
    ],
)
def test_below_a_wrapper(run, script, expected):
    write(KNOWN)
    records = run(script.format(LINE), **NAMED)
    assert told(records) == expected
    assert bool(records[-1].assumptions) == ("--help" in script)
    assert all(record.tool.id == "pytest" for record in records[:-1])


def test_a_listing_by_name_checks_nothing(run):
    write("")
    assert told(run([*PYTEST, "--collect-only"], **NAMED)) == ["unit no-checks"]


def test_the_profile_none_switches_hooks_off(run):
    write(KNOWN)
    assert told(run(f"{LINE} || true", profile="none", **NAMED)) == ["unit check-passed"]


INNER = """
def test_child(): assert subprocess.run([sys.executable, '-m', 'pytest', 'inner.py']).returncode
def test_within(): assert pytest.main(['inner.py'])
"""


@pytest.mark.parametrize("isolated", [[], ["-I"]])
def test_only_the_outermost_runner_is_recorded(run, isolated):
    write(INNER)
    write(KNOWN, "inner.py")
    records = run([PYTHON, *isolated, "-m", "pytest", "--junitxml=mine.xml"])
    assert told(records) == [A, "test_child check-passed", "test_within check-passed"]
    assert {record.origin is not None for record in records} == {bool(isolated)}


def test_junit_serves_where_no_hook_loads(run):
    write(KNOWN)
    records = run([PYTHON, "-I", "-m", "pytest"])
    assert [(r.outcome, r.origin.format) for r in records] == [("pass", "junit"), ("fail", "junit")]
    assert records[0].tool.version


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("-x", "incomplete"),
        ("-p pytest_cov.plugin --cov=. --cov-fail-under=100", "threshold-exceeded"),
    ],
)
def test_without_the_hook_a_failure_still_explains_only_itself(run, arguments, reason):
    write(KNOWN + "def unused():\n pass" + LAST)
    records = run([PYTHON, "-I", "-m", "pytest", "-q", *arguments.split()], **NAMED)
    assert told(records)[-1] == f"unit {reason}"


def test_an_environment_without_execmatrix(run):
    venv.create("bare env")
    here = Path(sysconfig.get_path("purelib"))
    [there] = Path("bare env").glob("lib/*/site-packages")
    for name in ("pytest", "_pytest", "py.py", "pluggy*", "iniconfig", "packaging", "pygments"):
        for path in here.glob(name):
            (there / path.name).symlink_to(path)
    write("def test_bare():\n with pytest.raises(ImportError): import execmatrix")
    records = run(["bare env/bin/python", "-m", "pytest", "test_it.py"])
    assert told(records) == [A, "test_bare check-passed"]
    assert records[1].configuration == {"file": "test_it.py", "line": 3}
    assert (records[1].origin, records[1].tool.version) == (None, pytest.__version__)


@pytest.mark.parametrize(
    "command",
    [
        f"{LINE} -v -W error",
        f"{LINE} --no-such-option",
        f"{LINE} --junitxml=j.xml; grep -o 'name=\"[^\"]*' j.xml",
        f"{PYTHON} -m coverage run -m pytest; {PYTHON} -m coverage report",
    ],
)
def test_the_output_and_exit_code_stay_the_same(command, saved, monkeypatch):
    own = "sys.modules['sitecustomize'].OWN and 'execmatrix-' not in str(sys.argv)"
    write(f"{KNOWN}def test_own(): assert {own}")
    Path("own").mkdir()
    Path("own/sitecustomize.py").write_text("OWN = 1")
    monkeypatch.setenv("PYTHONPATH", str(Path("own").absolute()))
    words = ["sh", "-c", command] if ";" in command else shlex.split(command)
    plain, hooked = (
        subprocess.run([*before, *words], capture_output=True, text=True)
        for before in ([], [*EXECMATRIX, "run", "-o", "out.jsonl", "--"])
    )
    assert re.sub(r"=* .* in [\d.]+s.*", "", hooked.stdout + hooked.stderr).startswith(
        re.sub(r"=* .* in [\d.]+s.*", "", plain.stdout + plain.stderr).rstrip()
    )
    assert {record.exit_code for record in saved()} <= {None, plain.returncode}
    assert "test_own assertion-failed" not in told(saved())


THIRD_TRY = """
def test_x():
    with open('tries', 'a') as tries: tries.write('x')
    assert os.path.getsize('tries') == 3
"""


@pytest.mark.parametrize(
    ("arguments", "outcomes"),
    [
        ("-p pytest_rerunfailures --reruns=3", "fail fail pass"),
        ("-p pytest_rerunfailures --reruns=3 -p xdist.plugin -n1", "fail fail pass"),
        ("-p pytest_retry.retry_plugin --retries=3", "fail fail pass"),
        ("-p pytest_retry.retry_plugin --retries=1", "fail fail"),
    ],
)
def test_each_attempt_is_a_record(run, arguments, outcomes):
    write(THIRD_TRY + LAST)
    records = run([*PYTEST, *arguments.split()])
    assert [(record.configuration.get("attempt"), record.outcome) for record in records] == [
        (None, "pass"),
        *enumerate(outcomes.split(), 1),
        (None, "pass"),
    ]


def test_an_attempt_whose_result_a_plugin_keeps_back(run):
    write("import flaky\n@flaky.flaky(max_runs=3)" + THIRD_TRY)
    records = run([*PYTEST, "-p", "flaky.flaky_pytest_plugin", "-k", "test_x"])
    attempts = [(record.configuration["attempt"], record.outcome) for record in records]
    assert attempts == [(1, "unresolved"), (2, "unresolved"), (3, "pass")]


SUBTESTS = """
class Cases(unittest.TestCase):
    def test_many(self):
        for n in range(3):
            with self.subTest(n=n):
                if n == 1: {}
"""


@pytest.mark.parametrize(
    ("statement", "outcomes"), [("self.skipTest('later')", ["skip", "pass"]), ("1 / 0", ["fail"])]
)
def test_subtests(run, statement, outcomes):
    write(SUBTESTS.format(statement))
    assert [record.outcome for record in run([*PYTEST, "-k", "many"])] == outcomes


def test_a_crash_names_its_test(run):
    write("def test_x(): os.abort()" + LAST)
    assert told(run(PYTEST, **NAMED)) == ["unit crashed", A, "test_x crashed"]


def test_text_that_is_no_unicode(run):
    write("def test_x(): pytest.skip('\\udc80{word}')")
    assert run(PYTEST)[1].reason.message == "\\udc80{word}"


def writing(*events):
    """A shell script that stands for a runner with a listener."""
    text = "".join(f"{json.dumps(e) if isinstance(e, dict) else e}\n" for e in events)
    return f'cd "$EXECMATRIX_EVENTS"; printf %s {shlex.quote(text)} > one.jsonl'


START, END = {"event": "start", "runner": "pytest"}, {"event": "end"}
PASS = {"event": "result", "test": "t", "word": "passed", "phase": "call"}
NONE = "unit no-checks"


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([START, PASS, END], ["t check-passed", "unit check-passed"]),
        ([START], ["pytest run incomplete", NONE]),
        ([], ["a runner run incomplete", NONE]),
        ([START | {"options": {"dry-run": True}}, PASS, END], ["t declined", NONE]),
        ([START, PASS | {"word": "fine"}, END], ["t unknown-value", NONE]),
        ([START | {"runner": "other"}, PASS, END], ["t unknown-value", NONE]),
        ([START, "{", PASS, END], ["pytest run unreadable-source", NONE]),
        ([START, {"event": "report", "path": "lost"}, END], ["pytest run unreadable-source", NONE]),
    ],
)
def test_events(run, events, expected):
    assert told(run(writing(*events), **NAMED)) == expected


def test_a_runner_may_write_a_report_of_its_own(run):
    script = writing(START | {"job": "py39"}, {"event": "report", "path": "r.tap"}, END)
    first, whole = run(f"{script}; printf '1..1\\nok 1 - t\\n' > r.tap")
    assert (first.outcome, first.configuration, whole.outcome) == ("pass", {"job": "py39"}, "pass")
