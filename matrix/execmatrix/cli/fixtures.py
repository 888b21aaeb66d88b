"""`execmatrix fixtures`."""

import shlex
from collections import Counter

import click

from execmatrix.cli.output import finish
from execmatrix.support.text import plural, printable

_FILES_SHOWN = 25

_folder = click.argument("folder", metavar="DIR")
_seed = click.option("--seed", type=int, help="Varies the bulk records.  [default: 0]")
_count = click.option(
    "--count", type=click.IntRange(min=0), help="How many records bulk.jsonl holds."
)


def _bulk_seed(seed: int | None, count: int | None) -> int:
    if seed is not None and count is None:
        raise click.UsageError("--seed varies only the bulk records, so it needs --count.")
    return seed or 0


@click.group("fixtures")
def command() -> None:
    """Write the golden fixtures, or check a copy of them.

    \b
    Example:
      execmatrix fixtures generate fixtures
      execmatrix fixtures check fixtures
    """


@command.command()
@_folder
@_seed
@_count
@click.option("--all", "all_cases", is_flag=True, help="Write the large cases too.")
def generate(folder: str, seed: int | None, count: int | None, all_cases: bool) -> None:
    """Write the suite's records, cases and manifest into DIR.

    Files that an earlier suite wrote and this one lacks are removed. Yours are left alone.

    \b
    Example:
      execmatrix fixtures generate fixtures --seed 7 --count 100000
    """
    from execmatrix.harness.cases.fixtures import generate_fixtures

    done = generate_fixtures(
        folder, seed=_bulk_seed(seed, count), count=count or 0, all_cases=all_cases
    )
    changes = f"{done.written:,} written, {done.removed:,} removed"
    click.echo(f"{printable(folder)}: {plural(done.files, 'generated file')} ({changes})", err=True)


@command.command()
@_folder
@_seed
@_count
def check(folder: str, seed: int | None, count: int | None) -> None:
    """Compare DIR with the generators, and exit 1 on a changed, missing or extra file.

    It also exits 1 if the cases of a released suite have changed without a new version.

    README.md, recorded and transcripts in DIR are not looked at. The manifest says whether the
    large cases should be there and, without --count, which bulk records.

    \b
    Example:
      execmatrix fixtures check fixtures
    """
    from execmatrix.harness.cases.fixtures import check_fixtures

    drifts = check_fixtures(folder, seed=_bulk_seed(seed, count), count=count)
    for drift in drifts[:_FILES_SHOWN]:
        click.echo(drift)
    if len(drifts) > _FILES_SHOWN:
        click.echo(f"... and {len(drifts) - _FILES_SHOWN:,} more")
    if not drifts:
        click.echo(f"{printable(folder)} is as the generators write it")
    else:
        kinds = Counter(drift.kind for drift in drifts)
        tally = ", ".join(f"{number:,} {kind}" for kind, number in sorted(kinds.items()))
        regenerate = printable(f"execmatrix fixtures generate {shlex.quote(folder)}")
        click.echo(f"\nDRIFTED: {tally} (- is what the generators write, + what the file holds)")
        if kinds.pop("unversioned", 0):
            click.echo(
                "A changed or added case needs a new SUITE_VERSION in execfixtures/suite.py."
            )
        if kinds:
            click.echo(f"`{regenerate}` restores its own files; move extra ones away yourself.")
    finish(not drifts)
