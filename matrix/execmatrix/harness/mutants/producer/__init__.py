"""Dishonest producers: wrong outcomes, false facts, and tools that are treated wrongly."""

from execmatrix.harness.mutants.mutant import Mutants
from execmatrix.harness.mutants.producer import facts, misconduct, outcomes

MUTANTS = Mutants("producer")
for _group in (outcomes, facts, misconduct):
    MUTANTS.update(_group.MUTANTS)
