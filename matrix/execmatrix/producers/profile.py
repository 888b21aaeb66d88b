"""What is known about a tool. Ours and users' profiles are TOML files of one form."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta
from msgspec.structs import replace

from execmatrix.contract.vocabulary import Kind
from execmatrix.producers.check import Channel, Naming, declared
from execmatrix.producers.commands import end_of, tool_places
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.settings import Phrase, Table, load_toml

BUILT_IN = Path(__file__).with_name("profiles")
USERS = Path(".execmatrix", "profiles")
Attempts = Annotated[int, Meta(ge=1, le=1000)]


class ReportRecipe(Table, frozen=True):
    """How to get a report: from where the user's options put it, or by adding arguments."""

    format: str | None = None
    channel: Channel = "file"
    path: str | None = None
    options: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()
    # Options that must have these values, or else the report is in another format.
    settings: Mapping[Phrase, str] = {}
    # The name of the file, where the option names a folder.
    file: str | None = None
    naming: Naming = "own"
    hint: str | None = None
    shown: str | None = None
    # With one of these options the tool writes no such report.
    unless: tuple[str, ...] = ()
    # Options that are removed, each with the words or reason codes that it would have hidden.
    hides: Mapping[Phrase, tuple[str, ...]] = {}


class Profile(Table, frozen=True):
    """docs/run.md explains each key."""

    commands: tuple[Phrase, ...] = ()
    tool: str | None = None
    kind: Kind | None = None
    version: tuple[str, ...] | None = None
    defaults: Mapping[Phrase, str] = {}
    drop: tuple[str, ...] = ()
    # The letters of the short options that take no value, so that `-qn` can be taken apart.
    switches: str = ""
    presets: Literal["pytest"] | None = None
    report: ReportRecipe | tuple[ReportRecipe, ...] = ()
    exit: Mapping[str, str] = {}
    markers: Mapping[Phrase, str] = {}
    attempts: Attempts = 1
    wraps: bool = False
    hooks: bool | None = None

    def __post_init__(self) -> None:
        for code in self.exit:
            if not (code.isdecimal() and int(code) < 256):
                raise ValueError(f"{code!r} is not an exit code")
        for word in (*self.exit.values(), *self.markers.values()):
            declared(word)
        if any(declared(word).outcome == "pass" for word in self.markers.values()):
            raise ValueError("a marker cannot stand for a pass")


class Match(NamedTuple):
    """A profile, with the places of the tool's name and of its own arguments in the command."""

    profile: Profile
    tool_at: int | None
    arguments_at: int


def choose_profile(command: Sequence[str], name: str | None) -> Match:
    """The profile with this name or path or, given none, the one that knows the command."""
    if name is None:
        matches = (_match(profile, command) for profile in _candidates(command))
        return next(filter(None, matches), Match(Profile(), None, len(command)))
    profile = _named(name)
    if profile.wraps:
        inner = choose_profile(command, None)
        return inner._replace(profile=replace(inner.profile, attempts=profile.attempts))
    return _match(profile, command) or Match(profile, None, len(command))


def _match(profile: Profile, command: Sequence[str]) -> Match | None:
    for place in tool_places(command):
        for phrase in profile.commands:
            if end := end_of(phrase, command, place):
                return Match(profile, place, end)
    return None


def _candidates(command: Sequence[str]) -> Iterator[Profile]:
    yield from map(_load, sorted(USERS.glob("*.toml")))
    # Ours are parsed only if they mention the program, which keeps the start fast.
    mentions = [f'"{Path(command[place]).name}' for place in tool_places(command)]
    for path in sorted(BUILT_IN.iterdir()):
        text = path.read_text("utf-8")
        if any(mention in text for mention in mentions):
            yield _load(path)


def _named(name: str) -> Profile:
    if name.lower().endswith(".toml") or "/" in name:
        return _load(Path(name))
    known = {path.stem: path for folder in (BUILT_IN, USERS) for path in folder.glob("*.toml")}
    short = {stem.partition("-")[0]: path for stem, path in known.items()}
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
