"""Finding a role's examiner and mutants, which are imported only when they are needed."""

from importlib import import_module

from execmatrix.harness.examiners.base import Examiner
from execmatrix.harness.mutants.mutant import Mutants
from execmatrix.protocol.messages import Role


def examiner_of(role: Role) -> Examiner:
    examiner: Examiner = import_module(f"execmatrix.harness.examiners.{role}").EXAMINER
    return examiner


def mutants_of(role: Role) -> Mutants:
    mutants: Mutants = import_module(f"execmatrix.harness.mutants.{role}").MUTANTS
    return mutants
