"""How `run` starts, watches and ends programs on Windows."""

import json
import subprocess
import sys
import time

import psutil
import pytest

from helpers import EXECMATRIX, json_lines, outcome_of

# The middle process is gone by the deadline, and the last asks to leave the job.
FAMILY = """
import os, subprocess, sys, time
role = sys.argv[1]
if role == "last":
    open("pid.tmp", "w").write(str(os.getpid()))
    os.rename("pid.tmp", "pid")
    time.sleep(200)
elif role == "middle":
    flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_BREAKAWAY_FROM_JOB
    subprocess.Popen([sys.executable, "-S", "family.py", "last"], creationflags=flags)
else:
    subprocess.run([sys.executable, "-S", "family.py", "middle"], check=True)
    while not os.path.exists("pid"):
        time.sleep(0.02)
    time.sleep(200 if role == "hangs" else 0)
"""
ECHO = "import json, sys; json.dump(sys.argv[1:], open('arguments.json', 'w'))"
# Opens a console's screen for a command, and then prints what is on it.
CONSOLE = """
import ctypes, json, msvcrt, os, signal, subprocess, sys, time
kernel = ctypes.WinDLL("kernel32")
kernel.SetConsoleCtrlHandler(None, False)
signal.signal(signal.SIGINT, lambda *_: None)
screen = os.open("CONOUT$", os.O_RDWR)
child = subprocess.Popen(json.loads(sys.argv[1]), stdout=screen, stderr=screen)
if sys.argv[2:]:
    while not os.path.exists(sys.argv[2]):
        time.sleep(0.02)
    kernel.GenerateConsoleCtrlEvent(0, 0)
child.wait()
text, count = ctypes.create_unicode_buffer(2000), ctypes.c_ulong()
handle = ctypes.c_void_p(msvcrt.get_osfhandle(screen))
kernel.ReadConsoleOutputCharacterW(handle, text, 1999, 0, ctypes.byref(count))
print(json.dumps(text.value))
"""


def eventually(condition):
    until = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < until
        time.sleep(0.05)


def in_a_console(folder, arguments, interrupt_at=()):
    command = [sys.executable, "-c", CONSOLE, json.dumps([*EXECMATRIX, *arguments]), *interrupt_at]
    flags = subprocess.CREATE_NO_WINDOW
    done = subprocess.run(command, cwd=folder, input=b"", capture_output=True, creationflags=flags)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def last_pid(write, tmp_path):
    write("family.py", FAMILY)
    return lambda: int((tmp_path / "pid").read_text())


def test_a_deadline_ends_the_whole_tree(run, last_pid, tmp_path):
    for seconds in (2, 8, 32):  # On a busy machine the family may take longer to start.
        _, [record] = run("--timeout", seconds, "--", "python", "-S", "family.py", "hangs")
        if (tmp_path / "pid").exists():
            break
    assert (record["status"], record["exitCode"], record["signal"]) == ("timeout", 1, None)
    assert record["durationMs"] >= seconds * 1000 - 20
    assert not psutil.pid_exists(last_pid())


def test_a_killed_run_leaves_nothing_green_and_no_child(last_pid, tmp_path):
    command = [*EXECMATRIX, "run", "-o", "out.jsonl", "--", "python", "-S", "family.py", "hangs"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.DEVNULL) as process:
        eventually((tmp_path / "pid").exists)
        process.kill()
    eventually(lambda: not psutil.pid_exists(last_pid()))
    [record] = json_lines((tmp_path / "out.jsonl").read_text())
    assert record["reason"]["code"] == "incomplete"


def test_ctrl_c_is_cancelled(last_pid, tmp_path):
    arguments = ["run", "-o", "out.jsonl", "--", "python", "-S", "family.py", "hangs"]
    in_a_console(tmp_path, arguments, interrupt_at=["pid"])
    [record] = json_lines((tmp_path / "out.jsonl").read_text())
    assert record["reason"]["code"] == "cancelled"
    assert not psutil.pid_exists(last_pid())


def test_ctrl_c_is_no_pass_for_a_tool_that_answers_it_with_0(write, tmp_path):
    script = """
import os, signal, time
signal.signal(signal.SIGINT, lambda *_: os._exit(0))
open("ready", "w").close()
time.sleep(200)
"""
    write("polite.py", script)
    arguments = ["run", "-o", "out.jsonl", "--", "python", "-S", "polite.py"]
    in_a_console(tmp_path, arguments, interrupt_at=["ready"])
    [record] = json_lines((tmp_path / "out.jsonl").read_text())
    assert record["reason"]["code"] == "cancelled"


def test_a_server_outlives_the_check_that_started_it(run, last_pid):
    _, [record] = run("--", "python", "-S", "family.py", "exits")
    server = psutil.Process(last_pid())
    try:
        assert (record["status"], server.is_running()) == ("pass", True)
    finally:
        server.kill()


def test_each_ending_in_a_checks_file(run, write):
    def exits(code):
        return f"['python', '-S', '-c', 'import os; os._exit({code})']"

    write("tools/good.cmd", "@exit /b 0")
    write("tools/good", "#!/bin/sh")
    write("tools/bad.bat", "@exit /b 3")
    write("notes.txt", "no program")
    crash = "['python', '-S', '-c', 'import faulthandler; faulthandler._read_null()']"
    checks = {
        "crashed": f"{crash}\nfail-exit = 0xC0000005",
        "terminated": exits(0xC000013A - 2**32),
        "ambiguous-value": exits(-1),
        "declined": f"{exits(1000)}\nskip-exit = 1000",
        "check-passed": r"'tools\good'",
        "check-failed": "'./tools/bad'\nfail-exit = 3",
        "executable-missing": "'good'\nfolder = 'tools'",
        "spawn-denied": "'./tools'",
        "spawn-failed": "'./notes.txt'",
    }
    tables = (f"[[check]]\nid = '{name}'\ncommand = {rest}\n" for name, rest in checks.items())
    write("checks.toml", "".join(tables))
    done, records = run("--checks", "checks.toml", "--jobs", 3)
    assert [record["reason"]["code"] for record in records] == list(checks)
    crashed = records[0]
    assert (crashed["status"], crashed["exitCode"]) == ("tool-error", 0xC0000005)
    assert (crashed["signal"], done.returncode) == (None, 1)
    assert "0xC0000005" in crashed["reason"]["message"]


def test_a_program_gets_its_arguments_unexpanded(run, tmp_path):
    words = ["*", "~", "%PATH%", "$PATH", 'a "b" \\', "", "größe 検査", "a\nb"]
    _, [record] = run("--", "python.exe", "-S", "-c", ECHO, *words)
    assert json.loads((tmp_path / "arguments.json").read_text()) == words
    assert (record["subject"]["id"], record["tool"]["id"]) == ("python", "python")


@pytest.fixture
def launcher(write):
    write("echo.py", ECHO)
    return write("my tools (x86) & more/lint.cmd", f'@"{sys.executable}" -S echo.py %*')


def test_a_launcher_takes_its_arguments_for_text(run, launcher, tmp_path):
    words = [
        "a&echo>hacked", '"&echo>hacked&"', '\\"&echo>hacked', "a|b", "<in", "^", "!PATH!", "(x)",
        "--key=value", "", "two words", "C:\\my folder\\", "plain\\", "größe",
    ]  # fmt: skip
    _, [record] = run("--", "lint", *words, env={"PATH": str(launcher.parent)})
    assert json.loads((tmp_path / "arguments.json").read_text()) == words
    assert not list(tmp_path.glob("hacked*"))
    assert (record["status"], record["subject"]["id"]) == ("pass", "lint")
    assert record["tool"]["source"] == str(launcher)


def test_what_cmd_would_change_is_not_launched(run, write, launcher, tmp_path):
    words = ["%secret%", "5% of %SECRET:~0,3%", "%CD%", "a\necho>hacked"]
    commands = (json.dumps([str(launcher), word]) for word in words)
    write("c.toml", "".join(f"[[check]]\nid='{n}'\ncommand={c}\n" for n, c in enumerate(commands)))
    _, records = run("--checks", "c.toml", env={"SECRET": "hunter2"})
    assert [outcome_of(record) for record in records] == ["invocation-error"] * len(words)
    assert all("cmd.exe would" in record["reason"]["message"] for record in records)
    assert not (tmp_path / "arguments.json").exists()


def test_a_console_shows_other_scripts(tmp_path):
    tool = ["python", "-S", "-X", "utf8", "-c", "print('Größe жук'); raise SystemExit(3)"]
    screen = in_a_console(tmp_path, ["run", "-o", "out.jsonl", "--subject", "Čaj ёж", "--", *tool])
    assert "Größe жук" in screen
    assert "Čaj ёж" in screen
