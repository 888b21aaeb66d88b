"""The options that several commands share."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., object])


def not_blank(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    """An unset shell variable must not switch a check off."""
    if value is not None and not value.strip():
        raise click.BadParameter("it is empty")
    return value


def _expanded(_context: click.Context, _: click.Parameter, words: Sequence[str]) -> tuple[str, ...]:
    """Windows leaves wildcards to the program. One without a match is a missing file."""
    if sys.platform != "win32":
        return tuple(words)
    import glob  # Slow to import.

    def matches(word: str) -> list[str]:
        found = glob.glob(word.replace("[", "[[]"), recursive=True) if "*" in word else []  # noqa: PTH207
        return sorted(path.replace(os.sep, "/") for path in found)

    return tuple(path for word in words for path in matches(word) or [word])


paths_argument = partial(click.argument, nargs=-1, required=True, callback=_expanded)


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


def input_options(command: Command) -> Command:
    """Adds the parameters `ignore: tuple[str, ...]` and `filtered: bool`, for `Inputs`."""
    ignore = click.option(
        "--ignore",
        metavar="PATTERN",
        multiple=True,
        help="In folders and archives, pass over what fits this glob, such as '*.trx'.",
    )
    filtered = click.option(
        "--filtered",
        is_flag=True,
        help="Records were taken out of execmatrix's files on purpose.",
    )
    return ignore(filtered(command))


_NUMBER = r"([0-9]{1,9}(?:\.[0-9]+)?|\.[0-9]+)"
_LENGTH = rf"(?:{_NUMBER}d)?(?:{_NUMBER}h)?(?:{_NUMBER}m)?(?:{_NUMBER}s?)?"


def _seconds(value: object) -> float:
    text = str(value).lower()
    match = re.fullmatch(_LENGTH, text)
    # The 30 of 1h30 may be meant as minutes.
    if not match or not text or (text[-1].isdigit() and text != match[4]):
        raise click.BadParameter(f"{value!r} is no length of time, such as 90, 1.5, 45m or 1h30m")
    parts = zip(match.groups("0"), (86_400, 3600, 60, 1), strict=True)
    return sum(float(number) * seconds for number, seconds in parts)


seconds_option = partial(click.option, type=_seconds, metavar="SECONDS")
