"""`pytest --execmatrix=FILE`. Every pytest run loads this, so it imports nothing until asked."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from execmatrix.producers.journal import Journal

_JOURNAL: pytest.StashKey[Journal] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("execmatrix").addoption(
        "--execmatrix", metavar="FILE", help="Write a record of each test to this JSON Lines file."
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A broken conftest ends pytest before it is configured; no earlier file may outlast that."""
    options = early_config.known_args_namespace
    if options.execmatrix and not options.help and "PYTEST_XDIST_WORKER" not in os.environ:
        _journal(options.execmatrix, early_config)


def pytest_configure(config: pytest.Config) -> None:
    options = config.option
    if options.execmatrix and not options.help and not hasattr(config, "workerinput"):
        from execmatrix.producers.pytest_recorder import Recorder

        journal = config.stash.get(_JOURNAL, None) or _journal(options.execmatrix, config)
        recorder = Recorder(journal, config)
        config.pluginmanager.register(recorder, "execmatrix-recorder")
        config.add_cleanup(recorder.close)


def _journal(name: str, config: pytest.Config) -> Journal:
    from execmatrix.producers.journal import Journal
    from execmatrix.producers.pytest_recorder import RUN
    from execmatrix.support.errors import ExecmatrixError

    path = config.invocation_params.dir / os.path.expanduser(os.path.expandvars(name))  # noqa: PTH111
    if path.suffix == ".py":
        raise pytest.UsageError(f"--execmatrix would overwrite {name}; write --execmatrix=FILE")
    try:
        journal = config.stash[_JOURNAL] = Journal(path, RUN)
    except ExecmatrixError as error:
        raise pytest.UsageError(f"--execmatrix: {error}") from None
    config.add_cleanup(journal.abandon)
    return journal
