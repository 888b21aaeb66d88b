"""`execmatrix summary`."""

from typing import TYPE_CHECKING

import click

from execmatrix.cli.options import input_options, not_blank, revision_option
from execmatrix.cli.output import complain, finish

if TYPE_CHECKING:
    from execmatrix.consumers.summary.model import Rendering


@click.command("summary")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--format",
    "rendering",
    type=click.Choice(["terminal", "markdown", "json", "html"], case_sensitive=False),
    default="terminal",
    show_default=True,
)
@click.option(
    "--claims", metavar="FILE", callback=not_blank, help="Add the states of these claims."
)
@revision_option
@input_options
def command(
    files: tuple[str, ...],
    rendering: "Rendering",
    claims: str | None,
    revision: str | None,
    ignore: tuple[str, ...],
    filtered: bool,
) -> None:
    """Count the outcomes and list the trouble. Exits 0 whatever the outcomes.

    \b
    Example:
      execmatrix summary reports/ --claims claims.toml --format html > summary.html
    """
    from execmatrix.consumers.claims.projection import load_claims
    from execmatrix.consumers.summary.model import summarise
    from execmatrix.formats.inputs.reader import Inputs

    if revision and not claims:
        raise click.UsageError("--revision bears on claims alone; add --claims")
    stated = load_claims(claims) if claims else None
    inputs = Inputs(files, ignore=ignore, filtered=filtered)
    text = summarise(inputs, claims=stated, revision=revision).render(rendering)
    for remark in inputs.remarks():
        complain(remark)
    click.echo(text if rendering == "terminal" else text.encode(), nl=False)
    finish(True, answered=not inputs.problems)
