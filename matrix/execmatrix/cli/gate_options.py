"""The options that every command with a gate's verdict shares."""

from collections.abc import Callable
from typing import TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., object])


def not_blank(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    """An unset shell variable must not switch a check off."""
    if value is not None and not value.strip():
        raise click.BadParameter("it is empty")
    return value


def gate_options(command: Command) -> Command:
    """Adds the parameters `policy: str | None` and `allow: tuple[str, ...]`, for `load_policy`."""
    allow = click.option(
        "--allow",
        metavar="OUTCOME[:PATTERN]",
        multiple=True,
        help="Tolerate this outcome, for all subjects or for those that fit the pattern."
        " OUTCOME/REASON names one reason, such as skip/no-checks.",
    )
    policy = click.option(
        "--policy",
        metavar="FILE",
        callback=not_blank,
        help="A TOML policy: what is expected, optional and tolerated.",
    )
    return policy(allow(command))


revision_option = click.option(
    "--revision",
    metavar="REV",
    callback=not_blank,
    help="Accept only results that state exactly this revision.",
)
