"""Declaring many cases that share one builder."""

from collections.abc import Callable
from functools import partial

from execfixtures.case import Cases, Scenario


def adder(cases: Cases) -> Callable[..., None]:
    """Like `cases.add`, but further keyword arguments go to the builder."""

    def add(
        name: str,
        rule: str,
        description: str,
        build: Callable[..., Scenario],
        /,
        needs: tuple[str, ...] = (),
        **arguments: object,
    ) -> None:
        cases.add(name, rule, description, partial(build, **arguments), needs)

    return add
