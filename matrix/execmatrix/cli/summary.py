"""`execmatrix summary`."""

from typing import TYPE_CHECKING, Any

import click

from execmatrix.cli.judging import gate_arguments, read_inputs, verdict_options
from execmatrix.cli.options import not_blank, paths_argument
from execmatrix.cli.output import complain, finish

if TYPE_CHECKING:
    from execmatrix.consumers.summary.model import Rendering, Summary
    from execmatrix.formats.inputs.reader import Inputs


@click.command("summary")
@paths_argument("files", metavar="FILE...")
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
@verdict_options
def command(files: tuple[str, ...], rendering: "Rendering", **options: Any) -> None:
    """Show the gate's verdict, what changed and what blocks. Exits 0 whatever the verdict.

    \b
    Example:
      execmatrix summary artifacts/ --against base/ --policy policy.toml
      execmatrix summary reports/ --claims claims.toml --format html > summary.html
    """
    inputs = read_inputs(files, options)
    text = summary_of(inputs, files, options).render(rendering)
    for remark in inputs.remarks():
        complain(remark)
    click.echo(text if rendering == "terminal" else text.encode(), nl=False)
    finish(True, answered=not inputs.problems)


def summary_of(inputs: "Inputs", files: tuple[str, ...], options: dict[str, Any]) -> "Summary":
    """The summary under the gate's options and `claims`, with advice that names the files."""
    from msgspec.structs import replace

    from execmatrix.consumers.claims.projection import load_claims
    from execmatrix.consumers.gate.advice import advice
    from execmatrix.consumers.summary.model import summarise

    claims = load_claims(options["claims"]) if options["claims"] else None
    summary = summarise(inputs, claims=claims, **gate_arguments(options))
    if summary.verdict.satisfied:
        return summary
    steps = advice(summary.verdict, files, options["policy"], options["job"])
    return replace(summary, next_steps=steps)
