"""`execmatrix serve`."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from execmatrix.consumers.summary.model import Rendering


@click.command("serve")
@click.option(
    "--summary",
    type=click.Choice(["terminal", "markdown", "json", "html"]),
    help="As a consumer, answer with the counts and claim states that this summary shows.",
)
def command(summary: "Rendering | None") -> None:
    """Speak the conformance protocol in all four roles.

    \b
    Example:
      execmatrix certify --role producer -- execmatrix serve
    """
    from execmatrix.protocol.reference import dispatch
    from execmatrix.protocol.server import serve

    if summary is None:
        serve(dispatch.answer)
    else:
        from execmatrix.protocol.reference.summary_consumer import answering_from

        serve(answering_from(summary))
