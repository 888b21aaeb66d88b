"""Ways to break exactly one rule in one record."""

from execfixtures.validator.flaws import facts, outcomes, shape, spelling
from execfixtures.validator.flaws.flaw import Flaw

FLAWS = [*shape.flaws(), *outcomes.flaws(), *facts.flaws(), *spelling.flaws()]

__all__ = ["FLAWS", "Flaw"]
