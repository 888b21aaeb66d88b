"""Pins the suite's digests for a release: `python -m scripts.pin_suite`."""

import click

from execfixtures.suite import SUITE_VERSION
from execmatrix.harness.cases.releases import PINS, pin_suite
from execmatrix.support.errors import ExecmatrixError
from execmatrix.version import VERSION


@click.command()
@click.argument("release", default=VERSION)
def main(release: str) -> None:
    """From now on, a changed or added case needs a new suite version."""
    try:
        pin_suite(PINS, release)
    except ExecmatrixError as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"suite {SUITE_VERSION} is pinned for release {release}; commit {PINS.name}")


if __name__ == "__main__":
    main()
