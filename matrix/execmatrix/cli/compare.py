"""`execmatrix compare`."""

import click

from execmatrix.cli.output import finish, print_faults
from execmatrix.support.text import plural


@click.command("compare")
@click.argument("before", type=click.Path(allow_dash=True))
@click.argument("after", type=click.Path(allow_dash=True))
@click.option("--json", "as_json", is_flag=True, help='Print {"violations": [...]}.')
def command(before: str, after: str, as_json: bool) -> None:
    """Find what a stage did to the records that it passed on.

    Names each conversion, and each invented, changed or dropped fact or record. Exits 1 if there
    is one.

    \b
    Example:
      execmatrix compare before.jsonl after.jsonl
    """
    from execmatrix.contract.compare import find_differences

    count = print_faults(find_differences(before, after), as_json)
    click.echo(plural(count, "difference") if count else "no difference", err=True)
    finish(not count)
