"""`execmatrix audit`."""

import click

from execmatrix.cli.harness_options import stop_like_ctrl_c
from execmatrix.cli.output import finish, print_json
from execmatrix.formats.registry import FORMATS, RECORDS


@click.command("audit", context_settings={"allow_interspersed_args": False})
@click.option(
    "--from",
    "source",
    required=True,
    type=click.Choice([*FORMATS, RECORDS], case_sensitive=False),
    metavar="FORMAT",
    help=f"What CMD reads. One of: {', '.join(FORMATS)}, {RECORDS}.",
)
@click.option(
    "--to",
    "target",
    required=True,
    type=click.Choice([*FORMATS, RECORDS, "exit-code"], case_sensitive=False),
    metavar="FORMAT|exit-code",
    help="What CMD answers with.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=20,
    show_default=True,
    metavar="SECONDS",
    help="The deadline for each call.",
)
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Calls at once; default: cores.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with each fault's output too.")
@click.argument("cmd", nargs=-1, required=True)
def command(
    source: str, target: str, timeout: float, jobs: int | None, as_json: bool, cmd: tuple[str, ...]
) -> None:
    """Measure what a converter, merger or gate does to outcomes.

    {in} and {out} in CMD stand for files; without them it reads standard input and writes
    standard output. Exits 1 if CMD has a fault, and 2 if it could not be judged.

    \b
    Example:
      execmatrix audit --from junit --to ctrf -- junit-to-ctrf {in} -o {out}
      execmatrix audit --from junit --to exit-code -- junitparser verify {in}
    """
    from execmatrix.harness.audit.run import audit
    from execmatrix.harness.audit.text import describe

    stop_like_ctrl_c()
    result = audit(cmd, source, target, timeout=timeout, jobs=jobs)
    if as_json:
        print_json(result)
    else:
        click.echo(describe(result))
    finish(result.faithful, answered=bool(result.faults) or not result.unanswered)
