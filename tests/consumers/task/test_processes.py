import json
import subprocess
import sys
from pathlib import Path

from execmatrix.consumers.task.ledger import Ledger


def contend(scenario, store, lease):
    script = Path(__file__).with_name("contend.py")
    command = [sys.executable, script, scenario, store, json.dumps(lease)]
    return json.loads(subprocess.check_output(command))


def test_sixteen_racing_processes_have_exactly_one_winner(store, lease):
    *contests, apart = contend("races", store, lease)
    causes = ["task-exists", "already-claimed", "stale-revision", "task-done"]
    assert contests == [[cause] * 15 + ["won"] for cause in causes]
    assert apart == ["won"] * 16
    task, *others = Ledger(store).tasks()
    assert (task.state, len(task.history), len(others)) == ("done", 1, 16)
    assert sum(attempt.completed for attempt in task.attempts) == 1


def test_sigkill_during_writes_loses_nothing_acknowledged(store, lease):
    turns = contend("kills", store, lease)
    assert len(turns) == 25
    for acknowledged, found, after_retry in turns:
        assert found in (acknowledged, acknowledged + 1)
        assert after_retry == acknowledged + 1
