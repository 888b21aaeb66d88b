"""Exports that are imported on first use, listed once: as imports under `if TYPE_CHECKING`."""

import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path


@cache
def exports_of(file: str) -> dict[str, str]:
    """The module of each name that this source file imports `as` itself."""
    found = re.findall(r"from (\S+) import \W*(\w+) as \2", Path(file).read_text("utf-8"))
    return {name: module for module, name in found}


def lazy_exports(
    package: str, file: str
) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`."""

    def get(name: str) -> object:
        if name == "__all__":
            return list(exports_of(file))
        if name.startswith("_") or name not in exports_of(file):
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(exports_of(file)[name]), name)

    return get, lambda: list(exports_of(file))
