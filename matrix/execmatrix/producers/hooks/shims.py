"""Shims: small launchers, first on PATH, that switch a hook on and become the real program."""

import hashlib
import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from execmatrix.producers.hooks.loaders import HOOKS, LOADERS, Loader

_SHIMS = "EXECMATRIX_SHIMS"


class Shims:
    """The shims of one launch: none until `install`, and never those of a run around this one."""

    def __init__(self) -> None:
        entries = os.environ["PATH"].split(os.pathsep) if "PATH" in os.environ else []
        self._entries = [entry for entry in entries if entry != os.getenv(_SHIMS)]
        self._folder: Path | None = None
        self._bypasses: dict[str, str] = {}

    def install(self, spare_folder: Path) -> None:
        """They are kept in the user's cache, since a daemon or a build may remember their path."""
        if sys.platform == "win32":
            return  # Most programs there start an .exe alone, and would pass a NAME.cmd by.
        files: dict[str, bytes] = {}
        search = (HOOKS / "shim.sh").read_text("utf-8")
        for name in dict.fromkeys(name for one in LOADERS for name in one.programs.split()):
            if real := self._find(name):
                loaders = [one for one in LOADERS if name in one.programs.split()]
                files |= _posix_shim(name, real, loaders, search)
                if not any(one.script for one in loaders):
                    self._bypasses[name] = real
        digest = hashlib.sha256(b"\0".join(files.values())).hexdigest()[:16]
        cache = Path(os.getenv("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
        for folder in (cache / "execmatrix" / f"bin-{digest}", spare_folder / "bin"):
            if files and folder.is_absolute() and os.pathsep not in str(folder):
                with suppress(OSError):
                    _write(files, folder)
                    self._folder = folder
                    return

    def _find(self, name: str) -> str | None:
        for entry in filter(os.path.isabs, self._entries):
            path = f"{entry}{os.sep}{name}"
            if os.access(path, os.X_OK) and Path(path).is_file():
                return path
        return None

    def bypassed(self, program: str) -> str:
        """The check's own program needs no shim that only puts a variable back."""
        if all(map(os.path.isabs, self._entries)):
            return self._bypasses.get(program, program)
        return program

    def environment(self) -> dict[str, str]:
        variables = dict(os.environ)
        variables.pop(_SHIMS, None)
        if self._entries:
            variables["PATH"] = os.pathsep.join(self._entries)
        if self._folder:
            variables[_SHIMS] = str(self._folder)
            variables["PATH"] = os.pathsep.join((str(self._folder), *self._entries))
        return variables


def _write(files: dict[str, bytes], folder: Path) -> None:
    """Other runs may be at the same work, so each file appears whole."""
    for name, content in files.items():
        if not os.access(folder / name, os.X_OK):
            folder.mkdir(0o755, parents=True, exist_ok=True)
            draft = folder / f".{os.urandom(8).hex()}"
            draft.write_bytes(content)
            draft.chmod(0o755)
            draft.replace(folder / name)


def _posix_shim(name: str, real: str, loaders: list[Loader], search: str) -> dict[str, bytes]:
    """The file's name and content."""
    lines = [
        "#!/bin/sh",
        f"execmatrix_name={shlex.quote(name)} execmatrix_real={shlex.quote(real)}",
        f"execmatrix_hooks={shlex.quote(str(HOOKS))}",
        f"execmatrix_python={shlex.quote(sys.executable)}",
        search,
        'if [ -d "${EXECMATRIX_EVENTS-}" ] && [ -d "$execmatrix_hooks" ]; then',
    ]
    for _, variable, value, separator, script in loaders:
        if variable:
            ours, theirs = shlex.quote(value), f'"${{{variable}:+{separator}${variable}}}"'
            restore = f"export {variable}={ours}{theirs}"
            lines.append(f"case ${{{variable}-}} in *{ours}*) ;; *) {restore} ;; esac")
        if script:
            lines.append(f". {shlex.quote(str(HOOKS / script))}")
    return {name: os.fsencode("\n".join([*lines, "fi", 'exec "$execmatrix_real" "$@"', ""]))}
