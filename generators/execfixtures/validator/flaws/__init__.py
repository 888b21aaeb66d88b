"""Ways to break exactly one rule in one record."""

from execfixtures.validator.flaws import facts, outcomes, shape, spelling
from execfixtures.validator.flaws.flaw import Flaw

FLAWS = [flaw for module in (shape, outcomes, facts, spelling) for flaw in module.flaws()]

__all__ = ["FLAWS", "Flaw"]
