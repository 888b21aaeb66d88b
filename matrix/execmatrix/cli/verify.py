"""`execmatrix verify`."""

import click

from execmatrix.cli.output import finish
from execmatrix.support.text import plural, printable

_PROBLEMS_SHOWN = 20


@click.command("verify")
@click.argument("certificate", type=click.Path())
@click.option(
    "--file",
    "files",
    metavar="FILE",
    multiple=True,
    help="Also check that this very file was certified.",
)
def command(certificate: str, files: tuple[str, ...]) -> None:
    """Check a certificate offline, and judge its transcripts again.

    Exits 0 only for an intact certificate of a conformant run. That does not prove who made it.

    \b
    Example:
      execmatrix verify report/certificate.json --file producer.mjs
    """
    from execmatrix.harness.verification import verify

    problems, heading, passed = verify(certificate, files)
    for problem in problems[:_PROBLEMS_SHOWN]:
        click.echo(printable(problem))
    if problems or heading is None:
        click.echo(f"NOT VERIFIED: {plural(len(problems), 'problem')}")
        finish(False)
    hello = heading.hello
    offers = ", ".join([*hello.formats, *hello.capabilities]) or "nothing optional"
    name = f"{hello.implementation.id} {hello.implementation.version}"
    click.echo(printable(f"VERIFIED: {name} is a conformant {hello.role}, offering {offers}"))
    click.echo(
        f"{plural(passed, 'case')} judged again; suite {heading.suite.version}, seed {heading.seed}"
    )
    click.echo("Without a signature, this does not show who ran it, or that it ran at all.")
