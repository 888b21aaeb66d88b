"""The file that a command's first word names, and a command as one line of text."""

# ruff: noqa: PTH110, PTH113, PTH118, PTH122 - os.path never raises, and pathlib drops a leading dot.

import errno
import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

# What Windows starts without a shell, in the order in which its shell looks for them.
_LAUNCHERS = (".bat", ".cmd")
_SUFFIXES = (".com", ".exe", *_LAUNCHERS)
_PLAIN_WORD = r"[\w#$*+./:?@\\-]+"
# cmd.exe knows these besides the environment's. Those with an equals sign are hidden.
_BUILT_IN_VARIABLES = (
    r"(?i)__\w+__|=.*|cd|date|time|random|errorlevel|cmdextversion|cmdcmdline"
    r"|highestnumanodenumber|firmware_type"
)


def locate(program: str, folder: str, environment: Mapping[str, str] | None = None) -> Path | None:
    """The file that a launch would run or, failing that, one that it would be refused.

    The folder is searched only if PATH says so, on Windows too.
    """
    places = [""] if has_folder(program) else os.get_exec_path(environment)
    paths = [os.path.join(folder, place, program) for place in places]
    if sys.platform == "win32":
        paths = [os.path.join(folder, place.strip('"'), program) for place in places if place]
        paths = paths or [os.path.join(folder, program)]
        # npm puts a shell script without a suffix beside each launcher.
        suffixes = ("",) if program.lower().endswith(_SUFFIXES) else _SUFFIXES
        paths = [*(path + suffix for path in paths for suffix in suffixes), *paths]
    present = [path for path in paths if os.path.exists(path)]
    runnable = [path for path in present if os.access(path, os.X_OK) and os.path.isfile(path)]
    return next((Path(path).absolute() for path in runnable or present if program), None)


def has_folder(program: str) -> bool:
    return "/" in program or os.sep in program


def portable_name(program: str) -> str:
    """The program's name as it is on every system: `bin/gradlew.bat` is `gradlew` on Windows."""
    name = Path(program).name
    stem, suffix = os.path.splitext(name)
    return stem if sys.platform == "win32" and suffix.lower() in _SUFFIXES else name


def split_command(line: str) -> list[str]:
    """Quotes group words. On Windows a backslash is part of a path. Raises ValueError."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""
    return list(words)


def is_launcher(program: Path) -> bool:
    """Whether Windows would hand it to cmd.exe, which ignores trailing dots and spaces."""
    return program.name.rstrip(". ").lower().endswith(_LAUNCHERS)


def launcher_line(words: Sequence[str], environment: Mapping[str, str]) -> str:
    """A command line on which cmd.exe runs a launcher, and takes its arguments for text.

    Raises OSError for what no quotes protect from it. The message names no argument.
    """
    line = " ".join(map(_quoted, words))
    if "\n" in line or "\r" in line:
        raise OSError(errno.EINVAL, "cmd.exe would cut an argument off at its line break")
    variables = {name.upper() for name in environment}
    for between in line.split("%")[1:-1]:
        name = between.partition(":")[0]
        if name.upper() in variables or re.fullmatch(_BUILT_IN_VARIABLES, name):
            raise OSError(errno.EINVAL, "cmd.exe would take %NAME% in an argument for a variable")
    # No AutoRun commands, no !NAME!, and only the outermost quotes are taken off.
    return f'cmd.exe /d /e:on /v:off /s /c "{line}"'


def _quoted(word: str) -> str:
    if re.fullmatch(_PLAIN_WORD, word):
        return word
    # A doubled quote keeps cmd.exe between quotes, where `\"` would let it out.
    return '"' + re.sub(r'(?<!\\)(\\++)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'
