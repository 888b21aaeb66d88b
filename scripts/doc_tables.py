"""The docs' generated tables, by the name in their `<!-- generated: NAME -->` marker."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import click

from execmatrix.cli import execmatrix as root
from execmatrix.cli.inventory import markdown as inventory_markdown
from execmatrix.consumers.pr.records import words_table
from execmatrix.contract.rules.catalog import GROUPS
from execmatrix.contract.violation import shown
from execmatrix.contract.vocabulary import OUTCOME_TABLE
from execmatrix.producers.checks.profile import profiles_table
from scripts.api_reference import api_reference


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join(
        f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |" for line in lines
    )


def _codes(values: Iterable[object]) -> str:
    return ", ".join(f"`{value if isinstance(value, str) else shown(value)}`" for value in values)


def _outcomes() -> str:
    rows = [
        list(map(_codes, ([row.outcome], row.ran, row.stages, row.reasons)))
        for row in OUTCOME_TABLE
    ]
    return _table(["Outcome", "`ran`", "`stage`", "`reason.code`"], rows)


def _rules(group: str) -> str:
    return _table(["Rule", "What must hold"], [(f"`{r.id}`", r.sentence) for r in GROUPS[group]])


def _commands() -> str:
    context = click.Context(root)
    commands = {name: root.get_command(context, name) for name in root.list_commands(context)}
    rows = [
        (f"`{name}`", command.get_short_help_str(200))
        for name, command in commands.items()
        if command
    ]
    return _table(["Command", "Does"], rows)


TABLES: dict[str, Callable[[], str]] = {
    "outcomes": _outcomes,
    "commands": _commands,
    "api": api_reference,
    "inventory": inventory_markdown,
    "profiles": profiles_table,
    "github-words": words_table,
    **{f"{group.removesuffix('s')}-rules": partial(_rules, group) for group in GROUPS},
}
