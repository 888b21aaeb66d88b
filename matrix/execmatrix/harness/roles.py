"""Finding a role's examiner and mutants, which are imported only when they are needed."""

from importlib import import_module
from typing import get_args

from execmatrix.harness.examiners.base import Examiner
from execmatrix.harness.mutants.mutant import Mutants
from execmatrix.protocol.messages import Role

ROLES: tuple[Role, ...] = get_args(Role)


def examiner_of(role: Role) -> Examiner:
    examiner: Examiner = import_module(f"execmatrix.harness.examiners.{role}").EXAMINER
    return examiner


def mutants_of(role: Role) -> Mutants:
    mutants: Mutants = import_module(f"execmatrix.harness.mutants.{role}").MUTANTS
    return mutants
