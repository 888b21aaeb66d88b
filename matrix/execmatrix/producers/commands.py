"""Finding a tool, and its options, in a command line."""

import re
from collections.abc import Container, Sequence
from pathlib import Path

from execmatrix.support.patterns import matches

# Programs that start the tool which they are given, in an environment of their own.
_LAUNCHERS = (
    "python* -*m", "pypy* -*m", "coverage run -m", "uv run", "uv tool run", "uvx", "pipx run",
    "poetry run", "pipenv run", "pdm run", "hatch run", "pixi run", "conda run", "*mamba run",
    "npx", "npm exec --", "pnpm exec", "pnpm dlx", "yarn", "bunx",
    "env", "nice", "ionice", "nohup", "stdbuf", "taskset", "time", "timeout", "xvfb-run",
)  # fmt: skip
# Their options that take a value, which may be the name of a tool.
_VALUED = frozenset((
    "--with", "--from", "--extra", "--group", "--package", "-p", "--python", "--project",
    "--directory", "--spec", "--no", "--name", "--signal", "-n", "-u", "-e", "-s",
))  # fmt: skip
# An option, an assignment, a length of time or a list of processors.
_LAUNCHERS_OWN = re.compile(r"-|\w+=|[\d.,-]+[smhd]?$")
_ATTACHED_MODULE = re.compile(r"(-[bBdEIOPqsSuv]*m)(.+)")


def with_module_apart(command: list[str]) -> list[str]:
    """`python -mpytest` as `python -m pytest`, so that the tool has a place of its own."""
    for place in tool_places(command):
        end = end_of("python* -*m*", command, place)
        if end and (attached := _ATTACHED_MODULE.fullmatch(command[end - 1])):
            return [*command[: end - 1], *attached.groups(), *command[end:]]
    return command


def tool_places(command: Sequence[str]) -> list[int]:
    """Where the first program stands, and each that a launcher before it starts."""
    places = [0]
    while True:
        ends = (end_of(launcher, command, places[-1]) for launcher in _LAUNCHERS)
        if (place := next(filter(None, ends), None)) is None:
            return places
        while place < len(command) and _LAUNCHERS_OWN.match(command[place]):
            place += 2 if command[place] in _VALUED else 1
        if place >= len(command):
            return places
        places.append(place)


def end_of(phrase: str, command: Sequence[str], place: int) -> int | None:
    """The position after a phrase such as `go test`, if it starts at this place.

    Options may stand between its words, each with one value.
    """
    program, *words = phrase.split()
    if not matches(program, Path(command[place]).name):
        return None
    for position in range(place + 1, len(command)):
        if not words:
            return position
        if matches(words[0], command[position]):
            del words[0]
            continue
        before = command[position - 1]
        is_value = before.startswith("-") and "=" not in before
        if command[position] == "-c" or not (is_value or command[position].startswith("-")):
            return None
    return None if words else len(command)


def without_options(arguments: Sequence[str], names: Container[str], switches: str) -> list[str]:
    """The arguments less these options, also where short ones are joined as in `-qn`."""
    kept: list[str] = []
    for position, word in enumerate(arguments):
        if word == "--":
            return [*kept, *arguments[position:]]
        is_joined = word[:1] == "-" and word[1:] and set(word[1:]) <= set(switches)
        options = [f"-{letter}" for letter in word[1:]] if is_joined else [word]
        kept += (option for option in options if option not in names)
    return kept


def option_value(arguments: Sequence[str], names: Sequence[str]) -> str | None:
    """The last value given to one of these options; empty if it has none."""
    value = None
    for position, argument in enumerate(arguments):
        name, equals, attached = argument.partition("=")
        if name in names:
            value = attached if equals else "".join(arguments[position + 1 : position + 2])
    return value
