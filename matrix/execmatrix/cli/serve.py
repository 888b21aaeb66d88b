"""`execmatrix serve`."""

import click

from execmatrix.protocol import reference
from execmatrix.protocol.loop import serve


@click.command("serve")
def command() -> None:
    """Speak the conformance protocol in all four roles.

    \b
    Example:
      execmatrix certify --role producer -- execmatrix serve
    """
    serve(reference.answer)
