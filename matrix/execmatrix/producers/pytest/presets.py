"""The options that pytest takes from its settings file and the environment."""

import configparser
import os
import shlex
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from execmatrix.producers.checks.profile import option_value

# In the order in which pytest looks for them.
_FILES = (
    "pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini",
    "setup.cfg",
)  # fmt: skip


def preset_arguments(arguments: Sequence[str], folder: str) -> list[str]:
    """Settings that cannot be read give nothing: pytest will complain about them itself."""
    with suppress(OSError, ValueError, AttributeError, TypeError, configparser.Error):
        tables = (_pytest_table(path) for path in _candidates(arguments, folder) if path.is_file())
        added = next((table for table in tables if table is not None), {}).get("addopts", [])
        words = shlex.split(added) if isinstance(added, str) else list(map(str, added))
        return words + shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))
    return []


def _candidates(arguments: Sequence[str], folder: str) -> list[Path]:
    if named := option_value(arguments, ("-c", "--config-file")):
        return [Path(folder, named)]
    paths = [os.path.abspath(Path(folder, word.partition("::")[0])) for word in arguments]  # noqa: PTH100
    start = Path(os.path.commonpath([*filter(os.path.exists, paths)] or [os.path.realpath(folder)]))
    places = (start, *start.parents, Path(folder))
    return [place / name for place in places for name in _FILES]


def _pytest_table(path: Path) -> dict[str, Any] | None:
    text = path.read_text("utf-8-sig")
    if path.suffix == ".toml":
        document = tomllib.loads(text)
        table = document.get("tool", document).get("pytest")
        found: dict[str, Any] | None = table and table.get("ini_options", table)
        return found
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    sections = (dict(parser[name]) for name in ("pytest", "tool:pytest") if name in parser)
    return next(sections, {} if "pytest" in path.name else None)
