"""`execmatrix gate`."""

from typing import Any

import click

from execmatrix.cli.judging import judge, verdict_options
from execmatrix.cli.options import paths_argument
from execmatrix.cli.output import complain, finish, print_json


@click.command("gate")
@paths_argument("files", metavar="FILE...")
@verdict_options
@click.option("--report-only", is_flag=True, help="Show the true verdict, but exit 0 if blocked.")
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
def command(files: tuple[str, ...], report_only: bool, as_json: bool, **options: Any) -> None:
    """Exit 0 only if every required check really passed.

    FILE is a file of records, a tool's own report, a folder or archive of either, or - for
    standard input.

    \b
    Example:
      execmatrix gate reports/ --policy policy.toml --expect lint
      execmatrix gate artifacts/ --against base/
    """
    from execmatrix.consumers.annotations import annotations

    verdict, inputs, text = judge(files, options)
    for remark in inputs.remarks():
        complain(remark)
    if as_json:
        print_json(verdict.as_json())
    else:
        click.echo(text)
    click.echo(annotations(verdict, "warning" if report_only else "error"), nl=False, err=True)
    finish(verdict.satisfied or report_only, answered=not inputs.unreadable)
