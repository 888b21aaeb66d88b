"""`pytest --execmatrix=FILE`. Every pytest of any version loads this, so idle it does nothing."""

from __future__ import annotations

import os
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakSet

import pytest

_STARTED: WeakSet[pytest.Config] = WeakSet()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("execmatrix").addoption(
        "--execmatrix", metavar="FILE", help="Write a record of each test to this JSON Lines file."
    )


def pytest_plugin_registered(plugin: Any, manager: pytest.PytestPluginManager) -> None:
    if manager.get_name(plugin) == "pytestconfig":
        plugin.add_cleanup(lambda: _mark_unstarted(plugin))


def _mark_unstarted(config: pytest.Config) -> None:
    """Another plugin, or a bad value of an option, may end pytest before it has read ours."""
    if config in _STARTED:
        return
    with suppress(Exception):  # Why pytest could not start is the error to tell.
        from execmatrix.producers.checks.profile import option_value
        from execmatrix.producers.results_file import mark_unstarted

        preset = [*config.getini("addopts"), *shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))]
        words = [*preset, *map(str, config.invocation_params.args)]
        if (name := option_value(words, ["--execmatrix"])) and not name.endswith(".py"):
            mark_unstarted(_path_of(config, name), "pytest run")


def _path_of(config: pytest.Config, name: str) -> Path:
    return config.invocation_params.dir / os.path.expanduser(os.path.expandvars(name))  # noqa: PTH111


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A broken conftest ends pytest before it is configured; no earlier file may outlast that."""
    _STARTED.add(early_config)
    if "PYTEST_XDIST_WORKER" not in os.environ:
        _record(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    _STARTED.add(config)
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

    path = _path_of(config, name)
    if path.suffix == ".py":
        raise pytest.UsageError(f"--execmatrix would overwrite {name}; write --execmatrix=FILE")
    try:
        config.pluginmanager.register(Recorder(path, config), "execmatrix-recorder")
    except ExecmatrixError as error:
        raise pytest.UsageError(f"--execmatrix: {error}") from None
