"""`execmatrix preview`."""

from typing import Any

import click

from execmatrix.cli.options import input_options, paths_argument
from execmatrix.cli.output import complain, finish, print_json


@click.command("preview")
@click.option(
    "--expect-answer",
    type=click.Choice(["sat", "unsat"], case_sensitive=False),
    help="The solver's answer that means the check holds.",
)
@click.option("--json", "as_json", is_flag=True, help="Every entry of every file.")
@paths_argument("files", metavar="FILE...")
@input_options
def command(
    files: tuple[str, ...], as_json: bool, ignore: tuple[str, ...], filtered: bool, **options: Any
) -> None:
    """Show each old word of a report beside its honest outcome, and how the verdict would change.

    Writes nothing, and exits 0 whatever the verdict.

    \b
    Example:
      execmatrix preview formal-summary-v2.json
    """
    from execmatrix.consumers.preview import describe, preview
    from execmatrix.formats.base.source import AdaptOptions

    previews = [
        preview(file, AdaptOptions(**options), ignore=ignore, filtered=filtered) for file in files
    ]
    if as_json:
        print_json({"files": [one.as_json() for one in previews]})
    else:
        click.echo("\n\n".join(map(describe, previews)))
    problems = [problem for one in previews for problem in one.problems]
    for problem in problems:
        complain(problem)
    finish(True, answered=not problems)
