"""`execmatrix completion`."""

import click


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and options in a shell.

    \b
    Example:
      eval "$(execmatrix completion bash)"
    """
    from click.shell_completion import shell_complete

    root = context.find_root().command
    shell_complete(root, {}, "execmatrix", "_EXECMATRIX_COMPLETE", f"{shell}_source")
