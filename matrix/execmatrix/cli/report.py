"""`execmatrix report`."""

import click

from execmatrix.cli import harness_options as shared
from execmatrix.cli.options import paths_argument
from execmatrix.cli.output import finish, print_json
from execmatrix.support.text import printable


@click.group("report")
def command() -> None:
    """Merge or compare the harness's reports.

    \b
    Example:
      execmatrix report diff last-release/ report/
    """


@command.command(cls=shared.ReportingCommand)
@paths_argument("shards", type=click.Path())
@shared.out_option
@shared.json_option
def merge(shards: tuple[str, ...], out: str | None, as_json: bool) -> None:
    """Put the reports of `certify --shard` together.

    Shards that hold every case and ran with one --seed earn the certificate.

    \b
    Example:
      execmatrix report merge shard-1 shard-2 --out report
    """
    from execmatrix.harness.reports.merge import merge_reports

    shared.stop_like_ctrl_c()
    shared.conclude_certification(merge_reports(shards, out), out, as_json)


@command.command()
@click.argument("before", type=click.Path())
@click.argument("after", type=click.Path())
@click.option("--json", "as_json", is_flag=True, help="Print the four lists as JSON.")
def diff(before: str, after: str, as_json: bool) -> None:
    """List newly failing, fixed, new and vanished cases.

    Exits 1 if a case newly fails.

    \b
    Example:
      execmatrix report diff last-release/report.json report/report.json
    """
    from execmatrix.harness.reports.merge import compare_reports

    changes = compare_reports(before, after)
    if as_json:
        print_json(changes._asdict())
    else:
        for name, cases in changes._asdict().items():
            click.echo(f"{name.replace('_', ' ')}: {len(cases)}")
            click.echo("".join(f"  {printable(case)}\n" for case in cases), nl=False)
    finish(not changes.newly_failing)
