"""How conformance cases are declared."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from inspect import getdoc
from typing import Any, Literal, TypeAlias

from execfixtures.seeded_random import SeededRandom

Json: TypeAlias = dict[str, Any]
Role = Literal["producer", "adapter", "consumer", "validator", "runner"]

# Stands in a request for the folder that holds the scenario's files.
FOLDER = "${FOLDER}"
# Variables that the harness puts into a participant's environment. ${NAME} stands for the value.
SECRET_VARIABLES = (
    "EXECMATRIX_SECRET", "EXECMATRIX_TOKEN_2", "EXECMATRIX_DBPASSWORD", "EXECMATRIX_CREDENTIALS",
    "EXECMATRIX_API_KEY",
)  # fmt: skip


@dataclass(frozen=True)
class Scenario:
    """A request in plain JSON, the files that it needs, and what the role's judge expects."""

    request: Json
    expected: Json
    files: Mapping[str, bytes] = field(default_factory=dict)


Build: TypeAlias = Callable[[SeededRandom], Scenario]
# Composes a scenario from the rng alone, within the formats and capabilities on offer.
Explore: TypeAlias = Callable[[SeededRandom, frozenset[str]], Scenario]


@dataclass(frozen=True)
class Case:
    """One conformance case.

    `needs` names the formats and capabilities without which a participant is not asked.
    """

    id: str
    role: Role
    rule: str
    description: str
    build: Build
    needs: frozenset[str] = frozenset()

    def scenario(self, seed: int) -> Scenario:
        return self.build(SeededRandom(seed, self.id))


class Cases(dict[str, Case]):
    """One role's cases by their permanent ids, which start with the role."""

    def __init__(self, role: Role) -> None:
        self.role = role

    def add(
        self, name: str, rule: str, description: str, build: Build, needs: tuple[str, ...] = ()
    ) -> None:
        case = Case(f"{self.role}/{name}", self.role, rule, description, build, frozenset(needs))
        if self.setdefault(case.id, case) is not case:
            raise ValueError(f"two cases have the id {case.id}")

    def case(
        self, name: str, *, rule: str, needs: tuple[str, ...] = ()
    ) -> Callable[[Build], Build]:
        """Declare a case. The function's docstring is its published description."""

        def declare(build: Build) -> Build:
            self.add(name, rule, getdoc(build) or "", build, needs)
            return build

        return declare


def case_adder(cases: Cases) -> Callable[..., None]:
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
