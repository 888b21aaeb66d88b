"""`execmatrix conformance`."""

from typing import Any

import click

from execmatrix.cli import harness_options as shared
from execmatrix.cli.output import complain
from execmatrix.support.text import shorten


@click.command("conformance", cls=shared.ReportingCommand)
@click.option("--participants", metavar="FILE", help="Who takes part, in TOML.  [default: our own]")
@click.option(
    "--only", "names", metavar="NAME", multiple=True, help="Only these rows; * is a wildcard."
)
@shared.fail_fast_option
@shared.out_option
@shared.seed_option
@shared.patience_option
@shared.json_option
def command(as_json: bool, **options: Any) -> None:
    """Run the whole matrix on freshly generated cases.

    Every command, profile, format and export gets its cases. Then each producer's and adapter's
    records go through all consumers in turn. A row's first failure is printed at once.

    \b
    Example:
      execmatrix conformance --out reports
    """
    from execmatrix.harness.matrix import conformance

    shared.stop_like_ctrl_c()
    report = conformance(**options, on_failure=lambda line: complain(shorten(line, 300)))
    shared.conclude(report, as_json, options["out"] and f"Reports: {options['out']}")
