"""Commands whose earlier output must not outlive a command line that is wrong."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import click

from execmatrix.support.errors import ExecmatrixError


class ClearingCommand(click.Command):
    """After a usage error, calls `clear` with the value of the option `output` and the other words.

    That value is read from a command line that is wrong, so `clear` may remove only what it
    recognises as this command's own.
    """

    def __init__(
        self, *args: Any, output: str, clear: Callable[[str, Sequence[str]], None], **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self._output = next(param for param in self.params if param.name == output)
        self._clear = clear

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = ctx.meta[__name__] = list(args)
        try:
            return super().parse_args(ctx, args)
        except click.UsageError:
            self._clear_output(words)
            raise

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.UsageError, ExecmatrixError) as error:
            # In `--case $UNSET --out DIR`, the first option takes the second as its value.
            is_swallowed = any(
                word in self._output.opts
                for param in self.params
                if isinstance(param, click.Option)
                for word in _as_tuple(ctx.params.get(param.name or ""))
            )
            if is_swallowed or isinstance(error, click.UsageError):
                self._clear_output(ctx.meta[__name__])
            raise

    def _clear_output(self, words: list[str]) -> None:
        end = words.index("--") if "--" in words else len(words)
        # A parser that knows only this option, so that no other mistake can hide it.
        lenient = click.Command(None, params=[click.Option([*self._output.opts, "path"])])
        found = lenient.make_context(
            None, words[:end], ignore_unknown_options=True, resilient_parsing=True
        )
        if path := found.params.get("path"):
            # The mistake on the command line is what the user needs to hear about.
            with suppress(OSError, ExecmatrixError):
                self._clear(path, [*found.args, *words[end + 1 :]])


def _as_tuple(value: object) -> tuple[object, ...]:
    return value if isinstance(value, tuple) else (value,)
