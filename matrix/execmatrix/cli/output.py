"""Exit codes, and the ways in which commands speak."""

import sys
from typing import NoReturn

import click
import msgspec

from execmatrix.support.text import printable

GOOD, NEGATIVE, COULD_NOT_ANSWER = 0, 1, 2


def finish(good: bool, *, answered: bool = True) -> NoReturn:
    sys.exit(COULD_NOT_ANSWER if not answered else GOOD if good else NEGATIVE)


def complain(problem: object) -> None:
    """One line on standard error, whatever characters the problem quotes."""
    click.echo(f"execmatrix: {printable(str(problem))}", err=True)


def print_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value)))
