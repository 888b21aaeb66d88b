"""Exit codes, and the ways in which commands speak."""

import sys
from collections.abc import Iterable
from typing import Any, NoReturn, Protocol

import click

from execmatrix.contract.rules.rule import Rule
from execmatrix.support.markup import json_text
from execmatrix.support.secrets import mask_urls
from execmatrix.support.text import printable

GOOD, NEGATIVE, COULD_NOT_ANSWER = 0, 1, 2


def finish(good: bool, *, answered: bool = True) -> NoReturn:
    sys.exit(COULD_NOT_ANSWER if not answered else GOOD if good else NEGATIVE)


def complain(problem: object) -> None:
    """One line on standard error, whatever characters the problem quotes."""
    click.echo(printable(f"execmatrix: {mask_urls(str(problem))}"), err=True)


def print_json(value: object) -> None:
    click.echo(json_text(value).encode())


class _RuleFault(Protocol):
    """A broken rule that can be printed: a violation or a difference."""

    @property
    def rule(self) -> Rule: ...

    def as_json(self) -> dict[str, Any]: ...


def print_faults(faults: Iterable[_RuleFault], as_json: bool) -> int:
    """Print faults as they are found, with each rule's hint once, and count them."""
    count, hinted, write = 0, set(), sys.stdout.write
    opening = '{"violations": ['
    for count, fault in enumerate(faults, 1):
        if as_json:
            write(opening if count == 1 else ",")
            write(f"\n  {json_text(fault.as_json(), indent=0)}")
        else:
            write(f"{fault}\n" if fault.rule in hinted else f"{fault}\n  {fault.rule.hint}\n")
            hinted.add(fault.rule)
    if as_json:
        write("\n]}\n" if count else opening + "]}\n")
    sys.stdout.flush()
    return count
