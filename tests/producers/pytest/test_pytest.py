"""Real pytest runs: through the profile, and through the plugin."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import EXECMATRIX, make_record, save_records

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "execmatrix"]
PLUGIN = [*PYTEST, "--execmatrix=out.jsonl"]
HEAD = "import os, pathlib, sys, time, unittest, pytest\ndef test_first(): pass\n"
LAST = "\ndef test_last(): pass\n"
SUITE = (
    HEAD
    + """
def test_fail(): assert 1 == 2, "timeout"
@pytest.mark.skip(reason="later")
def test_skip(): pass
@pytest.mark.xfail
def test_xfail(): assert False
@pytest.mark.timeout(0.2, func_only=True)
def test_slow(): time.sleep(600)
@pytest.fixture
def broken(): raise OSError
def test_setup(broken): pass
@pytest.fixture
def late():
    yield
    raise OSError
def test_teardown(late): pass
class TestClass(unittest.TestCase):
    def test_parts(self):
        for part in (0, 1):
            with self.subTest(part): self.assertEqual(part, 0)
@pytest.mark.parametrize("value", ["a::b/c.py", "é"])
def test_value(value): pass
"""
)
OUTCOMES = {
    "test_lost": "skip",
    "test_it::test_first": "pass",
    "test_it::test_fail": "fail",
    "test_it::test_skip": "skip",
    "test_it::test_xfail": "unresolved",
    "test_it::test_slow": "timeout",
    "test_it::test_setup": "tool-error",
    "test_it::test_teardown": "tool-error",
    "test_it.TestClass::test_parts": "fail",
    "test_it::test_value[a::b/c.py]": "pass",
    "test_it::test_value[\\xe9]": "pass",
}


@pytest.fixture(autouse=True)
def only_the_plugins_asked_for(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


@pytest.fixture
def suite():
    Path("test_it.py").write_text(SUITE, "utf-8")
    Path("test_lost.py").write_text("import pytest; pytest.importorskip('no_such_module')")


def outcomes(records):
    return sorted((record.subject.id, record.outcome) for record in records)


def reasons(records):
    return [(record.subject.id.rpartition("::")[2], record.reason.code) for record in records]


def test_the_profile_and_the_plugin_agree(suite, run, saved):
    command = [*PLUGIN, "-p", "timeout", "--junitxml=r.xml"]
    assert outcomes(run(command, report="r.xml")) == sorted(OUTCOMES.items())
    assert outcomes(saved()) == sorted(OUTCOMES.items())
    assert all(r.started_at and r.duration_ms for r in saved() if r.outcome == "pass")


def test_the_plugin_under_xdist(suite, run, saved):
    records = run([*PLUGIN, "-p", "timeout", "-p", "xdist", "-n2"])
    assert outcomes(records) == outcomes(saved()) == sorted(OUTCOMES.items())


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (["pytest"], [("test_first", "check-passed")]),
        (["pytest", "-k", "nothing"], [("pytest", "no-checks")]),
        (["pytest", "--no-such-option"], [("pytest", "setup-error")]),
    ],
)
def test_bare_pytest_needs_no_options(run, command, expected):
    Path("test_it.py").write_text(HEAD)
    records = run(command)
    assert reasons(records) == expected
    assert records[0].tool.version == pytest.__version__


FIRST, UNREACHED = ("test_first", "check-passed"), ("test_last", "not-reached")
INTERRUPTED = [("test_x", "cancelled"), UNREACHED, ("pytest run", "cancelled")]
FLAKY = "def test_x(): assert pathlib.Path('seen').exists() or pathlib.Path('seen').touch()"
INTERRUPTED_SETUP = "@pytest.fixture\ndef f(): raise KeyboardInterrupt\ndef test_x(f): pass"
LATE_EXIT = "def pytest_sessionfinish(session): session.exitstatus = 1"


@pytest.mark.parametrize(
    ("body", "arguments", "expected"),
    [
        ("def test_x(): assert 0", "-x", [FIRST, ("test_x", "assertion-failed"), UNREACHED]),
        ("def test_x(): raise KeyboardInterrupt", "", [FIRST, *INTERRUPTED]),
        (INTERRUPTED_SETUP, "", [FIRST, *INTERRUPTED]),
        (
            "def test_x(): pytest.exit('', 0)",
            "",
            [FIRST, ("test_x", "incomplete"), UNREACHED, ("pytest run", "incomplete")],
        ),
        ("def test_x(): os._exit(0)", "", [("pytest run", "incomplete"), FIRST]),
        ("import no_such_module", "", [("test_it", "setup-error"), ("pytest run", "setup-error")]),
        ("raise KeyboardInterrupt", "", [("pytest run", "cancelled")]),
        ("", "--setup-only", [("test_first", "declined"), ("test_last", "declined")]),
        ("", "--collect-only", [("pytest run", "no-checks")]),
        ("", "-k nothing", [("pytest run", "no-checks")]),
        (LATE_EXIT, "-p test_it -k first", [FIRST, ("pytest run", "contradictory")]),
        (
            "def test_x(): os._exit(0)",
            "-p xdist -n1 --max-worker-restart=0",
            [FIRST, ("test_x", "crashed"), UNREACHED],
        ),
    ],
)
def test_the_plugin_on_a_run_that_goes_wrong(saved, body, arguments, expected):
    Path("test_it.py").write_text(HEAD + body + LAST)
    subprocess.run([*PLUGIN, *arguments.split()], capture_output=True)
    assert reasons(saved()) == expected


def test_each_rerun_is_a_record(saved):
    Path("test_it.py").write_text(HEAD + FLAKY)
    subprocess.run([*PLUGIN, "-p", "rerunfailures", "--reruns=2"], capture_output=True, check=True)
    assert [(record.outcome, record.configuration.get("attempt")) for record in saved()] == [
        ("pass", None),
        ("fail", 1),
        ("pass", 2),
    ]


def test_a_broken_conftest_leaves_no_earlier_pass(saved):
    save_records("out.jsonl", make_record())
    Path("conftest.py").write_text("import no_such_module")
    subprocess.run(PLUGIN, capture_output=True)
    assert reasons(saved()) == [("pytest run", "setup-error")]


def test_another_plugin_that_cannot_be_loaded_leaves_no_earlier_pass(saved):
    save_records("out.jsonl", make_record())
    subprocess.run([*PYTEST, "-p", "absent", "--execmatrix", "out.jsonl"], capture_output=True)
    assert reasons(saved()) == [("pytest run", "incomplete")]


def test_sigkill_loses_nothing_recorded(start, pid_in, saved):
    body = "def test_x(): pathlib.Path('pid').write_text(str(os.getpid())); time.sleep(600)"
    Path("test_it.py").write_text(HEAD + body)
    process = start(program=PLUGIN)
    os.kill(pid_in("pid"), signal.SIGKILL)
    process.wait()
    assert reasons(saved()) == [("pytest run", "incomplete"), FIRST]


def test_a_closed_pipe_leaves_nothing_green(start, saved):
    Path("test_it.py").write_text(HEAD + LAST)
    gone, pipe = os.pipe()
    os.close(gone)
    start(program=PLUGIN, stdout=pipe).wait()
    os.close(pipe)
    assert {record.outcome for record in saved()} - {"pass"}


def test_a_full_disk_fails_the_run_and_keeps_what_was_written():
    Path("test_it.py").write_text(HEAD + LAST)
    result = subprocess.run(
        PLUGIN,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1600, 1600)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    first, second, _ = Path("out.jsonl").read_text().split("\n")
    assert ("incomplete" in first, "test_first" in second) == (True, True)
    assert (result.returncode, b"cannot be written" in result.stderr) == (3, True)


def test_the_plugin_imports_nothing_while_it_is_off():
    Path("test_it.py").write_text(
        HEAD + "def test_x(): assert not {'msgspec', 'click'} & set(sys.modules)"
    )
    assert subprocess.run(PYTEST, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("file", "complaint"),
    [("/dev/stdout", "not a regular file"), ("test_it.py", "overwrite"), ("a.txt", "no records")],
)
def test_the_plugin_refuses_what_is_no_place_for_records(file, complaint):
    Path("test_it.py").write_text(HEAD)
    Path("a.txt").write_text(HEAD)
    result = subprocess.run([*PYTEST, "--execmatrix", file], capture_output=True, text=True)
    assert (result.returncode, complaint in result.stderr) == (4, True)
    assert Path("test_it.py").read_text() == Path("a.txt").read_text() == HEAD


def test_the_plugins_file_is_masked_and_shows_a_cut(saved, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "s3cr3t-" * 9)
    body = "def test_x(): raise OSError('.' * 1970 + os.environ['API_TOKEN'])"
    Path("test_it.py").write_text(HEAD + LAST + body)
    subprocess.run(PLUGIN, capture_output=True)
    lines = Path("out.jsonl").read_text().splitlines(keepends=True)
    assert saved()[-1].reason.message.endswith(".***")
    for count, code in ((3, 0), (2, 1)):
        Path("cut.jsonl").write_text("".join(lines[:count]))
        gate = subprocess.run([*EXECMATRIX, "gate", "--allow=fail", "cut.jsonl"])
        assert min(gate.returncode, 1) == code


@pytest.mark.parametrize(("arguments", "code"), [([], 0), (["--execmatrix=out.jsonl"], 4)])
def test_a_pytest_that_is_too_old_is_told_so_only_when_asked(arguments, code):
    Path("test_it.py").write_text(HEAD)
    old = "import pytest; pytest.__version__ = '6.1.2'; del pytest.StashKey; exit(pytest.main())"
    command = [sys.executable, "-c", old, "-p", "execmatrix", *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, "needs pytest 6.2" in result.stderr) == (code, bool(code))
