"""Choosing cases by id, rule and shard."""

from collections.abc import Sequence

from execfixtures.case import Case
from execfixtures.suite import cases_of
from execmatrix.protocol.messages import Role
from execmatrix.support.errors import ExecmatrixError
from execmatrix.support.patterns import matches


def select(
    role: Role,
    ids: Sequence[str] = (),
    rules: Sequence[str] = (),
    shard: tuple[int, int] | None = None,
) -> list[Case]:
    """The role's cases that fit one of the id patterns and one of the rule patterns."""
    cases = list(cases_of(role).values())
    for attribute, patterns in (("id", ids), ("rule", rules)):
        fitting: set[str] = set()
        for pattern in patterns:
            found = {case.id for case in cases if matches(pattern, getattr(case, attribute))}
            if not found:
                hint = f"`execmatrix certify --role {role} --list` shows them"
                raise ExecmatrixError(f"no {role} case has the {attribute} {pattern}; {hint}")
            fitting |= found
        cases = [case for case in cases if case.id in fitting or not patterns]
    if shard:
        index, count = shard
        if not 1 <= index <= count <= len(cases):
            raise ExecmatrixError(f"{len(cases)} cases have no shard {index}/{count}")
        cases = cases[index - 1 :: count]
    return cases
