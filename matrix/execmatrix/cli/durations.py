"""Lengths of time on the command line."""

import re
from functools import partial

import click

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
