import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

import execmatrix
from execmatrix.contract.records import ENCODER
from execmatrix.contract.validate import parse_records
from helpers import EXECMATRIX, PATH


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", PATH)
    for name in ("PYTEST_ADDOPTS", "PYTEST_XDIST_WORKER"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def run():
    """Runs a command, or a shell script given as text. The records are checked for validity."""

    def checked(command, **options):
        words = ["sh", "-c", command] if isinstance(command, str) else command
        records = execmatrix.run(words, **{"quiet": True} | options)
        assert parse_records(ENCODER.encode_lines(records), "records") == records
        return records

    return checked


@pytest.fixture
def saved():
    """The records in a file, which must be valid."""
    return lambda name="out.jsonl": parse_records(Path(name).read_bytes(), name)


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not (value := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)
        return value

    return wait


@pytest.fixture
def pid_in(wait_until):
    """The process id that a tool writes to this file."""
    return lambda name: int(wait_until(lambda: Path(name).exists() and Path(name).read_text()))


@pytest.fixture
def is_gone():
    def gone(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
        except OSError:
            return True

    return gone


@pytest.fixture
def start():
    """Starts `execmatrix ARGUMENTS`, or another program, in a process group of its own."""
    started = []

    def launch(*arguments, program=EXECMATRIX, **streams):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL) | streams
        started.append(subprocess.Popen([*program, *arguments], process_group=0, **streams))
        return started[-1]

    yield launch
    for process in started:
        with process, suppress(ProcessLookupError):
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
