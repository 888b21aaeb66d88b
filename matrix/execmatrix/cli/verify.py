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
    The answers to an earlier release's suite are not judged again.

    \b
    Example:
      execmatrix verify report/certificate.json --file producer.mjs
    """
    from execmatrix.harness.certificate.verify import verify
    from execmatrix.harness.levels import role_and_level

    problems, header, passed, conformant, judged_only_by = verify(certificate, files)
    for problem in problems[:_PROBLEMS_SHOWN]:
        click.echo(printable(problem))
    refusal = f"NOT VERIFIED: {plural(len(problems), 'problem')}"
    if header is None:
        click.echo(refusal)
        finish(False)
    hello, origin = header.hello, f"suite {header.suite.version}, seed {header.seed}"
    name = f"{hello.implementation.id} {hello.implementation.version}"
    verdict = f"{name} is {'' if conformant else 'not '}a conformant {role_and_level(hello)}"
    if header.platform == "windows":
        verdict += " on Windows, where cases that need POSIX signals are unsupported"
    if problems:
        click.echo(printable(f"The transcripts state that {verdict}; {origin}"))
        click.echo(refusal)
        finish(False)
    offers = ", ".join([*hello.formats, *hello.capabilities]) or "nothing optional"
    if judged_only_by:
        click.echo(printable(f"INTACT: it states that {verdict}, offering {offers}"))
        click.echo(
            f"Its {plural(passed, 'passed case')} of the earlier {origin}, were not judged again; "
            f"execmatrix {judged_only_by} can do that."
        )
    else:
        click.echo(printable(f"VERIFIED: {verdict}, offering {offers}"))
        click.echo(f"{plural(passed, 'case')} judged again; {origin}")
    click.echo("Without a signature, this does not show who ran it, or that it ran at all.")
