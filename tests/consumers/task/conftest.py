from datetime import UTC, datetime, timedelta

import pytest

from execmatrix.consumers.task.ledger import Ledger


class Clock:
    def __init__(self):
        self.now = datetime(2026, 5, 1, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += timedelta(seconds=seconds)


@pytest.fixture(params=[".json", ".db"])
def store(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / f"tasks{request.param}"


@pytest.fixture(params=[None, 900], ids=["soft", "lease"])
def lease(request):
    return request.param


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def ledger(store, clock):
    return Ledger(store, clock)
