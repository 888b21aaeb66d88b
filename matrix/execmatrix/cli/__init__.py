"""The command line. Each command's module is imported only when that command runs."""

import gc
import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from execmatrix.cli.output import COULD_NOT_ANSWER, complain
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.forked import allow_forking
from execmatrix.version import VERSION

# Each names a module in this package that defines `command`.
COMMANDS = (
    "run", "adapt", "gate", "baseline", "summary", "claims", "export", "validate", "compare",
    "preview", "inventory", "conformance", "certify", "verify", "report", "audit", "fixtures",
    "serve", "pr", "task", "completion",
)  # fmt: skip
_SUPERVISING_COMMANDS = ("run", "serve", "task")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> None:
        # click would answer a closed pipe or Ctrl-C with exit 1, which here means "no".
        try:
            try:
                super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except (click.ClickException, click.exceptions.Exit):
            raise
        except (Exception, KeyboardInterrupt) as error:
            _give_up(error)


def _give_up(error: BaseException) -> NoReturn:
    # Python flushes standard output again on exit; it may be what failed.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    match error:
        case BrokenPipeError():
            pass
        case ExecmatrixError():
            complain(error)
        case OSError(filename=None):
            complain(error.strerror or error)
        case OSError():
            complain(f"{error.filename}: {error.strerror}")
        case KeyboardInterrupt() | click.Abort():
            complain("interrupted")
        case MemoryError():
            complain("out of memory")
        case _ if os.environ.get("EXECMATRIX_TRACEBACK"):
            sys.excepthook(type(error), error, error.__traceback__)
        case _:
            complain(f"internal error: {error!r}; set EXECMATRIX_TRACEBACK=1 to see where")
    sys.exit(COULD_NOT_ANSWER)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, message="execmatrix %(version)s")
def execmatrix() -> None:
    """Record what each check really did, and gate on it.

    Exit codes: 0 good, 1 a negative answer, 2 could not answer.

    \b
    Example:
      execmatrix run -o results.jsonl -- pytest
      execmatrix summary results.jsonl
    """


def main() -> None:
    # Reading makes millions of objects and hardly a cycle, so collecting often only costs time.
    gc.set_threshold(100_000)
    # A closed stream's number would go to the next file that we open. Standard output is opened
    # for reading only, so that an answer which nobody gets is still an error.
    sys.stdin = sys.stdin or os.fdopen(os.open(os.devnull, os.O_RDONLY))
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    # Unless it goes to a console, Windows would get a code page and CRLF.
    spelling = {"encoding": "utf-8", "newline": "\n"} if sys.platform == "win32" else {}
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace", **spelling)  # type: ignore[union-attr]
    # The process is ours here, as it is not in a library call.
    allow_forking()
    if sys.argv[1:] and sys.argv[1] in _SUPERVISING_COMMANDS:
        from execmatrix.support.process import adopt_orphans  # Slow to import.

        adopt_orphans()
    try:
        # On Windows click would expand *, ~ and variables in every word, also in a tool's.
        execmatrix(prog_name="execmatrix", windows_expand_args=False)
    finally:
        gc.freeze()  # Python would search every module for cycles on its way out.
