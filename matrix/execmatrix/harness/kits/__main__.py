"""`python -m execmatrix.harness.kits KIT SCENARIO DIR` writes one project, to try it by hand."""

import shlex
from pathlib import Path

import click
import msgspec

from execfixtures.runner import CASES, SCENARIOS
from execfixtures.suite import GOLDEN_SEED
from execmatrix.harness.kits.kit import load_kit
from execmatrix.harness.kits.project import Project, RunTests
from execmatrix.support.errors import ExecmatrixError


@click.command()
@click.argument("kit_name", metavar="KIT")
@click.argument("scenario", metavar="SCENARIO", type=click.Choice(list(SCENARIOS)))
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--seed", default=GOLDEN_SEED, help="Gives the names of the run that had this seed.")
def main(kit_name: str, scenario: str, folder: Path, seed: int) -> None:
    """Write a scenario's project into the new folder DIR, and print the command to run there.

    The tests' journal is written beside it.
    """
    folder = folder.resolve()
    plan = CASES[f"runner/{scenario}"].scenario(seed).request
    request = msgspec.convert(
        plan | {"folder": str(folder.parent), "project": folder.name}, RunTests
    )
    try:
        kit = load_kit(kit_name)
        if scenario not in kit.scenarios:
            raise ExecmatrixError(f"the kit has only the scenarios {', '.join(kit.scenarios)}")
        folder.mkdir(parents=True)
        project = Project(kit, request)
        project.write()
    except (ExecmatrixError, OSError) as error:
        raise click.ClickException(str(error)) from None
    click.echo(shlex.join(project.command(kit.command or ["CMD"])))


main()
