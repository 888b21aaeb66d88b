"""Cases as data: the TOML files in `cases/`, one for each row. docs/matrix.md has their keys."""

import re
import shlex
import sys
import tomllib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from execfixtures.records import edited, outcome_of, record
from execmatrix.harness.results import Finding
from execmatrix.harness.rows.github import PullRequestState, loopback_github
from execmatrix.harness.rows.row import Row, RowCase, Workspace, differing
from execmatrix.harness.rows.stand_ins import install_recording
from execmatrix.protocol.commands import CommandResult, as_lines, parse_lines
from execmatrix.protocol.messages import Json, Role
from execmatrix.support.config import ConfigTable
from execmatrix.support.errors import InputError
from execmatrix.support.patterns import matches

CASES = Path(__file__).with_name("cases")
_RESULTS = "out.jsonl"
_FACT = re.compile(r'([\w.-]+)=("[^"]*"|\S+)')
# What a record is taken to state unless its description says otherwise.
_USUAL = {"required": True, "artifactStatus": "real"}
_ABSENT = "nothing"
_STARTS_PROGRAMS = "^(?!execmatrix )|^execmatrix (run|task) | -- "


class Step(ConfigTable, frozen=True, kw_only=True):
    """One command line, the files that it finds, and what must come of it."""

    run: str
    exit: int
    files: dict[str, str] = msgspec.field(default_factory=dict)
    given: dict[str, list[str]] = msgspec.field(default_factory=dict)
    stdin: str = ""
    env: dict[str, str] = msgspec.field(default_factory=dict)
    records: list[str] | None = None
    json: dict[str, Any] = msgspec.field(default_factory=dict)
    shows: tuple[str, ...] = ()
    hides: tuple[str, ...] = ()


class StepsCase(Step, frozen=True, kw_only=True):
    """A first step, with the setting that the steps after it share."""

    rule: str | None = None
    tools: dict[str, str] = msgspec.field(default_factory=dict)
    replays: str | None = None
    github: PullRequestState | None = None
    programs: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    then: tuple[Step, ...] = ()

    @property
    def absent_shell(self) -> tuple[str, ...]:
        """The programs that cases start are POSIX's or shell scripts, which Windows cannot run."""
        lines = (step.run for step in (self, *self.then) if sys.platform == "win32")
        return ("a POSIX shell",) * any(re.search(_STARTS_PROGRAMS, line) for line in lines)


class RowFile(ConfigTable, frozen=True, kw_only=True):
    """A row's file. Its cases share `files`, `given`, `env` and `modules`.

    With `variants` there is a row for each, whose value replaces `{variant}` in the command lines.
    """

    role: Role
    rule: str
    case: dict[str, StepsCase]
    files: dict[str, str] = msgspec.field(default_factory=dict)
    given: dict[str, list[str]] = msgspec.field(default_factory=dict)
    env: dict[str, str] = msgspec.field(default_factory=dict)
    modules: tuple[str, ...] = ()
    variants: dict[str, str] = msgspec.field(default_factory=dict)
    files_from: str | None = None

    def whole_cases(self) -> dict[str, StepsCase]:
        shared = load_row_file(CASES / f"{self.files_from}.toml").files if self.files_from else {}
        return {
            name: replace(
                case,
                rule=case.rule or self.rule,
                files=shared | self.files | case.files,
                given=self.given | case.given,
                env=self.env | case.env,
                modules=self.modules + case.modules,
            )
            for name, case in self.case.items()
        }


def load_row_file(path: Path) -> RowFile:
    try:
        return msgspec.convert(tomllib.loads(path.read_text("utf-8")), RowFile)
    except ValueError as error:
        raise InputError(str(path), str(error)) from None


def stored_rows() -> Iterator[Row]:
    for path in sorted(CASES.glob("*.toml")):
        file = load_row_file(path)
        for row, variant in (file.variants or {path.stem: ""}).items():
            cases = [
                RowCase(
                    f"{row}/{name}",
                    case.rule or file.rule,
                    f"`{case.run.replace('{variant}', variant)}`"
                    + (", and the steps after it" if case.then else ""),
                    partial(_examine, case, f"{path.stem}/{name}", variant),
                    case.programs + case.absent_shell,
                    case.modules,
                )
                for name, case in file.whole_cases().items()
            ]
            yield Row(row, file.role, cases)


def _examine(case: StepsCase, name: str, variant: str, space: Workspace) -> Iterator[Finding]:
    if case.replays:
        install_recording(space, case.replays, name)
    return run_steps(case, variant, space)


def run_steps(case: StepsCase, variant: str, space: Workspace) -> Iterator[Finding]:
    for module in case.modules:
        space.install_module(module)
    for tool, script in case.tools.items():
        space.install(tool, script)
    with ExitStack() as stack:
        if case.github:
            space.environment |= stack.enter_context(loopback_github(case.github))
        for step in (case, *case.then):
            _lay_out(step, space)
            step = replace(step, run=step.run.replace("{variant}", variant))
            done = space.run(shlex.split(step.run), step.stdin.encode())
            if findings := list(_judge(case.rule or "", step, done, space)):
                yield from findings
                return


def _lay_out(step: Step, space: Workspace) -> None:
    space.environment |= step.env
    for name, text in step.files.items():
        space.write(name, text.encode())
    for name, descriptions in step.given.items():
        records = [
            edited(record(space.rng, preset, subject, observed=False), facts)
            for preset, subject, facts in map(_parts, descriptions)
        ]
        space.records += records
        space.write(name, as_lines(records))


def _parts(description: str) -> tuple[str, str, Json]:
    """Of `WORD SUBJECT | path=value ...`. A value is JSON, or else a bare word."""
    head, _, facts = description.partition(" | ")
    word, _, subject = head.partition(" ")
    return word, subject, {path: _value(text) for path, text in _FACT.findall(facts)}


def _value(text: str) -> object:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:
        return text


def _judge(rule: str, step: Step, done: CommandResult, space: Workspace) -> Iterator[Finding]:
    yield from differing(rule, f"the exit code of `{step.run}`", step.exit, done.exit_code)
    file = space.folder / _RESULTS
    if step.records is not None:
        is_in_file = _RESULTS in step.run and file.exists()
        records = parse_lines(file.read_text("utf-8")) if is_in_file else done.records()
        space.records += records
        yield from _records(rule, step.records, records)
    document = done.json() if step.json else None
    for path, expected in step.json.items():
        if not _fits(expected, got := _at(document, path)):
            yield Finding(rule, f"{path} of `{step.run}`", str(expected), str(got))
    output = f"{done.stdout}\n{done.stderr}"
    lines = [line.strip() for line in output.splitlines()]
    for pattern in step.shows:
        if not any(matches(pattern, line) for line in lines):
            yield Finding(rule, f"the output of `{step.run}`", f"a line {pattern}", output)
    kept = output + (file.read_text("utf-8") if file.exists() else "")
    for text in step.hides:
        if text in kept:
            yield Finding(rule, f"the output of `{step.run}`", f"no {text}", kept)


def _records(rule: str, descriptions: list[str], records: list[Json]) -> Iterator[Finding]:
    """Each description takes the first record that fits it, and no record may be left."""
    left, unmet = list(records), []
    for description in descriptions:
        if found := next((each for each in left if _describes(description, each)), None):
            left.remove(found)
        else:
            unmet.append(description)
    if unmet or left:
        paths = [path for each in unmet for path in _parts(each)[2]]
        got = "; ".join(_description(each, paths) for each in left)
        yield Finding(rule, "the records", "; ".join(unmet) or "no more", got or "no such record")


def _describes(description: str, found: Json) -> bool:
    word, subject, facts = _parts(description)
    return (
        word == _word(found)
        and matches(subject, found["subject"]["id"])
        and all(_fits(value, _at(found, path)) for path, value in (_USUAL | facts).items())
    )


def _word(found: Json) -> str:
    outcome = outcome_of(found)
    return outcome if outcome == "pass" else f"{outcome}/{found['reason']['code']}"


def _description(found: Json, paths: list[str]) -> str:
    unusual = [path for path, value in _USUAL.items() if found[path] != value]
    facts = (f"{path}={_at(found, path)}" for path in dict.fromkeys([*unusual, *paths]))
    return f"{_word(found)} {found['subject']['id']} | {' '.join(facts)}".removesuffix(" | ")


def _at(value: Any, path: str) -> Any:
    """The value at a path such as tool.id.

    In a list, a number picks one item, `key=text` those that have that value, and a key all.
    """
    key, _, rest = path.partition(".")
    if not path:
        return value
    if isinstance(value, list) and "=" in key:
        name, _, wanted = key.partition("=")
        return _at([item for item in value if _at(item, name) == wanted], rest)
    if isinstance(value, list) and not key.isdigit():
        return [_at(item, path) for item in value]
    try:
        return _at(value[int(key) if isinstance(value, list) else key], rest)
    except (LookupError, TypeError):
        return _ABSENT


def _fits(expected: object, got: object) -> bool:
    """Text is a pattern, and TOML's "null" stands for the null that TOML lacks."""
    if isinstance(expected, str):
        return matches(expected, got) if isinstance(got, str) else (expected, got) == ("null", None)
    return expected == got
