"""Calling an `execmatrix` command as users do: by its arguments, streams and exit code."""

import os
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, chdir, contextmanager
from importlib import import_module
from itertools import count
from typing import IO, Any, NamedTuple

import msgspec

from execmatrix.protocol.messages import Json
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.files import StrPath
from execmatrix.support.process import ProcessTree
from execmatrix.support.text import shorten

# Starting a process costs as much as a hundred calls of the command's `main`.
_CALLS_PER_PROCESS = 300
_calls = count(1)


class CommandResult(NamedTuple):
    """How a command ended, and what it wrote."""

    arguments: Sequence[str]
    exit_code: int
    stdout: str
    stderr: str

    def require_exit(self, *codes: int) -> "CommandResult":
        if self.exit_code not in codes:
            due = " or ".join(map(str, codes))
            problem = f"exited with {self.exit_code}, not {due}: {shorten(self.stderr, 400)}"
            raise ExecmatrixError(f"`{self.arguments[0]}` {problem}")
        return self

    def json(self) -> Any:
        return msgspec.json.decode(self.stdout)

    def records(self) -> list[Json]:
        return parse_lines(self.stdout)


def parse_lines(text: str) -> list[Json]:
    return [msgspec.json.decode(line) for line in text.split("\n") if line.strip()]


def as_lines(records: Sequence[Json]) -> bytes:
    return msgspec.json.Encoder().encode_lines(records)


def as_toml(table: Mapping[str, object]) -> bytes:
    """A TOML file of inline values, without the keys whose value is None."""
    return "\n".join(_pairs(table)).encode()


def _pairs(table: Mapping[str, object]) -> list[str]:
    return [f"{_toml(key)} = {_toml(value)}" for key, value in table.items() if value is not None]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(_pairs(value)) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return msgspec.json.encode(value).decode().replace("\x7f", r"\u007f")


def call(
    *arguments: str,
    folder: StrPath = os.curdir,
    environment: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    as_process: bool | None = None,
) -> CommandResult:
    """Run the command's `main` here, or as a process; by default, one call in some hundred is."""
    if next(_calls) % _CALLS_PER_PROCESS == 0 if as_process is None else as_process:
        command = [sys.executable, "-P", "-m", "execmatrix", *arguments]
        return launch(command, folder, environment, stdin)._replace(arguments=arguments)
    with _stream_files(stdin) as files:
        with chdir(folder), _environment(environment), _standard_streams(files):
            code = _main(arguments)
        return CommandResult(arguments, code, _written(files[1]), _written(files[2]))


def launch(
    command: Sequence[str], folder: StrPath, environment: Mapping[str, str] | None, stdin: bytes
) -> CommandResult:
    """Run any program to its end."""
    with _stream_files(stdin) as files, ProcessTree() as tree:
        code = tree.start(
            command, folder, environment, stdin=files[0], stdout=files[1], stderr=files[2]
        ).wait()
        return CommandResult(command, code, _written(files[1]), _written(files[2]))


@contextmanager
def _stream_files(stdin: bytes) -> Iterator[Sequence[IO[bytes]]]:
    with ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile(buffering=0)) for _ in range(3)]
        files[0].write(stdin)
        files[0].seek(0)
        yield files


def _main(arguments: Sequence[str]) -> int:
    earlier, sys.argv = sys.argv, ["execmatrix", *arguments]
    try:
        # By its name, as the installed script does: this layer knows nothing else of that one.
        import_module("execmatrix.cli").main()
    except SystemExit as end:
        return int(end.code or 0)
    finally:
        sys.argv = earlier
    return 0


def _written(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


@contextmanager
def _environment(variables: Mapping[str, str] | None) -> Iterator[None]:
    if variables is None:
        yield
        return
    earlier = dict(os.environ)
    _set_environment(variables)
    try:
        yield
    finally:
        _set_environment(earlier)


def _set_environment(variables: Mapping[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)


@contextmanager
def _standard_streams(files: Sequence[IO[bytes]]) -> Iterator[None]:
    """Both Python's streams and the descriptors, which the tools of `run` write to."""
    earlier = sys.stdin, sys.stdout, sys.stderr
    saved = [os.dup(number) for number in range(3)]
    for number, file in enumerate(files):
        os.dup2(file.fileno(), number)
    streams: list[Any] = [
        os.fdopen(number, mode, encoding="utf-8", errors="backslashreplace", closefd=False)
        for number, mode in enumerate("rww")
    ]
    sys.stdin, sys.stdout, sys.stderr = streams
    try:
        yield
    finally:
        sys.stdin, sys.stdout, sys.stderr = earlier
        for number, (stream, descriptor) in enumerate(zip(streams, saved, strict=True)):
            stream.close()
            os.dup2(descriptor, number)
            os.close(descriptor)
