"""`execmatrix inventory`."""

from typing import TYPE_CHECKING

import click

from execmatrix.cli.format_choice import FormatChoice
from execmatrix.cli.output import print_json
from execmatrix.formats.registry import FORMATS

if TYPE_CHECKING:
    from execmatrix.formats.inventory import InventoryRow

_GITHUB = "github-checks"


@click.command("inventory")
@click.option("--json", "as_json", is_flag=True, help="One object for each word.")
@click.argument(
    "formats",
    metavar="[FORMAT]...",
    nargs=-1,
    type=FormatChoice([*FORMATS, _GITHUB]),
)
def command(formats: tuple[str, ...], as_json: bool) -> None:
    """List each word of each format, what it can stand for, and the risk of trusting it.

    \b
    Example:
      execmatrix inventory ctrf formal-summary
    """
    from execmatrix.formats.inventory import render

    rows = _rows(*formats)
    if as_json:
        print_json({"words": [row._asdict() for row in rows]})
    else:
        click.echo(render(rows))


def markdown() -> str:
    """The tables of docs/inventory.md."""
    from execmatrix.formats.inventory import render

    return render(_rows(), markdown=True)


def _rows(*formats: str) -> list["InventoryRow"]:
    from execmatrix.consumers.pr.records import WORDS
    from execmatrix.formats.inventory import inventory, rows_of

    reports = [name for name in formats if name != _GITHUB]
    rows = inventory(*reports) if reports or not formats else []
    return rows + list(rows_of({_GITHUB: WORDS})) if _GITHUB in formats or not formats else rows
