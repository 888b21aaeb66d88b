import time
from types import SimpleNamespace

import pytest

from consumers.pr.fake_github import TOKEN, GitHub, load_schema
from execmatrix.consumers.pr import settle, threads
from execmatrix.consumers.pr.github import client
from helpers import ROOT

SCHEMA = ROOT / "tests/node/node_modules/@octokit/graphql-schema/schema.graphql"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The schema comes from npm."""
    for item in items:
        if "schema_and_queries" in item.fixturenames:
            item.add_marker(pytest.mark.integration)


@pytest.fixture(scope="session")
def schema_and_queries():
    if not SCHEMA.exists():
        pytest.skip("@octokit/graphql-schema is not installed")
    return load_schema(SCHEMA), {}


@pytest.fixture
def github(schema_and_queries, monkeypatch):
    """The server that every request of this test goes to, from this process or a command."""
    server = GitHub(*schema_and_queries)
    monkeypatch.setenv("GITHUB_GRAPHQL_URL", server.url)
    monkeypatch.setenv("GH_TOKEN", TOKEN)
    for name in ("GITHUB_TOKEN", "GITHUB_REF", "GITHUB_REPOSITORY", "GITHUB_RUN_ID"):
        monkeypatch.delenv(name, raising=False)
    yield server
    server.close()


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The pauses taken in this process. They move a clock of their own, and take no time."""
    taken = []
    clock = SimpleNamespace(sleep=taken.append, monotonic=lambda: sum(taken), time=time.time)
    for module in (client, threads, settle):
        monkeypatch.setattr(module, "time", clock)
    return taken
