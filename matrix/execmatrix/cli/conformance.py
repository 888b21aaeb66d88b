"""`execmatrix conformance`."""

from typing import Any

import click

from execmatrix.cli import harness_options as shared


@click.command("conformance", cls=shared.ReportingCommand)
@click.option("--participants", metavar="FILE", help="Who takes part, in TOML.  [default: our own]")
@click.option(
    "--only", "names", metavar="NAME", multiple=True, help="Only these rows; * is a wildcard."
)
@shared.out_option
@shared.seed_option
@shared.patience_option
@shared.json_option
def command(as_json: bool, **options: Any) -> None:
    """Run the whole matrix on freshly generated cases.

    Every producer, adapter, consumer and validator gets its cases. Then each producer's and
    adapter's records go through all consumers in turn.

    \b
    Example:
      execmatrix conformance --out reports
    """
    from execmatrix.harness.matrix import conformance

    shared.stop_like_ctrl_c()
    shared.conclude(
        conformance(**options), as_json, options["out"] and f"Reports: {options['out']}"
    )
