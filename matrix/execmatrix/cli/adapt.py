"""`execmatrix adapt`."""

import sys
from typing import Any

import click

from execmatrix.cli.format_choice import FormatChoice
from execmatrix.cli.options import input_options, not_blank, paths_argument
from execmatrix.cli.output import complain, finish
from execmatrix.contract.io.writer import stream_records
from execmatrix.formats.registry import FORMATS


@click.command("adapt")
@click.option(
    "--format",
    type=FormatChoice(FORMATS),
    metavar="FORMAT",
    help=f"Needed only for z3, cvc5 and spin. One of: {', '.join(FORMATS)}.",
)
@click.option("--exit-code", type=int, metavar="N", help="How the tool exited.")
@click.option(
    "--expect-answer",
    type=click.Choice(["sat", "unsat"], case_sensitive=False),
    help="The solver's answer that means the check holds.",
)
@click.option(
    "--threshold-ms",
    type=click.FloatRange(min=0),
    metavar="MS",
    help="The longest mean time with which a benchmark passes.",
)
@click.option("--revision", metavar="REV", help="The commit that was checked.")
@click.option(
    "--job", metavar="NAME", callback=not_blank, help="The CI job that wrote the reports."
)
@paths_argument("files", metavar="FILE...")
@input_options
def command(
    files: tuple[str, ...], ignore: tuple[str, ...], filtered: bool, **options: Any
) -> None:
    """Turn tools' reports into records, on standard output.

    FILE is a report, a folder or archive of them, or - for standard input. Exits 0 whatever
    the outcomes. A file that cannot be read gives an unresolved record and exit 2.

    \b
    Example:
      execmatrix adapt --exit-code 1 junit.xml > results.jsonl
      z3 proof.smt2 | execmatrix adapt --format z3 --expect-answer unsat -
    """
    from execmatrix.formats.base.source import AdaptOptions
    from execmatrix.formats.inputs.reader import Inputs

    inputs = Inputs(files, AdaptOptions(**options), ignore=ignore, filtered=filtered, linked=True)
    stream_records(inputs, sys.stdout.buffer)
    for remark in inputs.remarks():
        complain(remark)
    finish(True, answered=not inputs.problems)
