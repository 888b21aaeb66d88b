"""`execmatrix validate`."""

import click

from execmatrix.cli.options import paths_argument
from execmatrix.cli.output import finish, print_faults
from execmatrix.contract.validate import Validation
from execmatrix.support.text import plural


@click.command("validate")
@paths_argument("files", type=click.Path(allow_dash=True))
@click.option("--json", "as_json", is_flag=True, help='Print {"violations": [...]}.')
def command(files: tuple[str, ...], as_json: bool) -> None:
    """Check records against the schema and the rules.

    Names the file, line, field and rule of every fault. Exits 1 if there is one.

    \b
    Example:
      execmatrix validate results.jsonl
    """
    validation = Validation()
    found = (violation for file in files for violation in validation.violations(file))
    count = print_faults(found, as_json)
    records = plural(validation.records, "valid record")
    click.echo(f"invalid: {plural(count, 'violation')}, {records}" if count else records, err=True)
    finish(not count)
