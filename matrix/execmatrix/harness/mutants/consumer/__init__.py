"""Consumers that lie about one thing: a record, a count, the verdict or a claim's state."""

from execmatrix.harness.mutants.consumer import claims, passing, verdicts
from execmatrix.harness.mutants.mutant import Mutants

MUTANTS = Mutants("consumer")
for module in (passing, verdicts, claims):
    MUTANTS.update(module.MUTANTS)
