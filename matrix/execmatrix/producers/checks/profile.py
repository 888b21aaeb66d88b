"""Profiles: what is known about a tool, and finding that tool in a command line."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta
from msgspec.structs import replace

from execmatrix.contract.vocabulary import Kind
from execmatrix.producers.checks.check import Channel, FilesProbe, Naming, declared
from execmatrix.support.config import ConfigTable, NonBlank, load_toml
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.limits import MAX_EXIT_CODE
from execmatrix.support.patterns import matches
from execmatrix.support.process.programs import has_folder, portable_name

# Programs that start the tool which they are given, in an environment of their own.
_LAUNCHERS = (
    "python* -*m", "pypy* -*m", "py -*m", "coverage run -m", "uv run", "uv tool run", "uvx",
    "pipx run", "poetry run", "pipenv run", "pdm run", "hatch run", "pixi run", "conda run",
    "*mamba run", "npx", "npm exec --", "pnpm exec", "pnpm dlx", "yarn", "bunx",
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
BUILT_IN = Path(__file__).parents[1] / "profiles"
USERS = Path(".execmatrix", "profiles")
Attempts = Annotated[int, Meta(ge=1, le=1000)]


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
    if not matches(program, portable_name(command[place])):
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


class ReportRecipe(ConfigTable, frozen=True):
    """A way to get a report: from where the user's options put it, or by adding arguments."""

    format: str | None = None
    channel: Channel = "file"
    path: str | None = None
    options: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()
    # Options that must have these values, or else the report is in another format.
    settings: Mapping[NonBlank, str] = {}
    # The name of the file, where the option names a folder.
    file: str | None = None
    naming: Naming = "own"
    hint: str | None = None
    shown: str | None = None
    # With one of these options the tool writes no such report.
    unless: tuple[str, ...] = ()
    # Options that are removed, each with the words or reason codes that it would have hidden.
    hides: Mapping[NonBlank, tuple[str, ...]] = {}


class Profile(ConfigTable, frozen=True):
    """What is known about one tool. docs/profiles.md explains each key."""

    commands: tuple[NonBlank, ...] = ()
    tool: str | None = None
    kind: Kind | None = None
    version: tuple[str, ...] | None = None
    defaults: Mapping[NonBlank, str] = {}
    drop: tuple[str, ...] = ()
    # The letters of the short options that take no value, so that `-qn` can be taken apart.
    switches: str = ""
    presets: Literal["pytest"] | None = None
    report: ReportRecipe | tuple[ReportRecipe, ...] = ()
    exit: Mapping[str, str] = {}
    markers: Mapping[NonBlank, str] = {}
    output_markers: Mapping[NonBlank, str] = {}
    stops_early: tuple[str, ...] = ()
    files_probe: FilesProbe | None = None
    attempts: Attempts = 1
    wraps: bool = False
    hooks: bool | None = None
    runner: bool = False

    def __post_init__(self) -> None:
        for code in self.exit:
            if not (code.isdecimal() and int(code) <= MAX_EXIT_CODE):
                raise ValueError(f"{code!r} is not an exit code")
        markers = (*self.markers.values(), *self.output_markers.values())
        for word in (*self.exit.values(), *markers):
            declared(word)
        if any(declared(word).outcome == "pass" for word in markers):
            raise ValueError("a marker cannot stand for a pass")


class ProfileMatch(NamedTuple):
    """A profile, with the places of the tool's name and of its own arguments in the command."""

    profile: Profile
    tool_at: int | None
    arguments_at: int


def choose_profile(command: Sequence[str], name: str | None) -> ProfileMatch:
    """The profile with this name or path or, given none, the one that knows the command."""
    if name is None:
        matches = (_match(profile, command) for profile in _candidates(command))
        return next(filter(None, matches), ProfileMatch(Profile(), None, len(command)))
    profile = _named(name)
    if profile.wraps:
        inner = choose_profile(command, None)
        return inner._replace(profile=replace(inner.profile, attempts=profile.attempts))
    return _match(profile, command) or ProfileMatch(profile, None, len(command))


def _match(profile: Profile, command: Sequence[str]) -> ProfileMatch | None:
    for place in tool_places(command):
        for phrase in profile.commands:
            if end := end_of(phrase, command, place):
                return ProfileMatch(profile, place, end)
    return None


def _candidates(command: Sequence[str]) -> Iterator[Profile]:
    yield from map(_load, sorted(USERS.glob("*.toml")))
    # Ours are parsed only if they mention the program, which keeps the start fast.
    names = (portable_name(command[place]) for place in tool_places(command))
    mentions = [f'"{name.rstrip("0123456789.")}' for name in names]
    for path in sorted(BUILT_IN.iterdir()):
        text = path.read_text("utf-8")
        if any(mention in text for mention in mentions):
            yield _load(path)


def _named(name: str) -> Profile:
    if name.lower().endswith(".toml") or has_folder(name):
        return _load(Path(name))
    known = {path.stem: path for folder in (BUILT_IN, USERS) for path in folder.glob("*.toml")}
    short = {stem.partition("-")[0]: known[stem] for stem in sorted(known, reverse=True)}
    if path := known.get(name) or known.get(name.lower()) or short.get(name.lower()):
        return _load(path)
    raise ExecmatrixError(
        f"there is no profile {name!r}; name a .toml file, or one of {', '.join(sorted(known))}"
    )


def _load(path: Path) -> Profile:
    return load_toml(path, Profile)


def profiles_table() -> str:
    """The built-in profiles, in Markdown."""
    rows = ["| Profile | Picked for | Kind | Reads | Exit codes |", "|---|---|---|---|---|"]
    for path in sorted(BUILT_IN.iterdir()):
        profile = _load(path)
        commands = ", ".join(f"`{phrase}`" for phrase in profile.commands if "*" not in phrase)
        formats = ", ".join(dict.fromkeys(str(recipe.format) for recipe in recipes_of(profile)))
        exits = ", ".join(f"{code} {word}" for code, word in profile.exit.items())
        rows.append(f"| `{path.stem}` | {commands} | {profile.kind or ''} | {formats} | {exits} |")
    return "\n".join(rows)


def recipes_of(profile: Profile) -> tuple[ReportRecipe, ...]:
    return profile.report if isinstance(profile.report, tuple) else (profile.report,)
