"""The options that every command which reads files and folders shares."""

import click

from execmatrix.cli.gate_options import Command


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
