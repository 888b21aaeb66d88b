"""The ways in which hooks get into runners: a variable, a shim on PATH, or both."""

import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple

HOOKS = Path(__file__).parent
# Between the quotes of NODE_OPTIONS, a backslash is an escape.
_NODE_PRELOAD = re.sub(r'["\\]', r"\\\g<0>", str(HOOKS / "node" / "execmatrix-preload.cjs"))


class Loader(NamedTuple):
    """One way in. Each of its programs that is on PATH gets a shim."""

    programs: str = ""
    # The value goes before the user's own. The shims put it back if a script has replaced it.
    variable: str | None = None
    value: str = ""
    separator: str = " "
    # Shell code that the shims run before the real program, relative to this folder.
    script: str | None = None


LOADERS = (
    Loader(
        "python python3 pytest py.test coverage django-admin robot tox nox uv",
        "PYTHONPATH",
        str(HOOKS / "python"),
        os.pathsep,
    ),
    Loader("node", "NODE_OPTIONS", f'--require "{_NODE_PRELOAD}"', script="node/shim.sh"),
    Loader(
        "rspec", "SPEC_OPTS", shlex.join(["--require", str(HOOKS / "ruby/execmatrix_rspec.rb")])
    ),
    Loader("php phpunit", script="php/shim.sh"),
    Loader("go cargo cargo-nextest bats ctest dotnet", script="native/shim.sh"),
)
