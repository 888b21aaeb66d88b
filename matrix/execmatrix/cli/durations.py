"""Lengths of time on the command line."""

import re
from functools import partial

import click

_SECONDS_IN = {"": 1, "s": 1, "m": 60, "h": 3600}


def _seconds(value: object) -> float:
    match = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?|\.[0-9]+)([smh]?)", str(value).lower())
    if match is None:
        raise click.BadParameter(f"{value!r} is no length of time, such as 90, 1.5, 45m or 2h")
    return float(match[1]) * _SECONDS_IN[match[2]]


seconds_option = partial(click.option, type=_seconds, metavar="SECONDS")
