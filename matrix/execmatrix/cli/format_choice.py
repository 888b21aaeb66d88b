"""The type of an argument that names a format."""

from collections.abc import Iterable

import click

from execmatrix.formats.registry import added_formats


class FormatChoice(click.Choice[str]):
    """One of these names or, looked up only if it is none of them, a plugin's."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__(list(names), case_sensitive=False)

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        added = [] if value.lower() in self.choices else added_formats()
        return click.Choice([*self.choices, *added], case_sensitive=False).convert(
            value, param, ctx
        )
