"""`execmatrix claims`."""

import click

from execmatrix.cli.options import input_options, not_blank, paths_argument, revision_option
from execmatrix.cli.output import complain, finish, print_json


@click.command("claims")
@paths_argument("files", metavar="FILE...")
@click.option("--claims", metavar="FILE", required=True, help="The claims, in TOML.")
@revision_option
@click.option("--json", "as_json", is_flag=True, help="Print the states and all their results.")
@click.option(
    "--manifest",
    metavar="FILE",
    callback=not_blank,
    help="Also write a claim-evidence-manifest, and beside it the records that it cites.",
)
@input_options
def command(
    files: tuple[str, ...],
    claims: str,
    revision: str | None,
    as_json: bool,
    manifest: str | None,
    ignore: tuple[str, ...],
    filtered: bool,
) -> None:
    """Give each claim the state that its evidence supports.

    Exits 1 if a claim is unresolved, is short of the state that it must reach, or has a pattern
    while a run ended early.

    \b
    Example:
      execmatrix claims --claims claims.toml reports/
    """
    from execmatrix.consumers.claims.manifest import export_manifest
    from execmatrix.consumers.claims.projection import load_claims, project_claims
    from execmatrix.consumers.claims.text import RESULTS_SHOWN, describe_claims
    from execmatrix.formats.inputs.reader import Inputs

    inputs = Inputs(files, ignore=ignore, filtered=filtered)
    if manifest:
        states = export_manifest(inputs, claims, manifest, revision=revision, sources=files)
    else:
        limit = None if as_json else RESULTS_SHOWN
        states = project_claims(inputs, load_claims(claims), revision=revision, limit=limit)
    for remark in inputs.remarks():
        complain(remark)
    if as_json:
        print_json({"claims": states})
    else:
        click.echo(describe_claims(states))
    finish(
        all(claim.met for claim in states) and not inputs.problems, answered=not inputs.unreadable
    )
