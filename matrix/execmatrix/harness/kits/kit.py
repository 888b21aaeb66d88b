"""The kit file, and the kits that ship with the package."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Annotated

from msgspec import Meta, field

from execfixtures.runner import SCENARIOS
from execmatrix.support.config import ConfigTable, NonBlank, load_toml, normalize_word, word
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.process import ProcessTree

SHIPPED = Path(__file__).with_name("shipped")
PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")

_EVERYWHERE = {"project", "group", "name", "absent", "journal", "flag", "cache"}
# The placeholders that only one kind of snippet may hold, and those of them that it must hold.
_OWN_PLACEHOLDERS = {
    "source": ({"hook", "tests"}, {"tests"}),
    "test": ({"mark", "body"}, {"name", "body"}),
    "note": ({"line"}, {"line"}),
    "path": (set(), {"group"}),
    "hook": ({"body"}, set()),
    "files": ({"body"}, set()),
}

Command = Annotated[list[str], Meta(min_length=1)]


class KitScenario(ConfigTable, frozen=True):
    """How one scenario differs from a project in which every test passes."""

    statement: str = ""
    mark: str = ""
    hook: str = ""
    test: str | None = None
    source: str | None = None
    files: dict[str, str] = field(default_factory=dict)
    args: list[str] = field(default_factory=list)
    # The runner's first version that has the scenario.
    since: Annotated[str, Meta(pattern=r"^[0-9]+(\.[0-9]+)*$")] | None = None
    # The runner tells no reporter, and shows this by its exit code alone.
    exit_code_counts: bool = False
    # Why the runner itself cannot tell this from a good run.
    unknowable: NonBlank | None = None


class Kit(ConfigTable, frozen=True, kw_only=True):
    """How to write tests in one framework. docs/certify-runner.md describes each key."""

    title: NonBlank
    command: Command | None = None
    junit_command: Command | None = None
    version_command: Command | None = None
    prepare: str = ""
    links: list[str] = field(default_factory=list)
    path: NonBlank
    source: str
    test: str
    note: str
    files: dict[str, str] = field(default_factory=dict)
    scenarios: dict[str, KitScenario] = field(default_factory=dict)

    def __post_init__(self) -> None:
        typed = self.scenarios.copy()
        self.scenarios.clear()
        self.scenarios["pass"] = KitScenario()
        self.scenarios.update({word(k, SCENARIOS, "a scenario"): v for k, v in typed.items()})
        for key in ("source", "test", "note", "path"):
            required = _OWN_PLACEHOLDERS[key][1]
            if lacking := required.difference(PLACEHOLDER.findall(getattr(self, key))):
                raise ValueError(f"`{key}` lacks {{{{{min(lacking)}}}}}")
        for place, key, text in self._snippets():
            known = _EVERYWHERE | _OWN_PLACEHOLDERS.get(key, (set(), set()))[0]
            if unknown := set(PLACEHOLDER.findall(text)) - known:
                names = ", ".join(sorted(known))
                raise ValueError(f"`{place}{key}` holds {{{{{min(unknown)}}}}}; it may use {names}")
        added = (path for scenario in self.scenarios.values() for path in scenario.files)
        for path in map(PurePosixPath, (self.path, *self.links, *self.files, *added)):
            if path.is_absolute() or ".." in path.parts or not path.parts:
                raise ValueError(f"the path {path} is not inside the project")

    def _snippets(self) -> Iterator[tuple[str, str, str]]:
        tables: dict[str, ConfigTable] = {f"scenarios.{k}.": v for k, v in self.scenarios.items()}
        for place, table in ({"": self} | tables).items():
            for key in table.__struct_fields__:
                match getattr(table, key):
                    case str(text):
                        yield place, key, text
                    case dict(files) if key == "files":
                        yield from ((place, key, path + text) for path, text in files.items())
                    case list(words) if key == "args":
                        yield place, key, " ".join(words)

    def installed_version(self) -> str | None:
        """The version of the runner on the PATH, or None if it does not tell."""
        if not self.version_command:
            return None
        try:
            with ProcessTree() as tree:
                child = tree.start(self.version_command)
                # pytest 6 tells it on standard error.
                found = re.search(rb"[0-9]+(\.[0-9]+)+", b"\n".join(child.communicate()))
        except OSError:
            return None
        return found[0].decode() if found and child.returncode == 0 else None

    def offered_scenarios(self) -> list[str]:
        """Those that the installed runner has, and can tell from a good run."""
        is_dated = any(scenario.since for scenario in self.scenarios.values())
        version = self.installed_version() if is_dated else None
        return [
            name
            for name in SCENARIOS
            if (scenario := self.scenarios.get(name))
            and not scenario.unknowable
            and not (version and scenario.since and _numbers(version) < _numbers(scenario.since))
        ]


def _numbers(version: str) -> list[int]:
    return list(map(int, version.split(".")))


def shipped_kits() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def kit_path(kit: str) -> Path:
    """The file of a shipped kit's name, or of a path."""
    if normalize_word(kit) in shipped_kits():
        return SHIPPED / f"{normalize_word(kit)}.toml"
    if not Path(kit).is_file():
        names = ", ".join(shipped_kits())
        raise ExecmatrixError(f"the kit {kit} is no file, and none of these: {names}")
    return Path(kit)


def load_kit(kit: str) -> Kit:
    return load_toml(kit_path(kit), Kit)
