"""`execmatrix export`."""

import sys

import click

from execmatrix.cli.format_choice import FormatChoice
from execmatrix.cli.options import input_options, paths_argument
from execmatrix.cli.output import complain, finish
from execmatrix.formats.registry import EXPORTS, export


@click.command("export")
@click.option(
    "--to",
    required=True,
    type=FormatChoice(EXPORTS),
    help="The format to write.",
)
@paths_argument("files", metavar="FILE...")
@input_options
def command(to: str, files: tuple[str, ...], ignore: tuple[str, ...], filtered: bool) -> None:
    """Write records in another format, on standard output.

    FILE holds records or a report, or is a folder or - for standard input. Each entry carries its
    exact record, so `adapt` gives it back. What other readers lose is said on standard error.

    \b
    Example:
      execmatrix export --to junit results.jsonl > junit.xml
    """
    from execmatrix.formats.inputs.reader import Inputs

    inputs = Inputs(files, ignore=ignore, filtered=filtered)
    losses = export(inputs, to, sys.stdout.buffer)
    for remark in [*(f"lost in {to}: {loss}" for loss in losses), *inputs.remarks()]:
        complain(remark)
    finish(True, answered=not inputs.problems)
