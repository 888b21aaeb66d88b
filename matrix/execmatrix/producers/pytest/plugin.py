"""`pytest --execmatrix=FILE`. Every pytest of any version loads this, so idle it does nothing."""

from __future__ import annotations

import os
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("execmatrix").addoption(
        "--execmatrix", metavar="FILE", help="Write a record of each test to this JSON Lines file."
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A broken conftest ends pytest before it is configured; no earlier file may outlast that."""
    if "PYTEST_XDIST_WORKER" not in os.environ:
        _record(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    if not hasattr(config, "workerinput"):
        _record(config, config.option)


def _record(config: pytest.Config, options: Any) -> None:
    name = getattr(options, "execmatrix", None)
    if not name or getattr(options, "help", False) or getattr(options, "version", False):
        return
    if config.pluginmanager.has_plugin("execmatrix-recorder"):
        return
    from execmatrix.producers.hooks.python.execmatrix_pytest import is_supported

    if not is_supported(pytest.__version__):
        raise pytest.UsageError(
            f"--execmatrix needs pytest 6.2 or later, and this is {pytest.__version__}"
        )
    from execmatrix.producers.pytest.recorder import Recorder
    from execmatrix.support.errors import ExecmatrixError

    path = config.invocation_params.dir / os.path.expanduser(os.path.expandvars(name))  # noqa: PTH111
    if path.suffix == ".py":
        raise pytest.UsageError(f"--execmatrix would overwrite {name}; write --execmatrix=FILE")
    try:
        config.pluginmanager.register(Recorder(path, config), "execmatrix-recorder")
    except ExecmatrixError as error:
        raise pytest.UsageError(f"--execmatrix: {error}") from None
