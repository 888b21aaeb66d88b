"""`execmatrix baseline`."""

import click

from execmatrix.cli.options import input_options, not_blank
from execmatrix.cli.output import complain
from execmatrix.support.text import plural

_NAMES_SHOWN = 20


@click.command("baseline")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    metavar="POLICY",
    callback=not_blank,
    help="Create this policy, or renew the baseline in it. Your own entries stay.",
)
@input_options
def command(
    files: tuple[str, ...], output: str | None, ignore: tuple[str, ...], filtered: bool
) -> None:
    """Write today's skips and checks as a policy to commit.

    With that policy a new skip blocks the gate, and so does a check that vanished. Failures are
    never tolerated.

    \b
    Example:
      execmatrix baseline junit.xml -o policy.toml
      execmatrix gate junit.xml --policy policy.toml
    """
    from execmatrix.consumers.gate.baseline import baseline, baseline_text, write_baseline
    from execmatrix.consumers.listing import titled
    from execmatrix.formats.inputs.reader import Inputs

    inputs = Inputs(files, ignore=ignore, filtered=filtered)
    if output is None or output == "-":
        found = baseline(inputs)
        click.echo(baseline_text(found).encode(), nl=False)
    else:
        found = write_baseline(inputs, output)
    for remark in inputs.remarks():
        complain(remark)
    lines = [
        f"The baseline expects {plural(len(found.expect), 'check')}"
        f" and tolerates {len(found.tolerate):,} that did not run.",
        *titled("Newly tolerated", found.added, _NAMES_SHOWN),
        *titled("Dropped from the baseline", found.dropped, _NAMES_SHOWN),
        *titled("Neither passed nor tolerated", found.troubled, _NAMES_SHOWN),
    ]
    click.echo("\n".join(lines), err=True)
