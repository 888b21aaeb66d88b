import signal
import subprocess
import sys

import pytest

from execmatrix.harness.cases import fixtures
from execmatrix.harness.cases.fixtures import check_fixtures, generate_fixtures
from execmatrix.support.files import write_atomically

WRITER = """
import os, sys, time
from execmatrix.support.files import atomic_output
with atomic_output("outer"), atomic_output("inner"):
    os.kill(os.getpid(), int(sys.argv[1]))
    time.sleep(60)
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_stopped_writer_dies_of_its_signal_and_leaves_no_draft(tmp_path, number):
    start = "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)"
    done = subprocess.run([sys.executable, "-c", start + WRITER, str(int(number))], cwd=tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (-number, [])


@pytest.mark.parametrize("handler", [signal.SIG_DFL, signal.SIG_IGN, signal.default_int_handler])
def test_writing_leaves_the_handler_as_it_was(tmp_path, handler):
    earlier = signal.signal(signal.SIGTERM, handler)
    write_atomically(tmp_path / "file", "text")
    assert signal.signal(signal.SIGTERM, earlier) == handler


def test_the_draft_of_a_killed_writer_is_no_drift_and_is_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(fixtures, "golden_files", lambda *_: {"case.json": b"{}"})
    generate_fixtures(tmp_path)
    subprocess.run([sys.executable, "-c", WRITER, "9"], cwd=tmp_path)
    (tmp_path / ".mine.tmp").touch()
    assert len(list(tmp_path.glob(".*.tmp"))) == 3
    assert [drift.path for drift in check_fixtures(tmp_path)] == [".mine.tmp"]
    generate_fixtures(tmp_path)
    assert [path.name for path in tmp_path.glob(".*.tmp")] == [".mine.tmp"]
