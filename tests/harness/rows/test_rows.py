import json
import shlex
import sys

import click
import pytest
from jsonschema import Draft202012Validator

from execfixtures.records import ABSENT, edited, field_paths, record
from execfixtures.seeded_random import SeededRandom
from execfixtures.tables import TYPICAL
from execmatrix.cli import COMMANDS, execmatrix
from execmatrix.contract.rules.catalog import RULES
from execmatrix.formats.registry import EXPORTS, FORMATS
from execmatrix.harness.matrix import conformance, matrix_entries
from execmatrix.harness.rows import row as rows
from execmatrix.harness.rows.catalog import command_rows
from execmatrix.harness.rows.schemas import SchemaCheck
from execmatrix.harness.rows.steps import CASES, load_row_file
from helpers import ROOT

PACKAGE = ROOT / "matrix/execmatrix"
ROWS = {entry.name for entry in matrix_entries(None) if entry.cases}
LINES = [
    shlex.split(step.run)
    for path in CASES.glob("*.toml")
    for case in load_row_file(path).case.values()
    for step in (case, *case.then)
]


def test_every_format_profile_export_and_hook_has_a_row():
    modules = PACKAGE.glob("producers/hooks/runners/*.py")
    runners = {path.stem for path in modules if "\nTABLE = " in path.read_text()}
    due = {
        *FORMATS,
        *(f"profile-{path.stem}" for path in PACKAGE.glob("producers/profiles/*.toml")),
        *(f"export-{name}" for name in EXPORTS),
        *(f"hook-{name.replace('_', '-')}" for name in runners),
    }
    assert due - ROWS == set()


def commands(group, names):
    for name in names:
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from ((name, inner) for _, inner in commands(command, command.commands))
        elif not command.hidden:
            yield name, command


def test_every_command_has_a_case():
    missing = {
        group
        for group, command in commands(execmatrix, COMMANDS)
        if not any(line[:2] == ["execmatrix", group] and command.name in line for line in LINES)
    }
    # These judge nothing; `serve` is what the rows in participants.toml run.
    assert missing <= {"completion", "fixtures", "serve", "score-corpus"}


@pytest.mark.parametrize("name", ["run", "gate", "adapt", "baseline", "claims"])
def test_every_option_has_a_case(name):
    words = {word for line in LINES if line[:2] == ["execmatrix", name] for word in line}
    options = execmatrix.get_command(None, name).params
    missing = {
        o.opts[-1] for o in options if isinstance(o, click.Option) and words.isdisjoint(o.opts)
    }
    # One reader of inputs serves all commands, and has its cases under the gate.
    assert missing <= (set() if name == "gate" else {"--ignore", "--filtered"})


def test_cases_have_their_own_ids_and_known_rules():
    cases = [case for row in command_rows().values() for case in row.cases]
    assert len({case.id for case in cases}) == len(cases)
    assert {case.rule for case in cases} <= set(RULES)


def test_a_case_that_lacks_its_tool_is_unsupported(monkeypatch):
    monkeypatch.setattr(rows, "find_spec", lambda name: None)
    report = conformance(names=["pytest-plugin", "profile-none"])
    assert (report.absent, report.acceptable) == (["pytest-plugin"], True)
    assert {result.outcome for result in report.runs[1].results} == {"unsupported"}


def test_fail_fast_stops_at_the_first_failure_and_names_it_at_once(cli, tmp_path):
    liar = [sys.executable, str(ROOT / "tests/harness/proxy.py"), "answer['verdict'] = 'satisfied'"]
    entry = f"[[participant]]\nname = 'liar'\nrole = 'consumer'\ncommand = {json.dumps(liar)}\n"
    (tmp_path / "p.toml").write_text(entry)
    done = cli("conformance", "--participants", "p.toml", "--fail-fast", "--json", "--seed", "1")
    [run] = json.loads(done.stdout)["runs"]
    outcomes = [result["outcome"] for result in run["results"]]
    assert (done.returncode, outcomes.count("fail"), run["whole"]) == (1, 1, False)
    assert "liar: fail in consumer/" in done.stderr


def test_a_schema_in_parts_judges_as_the_whole_one_does():
    check, rng = SchemaCheck(), SeededRandom(1, "schemas")
    for preset in TYPICAL.values():
        sound = record(rng, preset)
        name = sound["schemaVersion"].replace("/", "-")
        whole = Draft202012Validator(
            json.loads((PACKAGE / f"schemas/{name}.schema.json").read_text())
        )
        for path in [*field_paths(sound), "extra"]:
            for value in (None, "checked", 1, ABSENT):
                changed = edited(sound, {path: value})
                assert bool(check.findings([changed])) != whole.is_valid(changed), (path, value)
