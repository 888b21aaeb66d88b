"""Finding the processes of a tree, and who may fork."""

import subprocess
import sys

import psutil

from execmatrix.support.process import DEVNULL, ProcessTree
from helpers import make_record, save_records


def test_a_daemon_is_found_while_it_replaces_its_program():
    # Its environment reads as empty during each exec, and it does little else.
    loop = 'exec sh -c "$0" "$0"'
    script = """setsid sh -c 'echo $$; exec sh -c "$0" "$0" >&-' "$0" &"""
    for _ in range(20):
        with ProcessTree() as tree:
            pid = tree.start(["sh", "-c", script, loop], stderr=DEVNULL).communicate()[0]
            daemon = psutil.Process(int(pid))
            tree.end(daemons=True)
        try:
            status = daemon.status()
            daemon.kill()
        except psutil.NoSuchProcess:
            continue
        assert status in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)


def test_a_library_call_never_forks(tmp_path):
    path = tmp_path / "many.jsonl"
    save_records(path, *(make_record(result_id=f"r{number}") for number in range(6000)))
    assert path.stat().st_size > 2 << 20
    program = "import execmatrix, os, sys; del os.fork; assert not execmatrix.validate(sys.argv[1])"
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == 0


def test_a_tool_that_leaves_nothing_behind_needs_no_psutil():
    command = [sys.executable, "-X", "importtime", "-m", "execmatrix", "run", "--", "true"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "support.process" in imports
    assert "psutil" not in imports
