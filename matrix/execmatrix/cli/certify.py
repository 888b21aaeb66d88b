"""`execmatrix certify`."""

import re
from typing import Any, get_args

import click
from click.core import ParameterSource

from execmatrix.cli import harness_options as shared
from execmatrix.cli.output import print_json
from execmatrix.protocol.messages import Role


def _shard(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch("([0-9]{1,6})/([0-9]{1,6})", text)):
        raise click.BadParameter("write it as I/N, such as 1/4")
    return int(match[1]), int(match[2])


@click.command(
    "certify", cls=shared.ReportingCommand, context_settings={"allow_interspersed_args": False}
)
@click.option("--role", required=True, type=click.Choice(get_args(Role)))
@click.option("--kit", metavar="KIT", help="For a runner: a shipped kit's name, or a TOML file.")
@shared.out_option
@click.option("--known-failures", metavar="FILE", help="Cases that are known to fail, in TOML.")
@click.option("--list", "only_list", is_flag=True, help="List the cases instead of running them.")
@click.option(
    "--case", "cases", metavar="ID", multiple=True, help="Only these cases; * is a wildcard."
)
@click.option("--rule", "rules", metavar="ID", multiple=True, help="Only the cases of these rules.")
@shared.fail_fast_option
@shared.seed_option
@click.option(
    "--jobs",
    metavar="N",
    type=click.IntRange(1, 256),
    help="Cases side by side.  [default: 4 for a producer, else 1]",
)
@click.option(
    "--shard", metavar="I/N", callback=_shard, help="Only the I-th of N shares of the cases."
)
@click.option(
    "--explore",
    metavar="N",
    type=click.IntRange(0),
    default=0,
    help="Let Hypothesis make up N further cases.",
)
@shared.patience_option
@shared.json_option
@click.argument("program", metavar="-- CMD...", nargs=-1)
def command(
    role: Role, program: tuple[str, ...], only_list: bool, as_json: bool, **options: Any
) -> None:
    """Certify any program that speaks the protocol, or a test runner.

    Exits 0 if every case that ran passed or is a known failure. Only a whole run in which every
    case passed is conformant.

    \b
    Examples:
      execmatrix certify --role producer --out report -- node producer.mjs
      execmatrix certify --role runner --kit pytest -- pytest --junitxml={out}
    """
    if only_list:
        _list_cases(role, options, as_json)
        return
    if not program:
        raise click.UsageError("name the program to certify after --")
    from execmatrix.harness.certify import certify

    if click.get_current_context().get_parameter_source("patience") is ParameterSource.DEFAULT:
        del options["patience"]  # It depends on the role.
    shared.stop_like_ctrl_c()
    shared.conclude_certification(certify(role, program, **options), options["out"], as_json)


def _list_cases(role: Role, options: dict[str, Any], as_json: bool) -> None:
    from tabulate import tabulate

    from execmatrix.harness.cases.selection import select

    cases = [
        {"id": case.id, "rule": case.rule, "description": " ".join(case.description.split())}
        for case in select(role, options["cases"], options["rules"], options["shard"])
    ]
    if as_json:
        print_json({"cases": cases})
    else:
        click.echo(tabulate(cases, tablefmt="plain"))
