"""The shims that `run` puts first on PATH."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from execmatrix.producers.hooks import shims
from execmatrix.producers.hooks.loaders import Loader


@pytest.fixture(autouse=True)
def a_shim_for_tool(monkeypatch, tmp_path):
    hook = tmp_path / "a hook.sh"
    hook.write_text('[ "${1-}" != test ] || set -- "$@" --report\n')
    loader = Loader("tool absent-tool", "TOOL_OPTIONS", "--require 'a $b'", script=str(hook))
    monkeypatch.setattr(shims, "LOADERS", (*shims.LOADERS, loader))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a cache"))


@pytest.fixture
def install(monkeypatch):
    def put(folder, script=None):
        tool = Path(folder, "tool").absolute()
        tool.parent.mkdir()
        if script is None:
            tool.symlink_to(shutil.which("sh"))
        else:
            tool.write_text(f"#!/bin/sh\n{script}\n")
            tool.chmod(0o755)
        monkeypatch.setenv("PATH", str(tool.parent), prepend=os.pathsep)

    return put


def test_arguments_streams_and_the_exit_code_are_kept(run, install):
    install("a bin", 'printf "[%s]" "$@"; cat; echo "$TOOL_OPTIONS" >&2; exit 7')
    (record,) = run("echo in | TOOL_OPTIONS=own tool test '' 'a  b' '*' >out 2>err")
    assert record.exit_code == 7
    assert Path("out").read_text() == "[test][][a  b][*][--report]in\n"
    assert Path("err").read_text() == "--require 'a $b' own\n"


def test_a_signal_is_kept(run, install):
    install("bin", "kill -SEGV $$")
    assert run(["tool"])[0].signal == "SIGSEGV"


def test_an_absent_tool_stays_absent(run):
    assert run("command -v absent-tool")[0].exit_code != 0
    assert run(["absent-tool"])[0].reason.code == "executable-missing"


def test_a_remembered_shim_outlives_the_run_and_does_nothing(run, install):
    install("bin", 'echo "$@" "${TOOL_OPTIONS-}"')
    run("command -v tool >path; echo $EXECMATRIX_EVENTS >events")
    shim, events = (Path(name).read_text().strip() for name in ("path", "events"))
    assert "a cache" in shim
    assert subprocess.check_output([shim, "test"], env={"EXECMATRIX_EVENTS": events}) == b"test \n"


def test_without_a_cache_the_shims_are_temporary(run, install, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.devnull)
    install("bin", 'echo "$@" >out')
    run(["tool", "test"])
    assert Path("out").read_text() == "test --report\n"


@pytest.mark.parametrize("start", ["exec", ""])
def test_a_version_manager_that_hands_the_call_back(run, install, start):
    install("system", 'echo "$@" >out')
    install("manager", f'{start} "$EXECMATRIX_SHIMS/tool" "$@"')
    assert run(["tool", "x"], timeout=30)[0].outcome == "pass"
    assert Path("out").read_text() == "x\n"


def test_a_program_that_starts_itself_gets_itself(run, install):
    install("other", "exit 1")
    install("bin")
    Path("a").write_text("tool b")
    Path("b").write_text("exit 0")
    assert run(["tool", "a"])[0].outcome == "pass"


@pytest.mark.parametrize("command", ["pytest", "python -m pytest"])
def test_a_script_that_replaces_pythonpath_hides_nothing(run, command):
    Path("src").mkdir()
    Path("src/shop.py").write_text("")
    Path("test_it.py").write_text(
        "import shop, shutil\n"
        f"def test_a(): assert shutil.which('python') == {shutil.which('python')!r}\n"
        "def test_b(): assert 0\n"
    )
    records = run(f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONPATH=src {command} || true")
    assert [record.outcome for record in records] == ["pass", "fail", "pass"]
