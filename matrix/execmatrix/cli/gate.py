"""`execmatrix gate`."""

import click

from execmatrix.cli.options import gate_options, input_options, revision_option
from execmatrix.cli.output import complain, finish, print_json


@click.command("gate")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--expect",
    metavar="SUBJECT",
    multiple=True,
    help="This subject must be present, and its records are required. * is a wildcard.",
)
@click.option(
    "--expect-from",
    metavar="FILE",
    multiple=True,
    help="Every subject of this earlier run must be present.",
)
@revision_option
@gate_options
@click.option("--report-only", is_flag=True, help="Show the true verdict, but exit 0 if blocked.")
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
@input_options
def command(
    files: tuple[str, ...],
    expect: tuple[str, ...],
    expect_from: tuple[str, ...],
    revision: str | None,
    policy: str | None,
    allow: tuple[str, ...],
    report_only: bool,
    as_json: bool,
    ignore: tuple[str, ...],
    filtered: bool,
) -> None:
    """Exit 0 only if every required check really passed.

    FILE is a file of records, a tool's own report, a folder or archive of either, or - for
    standard input.

    \b
    Example:
      execmatrix gate reports/ --policy policy.toml --expect lint
    """
    from execmatrix.consumers.gate.evaluate import gate
    from execmatrix.consumers.gate.policy import load_policy
    from execmatrix.consumers.gate.text import describe
    from execmatrix.formats.inputs.reader import Inputs

    rules = load_policy(policy, allow)
    inputs = Inputs(files, ignore=ignore, filtered=filtered)
    earlier = Inputs(expect_from, ignore=ignore, filtered=filtered) if expect_from else None
    verdict = gate(inputs, expect=expect, expect_from=earlier, revision=revision, policy=rules)
    for remark in inputs.remarks():
        complain(remark)
    if as_json:
        print_json(verdict.as_json())
    else:
        click.echo(describe(verdict, files, policy))
    finish(verdict.satisfied or report_only, answered=not inputs.unreadable)
